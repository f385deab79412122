from dataclasses import replace

import pytest
import torch
from benchmarks.graph_rivals import GraphWorkload
from benchmarks.rivals import Workload
from helpers import built_in
from reasoning_bench.architectures.triples import Triples, edge_ranks, pair_inputs

import reasoning_bench as rb
from reasoning_bench.plugins.configured import choose

SET = rb.Shape(features=10, objects=25, outputs=101)
BLOG = "gnn-sum:layers=4,width=256,depth=3,readout=mean,head=0,skip=false,norm=false"


@pytest.fixture
def build(registry):
    return lambda spec, shape: choose(registry.architectures, spec).plugin.build(shape)


VARIANTS = [
    "gnn-recurrent:gated=true,triplets=4,complete=true",
    "triples:products=0,counts=0,values=false,ranks=true,directions=true",
    *("gnn-sum:loops=true,rectify=true", "bellman-ford:lengths=true,mix=false"),
    *("nes:encoder=lstm", "deepsets:pooling=sum"),
    *("bellman-ford:aggregation=sum,rounds=2", "gnn-sum:layers=2,depth=3,skip=false"),
]


@pytest.mark.parametrize(
    "spec",
    [*built_in("architectures"), *(pytest.param(x, marks=pytest.mark.slow) for x in VARIANTS)],
)
def test_it_is_invariant_to_order_and_padding_and_fit_for_a_gpu(spec):
    (found,) = rb.check(spec).plugins.values()
    assert [one.check for one in found] == (["capture"] if spec == "gin" else [])


@pytest.mark.parametrize("lengths", [True, False])
def test_bellman_ford_settles_only_if_its_costs_are_lengths(build, lengths):
    split = rb.dataset("shortest-path", preset="smoke")
    inputs, _ = next(iter(torch.utils.data.DataLoader(split, 8)))

    def after(rounds):
        torch.manual_seed(0)
        model = build(f"bellman-ford:mix=false,lengths={lengths},rounds={rounds}", split.shape)
        return model(rb.Batch(**inputs))

    assert torch.equal(after(15), after(100)) == lengths


def test_the_blog_models_have_the_sizes_that_their_descriptions_give(build):
    def size(spec):
        return sum(parameter.numel() for parameter in build(spec, SET).parameters())

    assert size("mlp") == 353_381
    assert size(BLOG) == 21 * 256 + 3 * 513 * 256 + 8 * 257 * 256 + 257 * 101


@pytest.mark.parametrize("spec", ["deepsets", "sorted-mlp", "nes", "transformer", "lstm"])
def test_set_architectures_decline_graphs(build, spec):
    with pytest.raises(rb.Unsupported, match="edges"):
        build(spec, replace(SET, graph=True, objects=4))


def test_triples_declines_a_size_that_cannot_fit_with_the_need(build):
    nodes = torch.zeros(1, 2_000, 10)
    with pytest.raises(rb.Unsupported, match="2,000 objects would need about 13 GB"):
        build("triples", SET)(rb.Batch(nodes, nodes[..., 0] == 0))
    with pytest.raises(rb.Unsupported, match="would need about 141 GB"):
        build("triples", replace(SET, answers={"k": rb.Pointer("pair")}))(
            rb.Batch(nodes, nodes[..., 0] == 0)
        )


def test_triples_sees_the_sum_from_one_object_to_another():
    batch = rb.Batch(torch.tensor([[[1.0], [2], [4]]]), torch.ones(1, 3, dtype=bool))
    seen = pair_inputs(batch, Triples(ranges=True))
    assert seen[0, ..., -1].tolist() == [[1, 3, 7], [3, 2, 6], [7, 6, 4]]


def test_triples_ranks_the_real_edges_and_keeps_ties():
    weights, real = torch.tensor([[[9.0], [1], [9], [0]]]), torch.tensor([[True] * 3 + [False]])
    batch = rb.Batch(weights, real, torch.zeros(1, 4, 2, dtype=int), weights, real)
    assert edge_ranks(batch)[0, :3, 0].tolist() == [2, 1, 2]


def test_the_ordered_parts_of_triples_do_not_see_padding(build):
    torch.manual_seed(0)
    shape = rb.Shape(features=1, objects=3, outputs=2, ordered=True)
    model = build("triples:indices=true,ranges=true,diagonals=true,per_object=1", shape)
    model.beside.data.normal_()
    mask = torch.arange(7)[None] < 4
    nodes = torch.randn(1, 7, 1) * mask[..., None]
    padded, alone = (model(rb.Batch(nodes[:, :x], mask[:, :x])) for x in (7, 4))
    torch.testing.assert_close(padded, alone)
    model.beside.data.zero_()
    assert not torch.allclose(model(rb.Batch(nodes, mask)), padded)


def test_with_loops_a_lone_object_hears_itself(build):
    nodes, mask = torch.randn(2, 1, 10), torch.ones(2, 1, dtype=bool)
    for loops in (False, True):
        model = build(f"gnn-sum:skip=false,norm=false,loops={loops}", SET)
        assert torch.equal(*model(rb.Batch(nodes, mask))) != loops


def test_gin_treats_a_set_as_pyg_treats_its_complete_graph(build):
    model, mask = build("gin", SET).eval(), torch.arange(5) < torch.tensor([[5], [3]])
    as_set = rb.Batch(torch.randn(2, 5, 10), mask)
    edges, used = rb.nn.edge_list(as_set)
    as_graph = replace(as_set, edges=edges, edge_mask=used)
    torch.testing.assert_close(model(as_set), model(as_graph))


def test_nes_declines_large_sets(build):
    with pytest.raises(rb.Unsupported, match="at most 8"):
        build("nes", replace(SET, objects=9))


@pytest.mark.parametrize(
    "spec",
    [
        "mlp",
        "gnn-min",
        "gnn-sum",
        "gin",
        "bellman-ford",
        "gnn-recurrent",
        "gnn-recurrent:complete=true",
        "triples",
    ],
)
def test_graph_architectures_see_edges_and_their_features(build, spec):
    torch.manual_seed(0)
    model = build(
        spec, rb.Shape(features=1, objects=3, outputs=4, graph=True, edge_features=1, per_node=True)
    ).eval()
    nodes, mask = torch.tensor([[[1.0], [0.0], [-1.0]]]), torch.ones(1, 3, dtype=bool)

    def answer(edge, weight):
        return model(
            rb.Batch(nodes, mask, torch.tensor([[edge]]), torch.tensor([[[weight]]]), mask[:, :1])
        )

    assert not torch.allclose(answer([0, 1], 1.0), answer([0, 2], 1.0))
    assert not torch.allclose(answer([0, 1], 1.0), answer([0, 1], 3.0))


@pytest.mark.parametrize(
    "spec", ["gnn-max:layers=2,norm=false", "gnn-sum:depth=3,skip=false,norm=false"]
)
def test_whole_steps_match_plain_pyg_with_torchs_own_optimiser(spec):
    workload = Workload(spec, objects=5)
    ours, theirs = ([float(step()) for _ in range(8)] for step in (workload.ours(), workload.pyg()))
    assert ours == pytest.approx(theirs, rel=1e-3)
    assert ours[-1] < ours[0]


def test_whole_steps_on_graphs_match_plain_pyg():
    workload = GraphWorkload("clrs-bellman-ford:sizes=6")
    ours, theirs = ([float(step()) for _ in range(4)] for step in (workload.ours(), workload.pyg()))
    assert ours == pytest.approx(theirs, rel=2e-3)
