"""Every fast form of `MessageLayer` against the PyG version that defines it."""

from typing import NamedTuple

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
KERNEL_FORMS = ("fused", "threads")
TORCH_FORMS = ("dense", "tiled")


class Result(NamedTuple):
    """A layer's output, and the gradients of a random weighted sum of it."""

    out: torch.Tensor
    d_h: torch.Tensor
    d_weights: list[torch.Tensor]
    d_others: list[torch.Tensor]  # of the biases and, on a graph, of the edges' features

    def tensors(self):
        """List the output and all gradients."""
        return [self.out, self.d_h, *self.d_weights, *self.d_others]


@pytest.fixture(params=[*KERNEL_FORMS, *TORCH_FORMS])
def form(request, monkeypatch):
    """Run a test with each of the ways in which the layer can be computed."""
    if request.param in TORCH_FORMS:
        monkeypatch.setenv("REASONING_BENCH_FUSED", "0")
    if request.param == "tiled":
        monkeypatch.setattr(plain, "CPU_TILE", 300)
    torch.set_num_threads(2 if request.param == "threads" else 1)
    yield request.param
    torch.set_num_threads(1)


def random_sets(aggregation, sizes, width=5, features=3, depth=2, seed=0):
    """Make a layer, and the states and mask of a batch of sets of these sizes."""
    torch.manual_seed(seed)
    mask = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
    layer = rb.nn.MessageLayer(features, width, aggregation, depth)
    h = torch.randn(*mask.shape, features)
    return layer, h, mask


