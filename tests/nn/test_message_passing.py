"""Every fast form of `MessageLayer` against the PyG version that defines it."""

import pytest
import torch
from helpers import ran_fused
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

import reasoning_bench as rb
from reasoning_bench.nn.ops.messages import plain
from reasoning_bench.nn.ops.messages.pyg import pass_messages

AGGREGATIONS = ("min", "max", "sum")


@pytest.fixture(params=["fused", "dense", "tiled", "threads"])
def form(request, monkeypatch):
    if request.param in ("dense", "tiled"):
        monkeypatch.setenv("REASONING_BENCH_FUSED", "0")
    if request.param == "tiled":
        monkeypatch.setattr(plain, "CPU_TILE", 300)
    torch.set_num_threads(2 if request.param == "threads" else 1)
    yield request.param
    torch.set_num_threads(1)


def case(aggregation, sizes, width=5, features=3, depth=2, seed=0):
    torch.manual_seed(seed)
    mask = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
    return (
        rb.nn.MessageLayer(features, width, aggregation, depth),
        torch.randn(*mask.shape, features),
        mask,
    )


def by_definition(layer, h, batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASONING_BENCH_FUSED", "0")
        return pass_messages(layer.message, layer.aggregation, h, batch)


def both(layer, h, mask, *graph):
    """The output and all gradients: of the layer, and of its definition."""
    results, batch, h = [], rb.Batch(h, mask, *graph), h.clone().requires_grad_()
    inputs = [h, *layer.parameters(), *(x for x in graph if x.requires_grad)]
    for out in (layer(h, batch), by_definition(layer, h, batch)):
        weights = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
        results.append([out, *torch.autograd.grad(out, inputs, weights)])
    return results


def assert_equal(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        scale = float(b.detach().nan_to_num().abs().max()) + 1
        torch.testing.assert_close(a, b, rtol=1e-4, atol=2e-5 * scale, equal_nan=True)


@settings(max_examples=40)
@given(
    aggregation=st.sampled_from(AGGREGATIONS),
    sizes=st.lists(st.integers(1, 14), min_size=1, max_size=4),
    width=st.sampled_from([1, 3, 8, 16, 17, 32, 47]),
    features=st.sampled_from([1, 5, 16, 19]),
    depth=st.sampled_from([2, 2, 3, 1, 4]),
    seed=st.integers(0, 99),
)
def test_outputs_and_gradients(form, aggregation, sizes, width, features, depth, seed):
    ours, theirs = both(*case(aggregation, sizes, width, features, depth, seed))
    assert not ran_fused(theirs[0])
    assert depth not in (2, 3) or ran_fused(ours[0]) == (form in ("fused", "threads"))
    assert_equal(ours, theirs)


@pytest.mark.parametrize("aggregation", ["max", "sum"])
@pytest.mark.parametrize("depth", [2, 3])
def test_more_pairs_than_a_tile_and_holes_in_the_mask(form, aggregation, depth):
    layer, h, mask = case(aggregation, [40, 25, 33], width=24, depth=depth)
    mask[:, 3] = False
    assert_equal(*both(layer, h, mask))


@pytest.mark.parametrize(("aggregation", "bias"), [("max", -100.0), ("min", 100.0)])
def test_padding_never_wins(form, aggregation, bias):
    layer, h, mask = case(aggregation, [3, 6])
    torch.nn.init.constant_(layer.message.linears[-1].bias, bias)
    ours, theirs = both(layer, h, mask)
    assert (ours[0][mask] / bias > 0.9).all()
    assert_equal(ours, theirs)


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_a_node_without_neighbours_gets_zeros(form, aggregation):
    layer, h, mask = case(aggregation, [1, 4])
    out = layer(h, rb.Batch(h, mask))
    assert not out[0].any()
    assert out[1].all()


@pytest.mark.parametrize("aggregation", ["min", "max"])
@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_ties_share_the_gradient(form, aggregation, depth, seed):
    layer, h, mask = case(aggregation, [7, 5], width=6, features=2, depth=depth, seed=seed)
    with torch.no_grad():  # small whole numbers make ties common, and exact in every form
        for parameter in layer.parameters():
            parameter.copy_(torch.randint_like(parameter, -2, 3))
        layer.message.linears[-1].bias += 0.5
    assert_equal(*both(layer, torch.randint_like(h, 0, 2), mask))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
@pytest.mark.parametrize("depth", [2, 3])
def test_nan_spreads_through_its_own_problem_only(form, aggregation, depth):
    layer, h, mask = case(aggregation, [4, 4, 3], depth=depth)
    h[1, 2, 0] = torch.nan
    ours, theirs = both(layer, h, mask)
    assert ours[0][1].isnan().all()
    assert ours[0][[0, 2]].isfinite().all()
    assert_equal([ours[0], ours[1][[0, 2]]], [theirs[0], theirs[1][[0, 2]]])
    assert [bool(x.isnan().any()) for x in ours[2::2]] == [
        bool(x.isnan().any()) for x in theirs[2::2]
    ]


@settings(max_examples=60)
@given(
    aggregation=st.sampled_from(AGGREGATIONS),
    objects=st.integers(1, 11),
    slots=st.sampled_from([0, 1, 7, 40]),
    widths=st.tuples(st.sampled_from([1, 5, 16, 35]), st.sampled_from([1, 16, 17, 47])),
    edge_features=st.sampled_from([0, 1, 3, 18]),
    depth=st.sampled_from([2, 2, 2, 1, 3]),
    ties=st.booleans(),
)
def test_on_graphs(form, aggregation, objects, slots, widths, edge_features, depth, ties):
    torch.manual_seed(slots)
    layer = rb.nn.MessageLayer(*widths, aggregation, depth, edge_features)
    h, features = torch.randn(3, objects, widths[0]), torch.randn(3, slots, edge_features)
    if ties:  # small whole numbers make ties common, and exact in every form
        with torch.no_grad():
            for tensor in (h, features, *layer.parameters()):
                tensor.copy_(torch.randint_like(tensor, -1, 2))
            layer.message.layers[-1].bias += 0.5
    graph = (
        torch.randint(objects, (3, slots, 2)),
        features.requires_grad_(),
        torch.rand(3, slots) < 0.7,
    )
    ours, theirs = both(layer, h, torch.ones(3, objects, dtype=bool), *graph)
    assert depth != 2 or ran_fused(ours[0]) == (form in ("fused", "threads"))
    assert_equal(*([x for x in side if x.numel()] for side in (ours, theirs)))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_on_a_graph_nan_reaches_those_that_hear_it_and_a_stray_edge_is_an_error(aggregation):
    layer, h = rb.nn.MessageLayer(1, 4, aggregation), torch.tensor([[[torch.nan], [1], [2]]])
    edges, real = torch.tensor([[[0, 1], [2, 1], [1, 2]]]), torch.ones(1, 3, dtype=bool)
    assert layer(h, rb.Batch(h, real, edges, None, real)).isnan().all(2).tolist() == [[0, 1, 0]]
    with pytest.raises(IndexError, match="outside 0 to 2"):
        layer(h, rb.Batch(h, real, edges + 1, None, real))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_a_graph_hears_only_its_real_edges(aggregation):
    layer, h = rb.nn.MessageLayer(2, 4, aggregation, edge_features=1), torch.randn(1, 3, 2)
    edges, weights = torch.tensor([[[0, 1], [2, 0]]]), torch.tensor([[[0.7], [9.0]]])
    batch = rb.Batch(h, torch.ones(1, 3, dtype=bool), edges, weights, torch.tensor([[True, False]]))
    expected = torch.zeros(3, 4)
    expected[1] = layer.message(torch.cat([h[0, 1], h[0, 0], weights[0, 0]]))
    torch.testing.assert_close(layer(h, batch)[0], expected)


@pytest.mark.parametrize(("aggregation", "depth"), [("max", 2), ("sum", 2), ("sum", 3), ("max", 4)])
def test_no_tensor_holds_all_pairs(aggregation, depth):
    largest = []

    class Watch(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            result = func(*args, **(kwargs or {}))
            largest.append(result.nbytes if isinstance(result, torch.Tensor) else 0)
            return result

    layer, h, mask = case(aggregation, [60] * 32, width=32, depth=depth)
    with Watch():
        layer(h, rb.Batch(h, mask))
    assert 0 < max(largest) <= 32 * 60 * 60 * 32 * h.itemsize / 8
