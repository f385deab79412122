"""The other kernels against plain torch."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import environment, ran_fused
from hypothesis import given, settings
from hypothesis import strategies as st
from reasoning_bench.architectures._shared import growing_rounds

import reasoning_bench as rb
from reasoning_bench.nn.ops import matrix_kernels, sparse_kernels


def assert_fused_equals_plain(function, *inputs):
    results = []
    for fused in "10":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("REASONING_BENCH_FUSED", fused)
            out = function()
            assert ran_fused(out) == (fused == "1")
            weights = torch.randn(out.shape, generator=torch.Generator().manual_seed(0))
            results.append([out, *torch.autograd.grad(out, inputs, weights)])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def with_ties(*shape):
    return torch.randint(-3, 0, shape).float().requires_grad_()


@settings(max_examples=30)
@given(st.sampled_from(["min", "max", "sum", "mean"]), st.integers(1, 9), st.integers(1, 40))
def test_pool(how, objects, width):
    torch.manual_seed(width)
    x = with_ties(3, objects, width)
    mask = torch.arange(objects) < torch.randint(1, objects + 1, (3, 1))
    assert_fused_equals_plain(lambda: rb.nn.pool(x, mask, how), x)


@settings(max_examples=30)
@given(
    st.sampled_from(["min", "max", "sum"]),
    st.integers(1, 6),
    st.integers(0, 12),
    st.integers(1, 20),
)
def test_relax(how, objects, slots, width):
    torch.manual_seed(width)
    inputs = with_ties(2, objects, width), with_ties(2, objects, width), with_ties(2, slots, width)
    edges = torch.randint(objects, (2, slots, 2))
    used = torch.rand(2, slots) < 0.7
    has_gradient = torch.rand(2, objects, 1) < 0.7
    assert_fused_equals_plain(
        lambda: rb.nn.relax(*inputs, edges, used, how) * has_gradient, *inputs
    )


def graphs_and_mlp(slots, edge_features, widths):
    torch.manual_seed(slots)
    h = torch.randn(3, 5, 2, requires_grad=True)
    features = torch.randn(3, slots, edge_features, requires_grad=True)
    edges = torch.randint(5, (3, slots, 2))
    batch = rb.Batch(h, torch.ones(3, 5, dtype=bool), edges, features, torch.rand(3, slots) < 0.7)
    mlp = rb.nn.MLP(4 + edge_features, *widths)
    return batch, mlp, [(linear.weight, linear.bias) for linear in mlp.linears]


@settings(max_examples=30)
@given(
    slots=st.sampled_from([0, 1, 30, 70]),
    edge_features=st.sampled_from([0, 3]),
    widths=st.sampled_from([(16, 32), (64, 64, 16), (32, 32, 32, 16)]),
    share_with_gradient=st.sampled_from([0.1, 1]),
)
def test_edge_mlp(slots, edge_features, widths, share_with_gradient):
    batch, mlp, layers = graphs_and_mlp(slots, edge_features, widths)
    has_gradient = torch.rand(3, slots, 1) < share_with_gradient
    inputs = [batch.nodes, batch.edge_features, *mlp.parameters()]
    assert_fused_equals_plain(
        lambda: rb.nn.edge_mlp(batch.nodes, batch, layers) * has_gradient, *inputs
    )


@pytest.mark.parametrize("widths", [(3,), (16, 16), (5, 7, 2)])
def test_edge_mlp_reads_the_source_the_target_and_the_features(widths):
    batch, mlp, layers = graphs_and_mlp(9, 1, widths)
    sources, targets = (rb.nn.gather(batch.nodes, ends) for ends in batch.edges.unbind(-1))
    expected = mlp(torch.cat([sources, targets, batch.edge_features], dim=-1))
    actual = rb.nn.edge_mlp(batch.nodes, batch, layers)
    torch.testing.assert_close(actual, expected * batch.edge_mask[..., None])


def test_relax_is_a_round_of_bellman_ford():
    distance = torch.tensor([[[0.0], [9.0], [9.0]]])
    cost = torch.tensor([[[2.0], [3.0]]])
    edges = torch.tensor([[[0, 1], [1, 2]]])
    used = torch.ones(1, 2, dtype=bool)
    assert rb.nn.relax(distance, distance, cost, edges, used, "min").flatten().tolist() == [0, 2, 9]
    assert rb.nn.relax(distance, distance, cost.long(), edges, used, "min")[0, 1] == 2
    with pytest.raises(IndexError, match="outside 0 to 2"):
        rb.nn.relax(distance, distance, cost, edges + 1, used, "min")


@pytest.mark.parametrize("rows", [512, 513, 519, 580])
@pytest.mark.parametrize("widths", [(3, 16), (7, 48, 32, 5), (32, 16, 16)])
def test_mlp(rows, widths):
    torch.manual_seed(0)
    mlp = rb.nn.MLP(*widths)
    x = torch.randn(rows, widths[0])
    assert_fused_equals_plain(lambda: mlp(x), *mlp.parameters())
    if len(widths) > 2:  # the kernel gives no gradient for an input of an odd width
        assert_fused_equals_plain(lambda: mlp(x), x.requires_grad_())


@pytest.mark.parametrize("change", ["replace", "hook"])
def test_blocks_honour_a_replaced_layer_and_a_hook(change):
    layer = rb.nn.MessageLayer(2, 16, "max")
    h = torch.randn(200, 3, 2)
    if change == "hook":
        layer.message.layers[1].register_forward_hook(lambda module, x, out: out * 0 + 1)
    else:
        layer.message.layers[1] = torch.nn.Threshold(1e9, 1.0)
    assert (layer.message(torch.randn(600, 4)) == 1).all()
    assert (layer(h, rb.Batch(h, torch.ones(200, 3, dtype=bool))) == 1).all()


def test_sorting_breaks_ties_and_keeps_padding_last():
    nodes = torch.tensor([[[5.0, 2], [1, 2], [9, 1], [0, 0]]])
    mask = torch.tensor([[True, True, True, False]])
    assert rb.nn.sort_objects(nodes, mask, by=1).tolist() == [[2, 1, 0, 3]]


def test_a_reverse_edge_has_its_features_in_columns_of_its_own():
    mask = torch.ones(1, 2, dtype=bool)
    edges = torch.tensor([[[0, 1], [0, 0]]])
    features = torch.tensor([[[7.0], [0.0]]])
    batch = rb.Batch(torch.zeros(1, 2, 1), mask, edges, features, torch.tensor([[True, False]]))
    graph = rb.nn.with_reverse_edges(batch)
    assert graph.edges[graph.edge_mask].tolist() == [[0, 1], [1, 0]]
    assert graph.edge_features[graph.edge_mask].tolist() == [[1, 7, 0, 0], [0, 0, 1, 7]]


def pooled_in_a_new_process(first="", **variables):
    code = f"{first}\nimport torch, reasoning_bench as rb\n"
    code += "print(rb.nn.pool(torch.ones(1, 2, 1), torch.ones(1, 2) > 0, 'sum').item())"
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment(**variables), capture_output=True, text=True)


@pytest.mark.slow
def test_kernels_that_do_not_load_are_an_error_with_a_way_out():
    no_numba = "import sys; sys.modules['numba'] = None"
    broken = pooled_in_a_new_process(no_numba)
    assert broken.returncode == 1 and "REASONING_BENCH_FUSED=0" in broken.stderr
    assert pooled_in_a_new_process(no_numba, REASONING_BENCH_FUSED="0").stdout == "2.0\n"


@pytest.mark.slow
def test_without_a_folder_for_their_cache_the_kernels_still_run():
    done = pooled_in_a_new_process(NUMBA_CACHE_DIR="/dev/null/x")
    assert done.stdout == "2.0\n" and "compiled in every run" in done.stderr


@pytest.mark.parametrize(
    ("per_doubling", "extra", "rounds"),
    [(2, 1, [1, 5, 9, 10, 13]), (1, 0, [0, 2, 4, 5, 6]), (0, 3, [3] * 5)],
)
def test_each_problem_gets_the_rounds_of_its_own_size(per_doubling, extra, rounds):
    mask = torch.arange(70) < torch.tensor([1, 4, 16, 17, 64])[:, None]
    by_size = growing_rounds(rb.Shape(features=1, objects=8, outputs=1), extra, per_doubling, 0)
    assert rb.nn.repeat(lambda x: x + 1, torch.zeros(5), mask, by_size).tolist() == rounds


@pytest.mark.parametrize("rows", [1, 64, 131])
@pytest.mark.parametrize(("inner", "width"), [(64, 64), (128, 192), (32, 64)])
def test_products_that_skip_zeros_are_the_dense_ones_to_the_last_bit(rows, inner, width):
    rng = np.random.default_rng(rows)

    def matrix(rows, width):
        array = matrix_kernels.scratch(rows, width)[:rows]
        array[:] = rng.normal(size=array.shape).clip(min=0)
        return array

    x = matrix(rows, inner)
    weight = matrix(inner, width)
    dense = matrix(rows, width)
    sparse = matrix(rows, width)
    matrix_kernels.multiply(x, weight, dense, rows)
    sparse_kernels.multiply_sparse(x, weight, sparse, rows)
    np.testing.assert_array_equal(sparse, dense)

    total = weight.copy()
    sparse_kernels.add_sparse_product(x, dense, total)
    matrix_kernels.add_product(x, dense, weight)
    np.testing.assert_array_equal(total, weight)


def test_shapes_that_only_torch_can_broadcast_are_left_to_it():
    batch, _, (first, (weight, bias)) = graphs_and_mlp(9, 0, (16, 16))
    short = rb.nn.edge_mlp(batch.nodes, batch, [first, (weight, bias[:1])])
    whole = rb.nn.edge_mlp(batch.nodes, batch, [first, (weight, bias[:1].expand(16))])
    torch.testing.assert_close(short, whole)

    h = batch.nodes
    links = (batch.edges, batch.edge_mask)
    narrow = rb.nn.relax(h, h, torch.ones(3, 9, 1), *links, "sum")
    torch.testing.assert_close(narrow, rb.nn.relax(h, h, torch.ones(3, 9, 2), *links, "sum"))