def by_definition(layer, h, batch):
    """Compute the layer with PyG and no kernels."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REASONING_BENCH_FUSED", "0")
        return pass_messages(layer.message, layer.aggregation, h, batch)


def with_gradients(out, layer, h, edge_features):
    """Differentiate an output with respect to everything that it was computed from."""
    weights = [linear.weight for linear in layer.message.linears]
    others = [linear.bias for linear in layer.message.linears]
    if edge_features is not None:
        others.append(edge_features)
    d_out = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
    d_h, *gradients = torch.autograd.grad(out, [h, *weights, *others], d_out)
    return Result(out, d_h, gradients[: len(weights)], gradients[len(weights) :])


def run_both(layer, h, mask, edges=None, edge_features=None, edge_mask=None):
    """Get the result of the layer, and that of its definition."""
    batch = rb.Batch(h, mask, edges, edge_features, edge_mask)
    h = h.clone().requires_grad_()
    actual = with_gradients(layer(h, batch), layer, h, edge_features)
    expected = with_gradients(by_definition(layer, h, batch), layer, h, edge_features)
    return actual, expected


def assert_close(actual, expected):
    """Compare two tensors, with a tolerance that grows with the largest expected number."""
    assert actual.shape == expected.shape
    if expected.numel() == 0:
        return
    scale = float(expected.detach().nan_to_num().abs().max()) + 1
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=2e-5 * scale, equal_nan=True)


def assert_same_result(actual, expected):
    """Compare the outputs and all gradients."""
    for actual_tensor, expected_tensor in zip(actual.tensors(), expected.tensors(), strict=True):
        assert_close(actual_tensor, expected_tensor)


@settings(max_examples=40)
@given(
    aggregation=st.sampled_from(AGGREGATIONS),
    sizes=st.lists(st.integers(1, 14), min_size=1, max_size=4),
    width=st.sampled_from([1, 3, 8, 16, 17, 32, 47, 64]),
    features=st.sampled_from([1, 5, 16, 19]),
    depth=st.sampled_from([2, 2, 3, 1, 4]),
    seed=st.integers(0, 99),
)
def test_outputs_and_gradients(form, aggregation, sizes, width, features, depth, seed):
    layer, h, mask = random_sets(aggregation, sizes, width, features, depth, seed)
    actual, expected = run_both(layer, h, mask)
    assert not ran_fused(expected.out)
    if depth in (2, 3):
        assert ran_fused(actual.out) == (form in KERNEL_FORMS)
    assert_same_result(actual, expected)


@pytest.mark.parametrize("aggregation", ["max", "sum"])
@pytest.mark.parametrize("depth", [2, 3])
def test_more_pairs_than_a_tile_and_holes_in_the_mask(form, aggregation, depth):
    layer, h, mask = random_sets(aggregation, [40, 25, 33], width=24, depth=depth)
    mask[:, 3] = False
    assert_same_result(*run_both(layer, h, mask))


@pytest.mark.parametrize(("aggregation", "bias"), [("max", -100.0), ("min", 100.0)])
def test_padding_never_wins(form, aggregation, bias):
    layer, h, mask = random_sets(aggregation, [3, 6])
    torch.nn.init.constant_(layer.message.linears[-1].bias, bias)
    actual, expected = run_both(layer, h, mask)
    assert (actual.out[mask] / bias > 0.9).all()
    assert_same_result(actual, expected)


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_a_node_without_neighbours_gets_zeros(form, aggregation):
    layer, h, mask = random_sets(aggregation, [1, 4])
    out = layer(h, rb.Batch(h, mask))
    assert not out[0].any()
    assert out[1].all()


@pytest.mark.parametrize("aggregation", ["min", "max"])
@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_ties_share_the_gradient(form, aggregation, depth, seed):
    layer, h, mask = random_sets(aggregation, [7, 5], width=6, features=2, depth=depth, seed=seed)
    with torch.no_grad():  # small whole numbers make ties common, and exact in every form
        for parameter in layer.parameters():
            parameter.copy_(torch.randint_like(parameter, -2, 3))
        layer.message.linears[-1].bias += 0.5
    h = torch.randint_like(h, 0, 2)
    assert_same_result(*run_both(layer, h, mask))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
@pytest.mark.parametrize("depth", [2, 3])
def test_nan_spreads_through_its_own_problem_only(form, aggregation, depth):
    layer, h, mask = random_sets(aggregation, [4, 4, 3], depth=depth)
    h[1, 2, 0] = torch.nan
    other_problems = [0, 2]
    actual, expected = run_both(layer, h, mask)
    assert actual.out[1].isnan().all()
    assert actual.out[other_problems].isfinite().all()
    assert_close(actual.out, expected.out)
    assert_close(actual.d_h[other_problems], expected.d_h[other_problems])
    for d_weight, expected_d_weight in zip(actual.d_weights, expected.d_weights, strict=True):
        assert d_weight.isnan().any() == expected_d_weight.isnan().any()


@settings(max_examples=60)
@given(
    aggregation=st.sampled_from(AGGREGATIONS),
    objects=st.integers(1, 11),
    slots=st.sampled_from([0, 1, 7, 40]),
    widths=st.tuples(st.sampled_from([1, 5, 16, 35]), st.sampled_from([1, 16, 17, 47])),
    edge_features=st.sampled_from([0, 1, 3, 18]),
    depth=st.sampled_from([2, 2, 1, 3, 4]),
    ties=st.booleans(),
)
def test_on_graphs(form, aggregation, objects, slots, widths, edge_features, depth, ties):
    torch.manual_seed(slots)
    node_features, width = widths
    layer = rb.nn.MessageLayer(node_features, width, aggregation, depth, edge_features)
    h = torch.randn(3, objects, node_features)
    features = torch.randn(3, slots, edge_features)
    if ties:  # small whole numbers make ties common, and exact in every form
        with torch.no_grad():
            for tensor in (h, features, *layer.parameters()):
                tensor.copy_(torch.randint_like(tensor, -1, 2))
            layer.message.layers[-1].bias += 0.5
    mask = torch.ones(3, objects, dtype=bool)
    edges = torch.randint(objects, (3, slots, 2))
    edge_mask = torch.rand(3, slots) < 0.7
    actual, expected = run_both(layer, h, mask, edges, features.requires_grad_(), edge_mask)
    assert ran_fused(actual.out) == (form in KERNEL_FORMS)
    assert_same_result(actual, expected)


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_on_a_graph_nan_reaches_its_receivers_and_a_stray_edge_is_an_error(aggregation):
    layer = rb.nn.MessageLayer(1, 4, aggregation)
    h = torch.tensor([[[torch.nan], [1], [2]]])
    edges = torch.tensor([[[0, 1], [2, 1], [1, 2]]])
    all_real = torch.ones(1, 3, dtype=bool)
    out = layer(h, rb.Batch(h, all_real, edges, None, all_real))
    assert out.isnan().all(2).tolist() == [[False, True, False]]
    with pytest.raises(IndexError, match="outside 0 to 2"):
        layer(h, rb.Batch(h, all_real, edges + 1, None, all_real))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_only_real_edges_carry_messages(aggregation):
    layer = rb.nn.MessageLayer(2, 4, aggregation, edge_features=1)
    h = torch.randn(1, 3, 2)
    edges = torch.tensor([[[0, 1], [2, 0]]])
    features = torch.tensor([[[0.7], [9.0]]])
    edge_mask = torch.tensor([[True, False]])
    batch = rb.Batch(h, torch.ones(1, 3, dtype=bool), edges, features, edge_mask)
    expected = torch.zeros(3, 4)
    expected[1] = layer.message(torch.cat([h[0, 1], h[0, 0], features[0, 0]]))
    torch.testing.assert_close(layer(h, batch)[0], expected)


@pytest.mark.parametrize(
    ("aggregation", "depth"), [("min", 1), ("max", 2), ("sum", 2), ("sum", 3), ("max", 4)]
)
def test_no_tensor_holds_all_pairs(aggregation, depth):
    tensor_bytes = []

    class RecordSizes(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            result = func(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor):
                tensor_bytes.append(result.nbytes)
            return result

    layer, h, mask = random_sets(aggregation, [60] * 32, width=32, depth=depth)
    with RecordSizes():
        layer(h, rb.Batch(h, mask))
    all_pairs_bytes = 32 * 60 * 60 * 32 * h.itemsize
    assert 0 < max(tensor_bytes) <= all_pairs_bytes / 8
