from dataclasses import replace

import pytest
import torch
from helpers import built_in

import reasoning_bench as rb
from benchmarks.graph_rivals import GraphWorkload
from benchmarks.rivals import Workload
from reasoning_bench.plugins.configured import choose

SET = rb.Shape(features=10, objects=25, outputs=101)
BLOG = "gnn-sum:layers=4,width=256,depth=3,readout=mean,head=0,skip=false,norm=false"


@pytest.fixture
def build(registry):
    return lambda spec, shape: choose(registry.architectures, spec).plugin.build(shape)


VARIANTS = [
    "gnn-recurrent:gated=true,triplets=4,complete=true",
    "triples:products=0,counts=0,values=false,ranks=true,directions=true",
    "gnn-sum:loops=true,rectify=true",
    "gnn-sum:layers=2,depth=3,skip=false",
    "bellman-ford:lengths=true,mix=false",
    "bellman-ford:aggregation=sum,rounds=2",
    "nes:encoder=lstm",
    "deepsets:pooling=sum",
]
SLOW_VARIANTS = [pytest.param(spec, marks=pytest.mark.slow) for spec in VARIANTS]


@pytest.mark.parametrize("spec", [*built_in("architectures"), *SLOW_VARIANTS])
def test_it_is_invariant_to_order_and_padding_and_fit_for_a_gpu(spec):
    (found,) = rb.check(spec).plugins.values()
    assert [finding.check for finding in found] == (["capture"] if spec == "gin" else [])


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
    batch = rb.Batch(torch.zeros(1, 2_000, 10), torch.ones(1, 2_000, dtype=bool))
    with pytest.raises(rb.Unsupported, match="2,000 objects would need about 13 GB"):
        build("triples", SET)(batch)
    with pytest.raises(rb.Unsupported, match="would need about 141 GB"):
        build("triples", replace(SET, answers={"k": rb.Pointer("pair")}))(batch)


def test_the_processor_of_triples_fits_another_task(build):
    graphs = rb.Shape(features=1, objects=4, outputs=3, per_node=True, graph=True, edge_features=2)
    weights = build("triples", SET).processor.state_dict()
    build("triples", graphs).processor.load_state_dict(weights)


# The options that give a network every part, and its parts' names in version 0.2.0, in order.
RELEASED_TRIPLES = (
    "triples:comparisons=true,values=true,directions=false,indices=true,ranges=true,"
    "diagonals=true,peaks=false,turns=false"
)
RELEASED_PARTS = {
    RELEASED_TRIPLES: {
        "beside": "encoder.diagonal_gains",
        "encode": "encoder.embed",
        "first": "encoder.to_state",
        "start": "encoder.to_inputs",
        "round": "processor.round",
        "head": "decoder.head",
    },
    "gnn-recurrent:gated=true,triplets=2": {
        "encode": "encoder.embed",
        "messages": "processor.messages",
        "update": "processor.update",
        "norm": "processor.norm",
        "gate": "processor.gate",
        "triplets": "decoder.triplets",
        "head": "decoder.head",
    },
}


@pytest.mark.parametrize("spec", RELEASED_PARTS)
def test_released_weights_load_and_keep_their_order_even_inside_another_module(build, spec):
    shape = replace(SET, ordered=True, answers={"next": rb.Pointer("node")})
    trained = build(spec, shape)
    stored = {}
    for old_name, new_name in RELEASED_PARTS[spec].items():
        for key, weight in trained.state_dict().items():
            if key.startswith(new_name):
                stored["0." + key.replace(new_name, old_name)] = torch.randn_like(weight)

    model = build(spec, shape)
    torch.nn.Sequential(model).load_state_dict(stored)
    torch.testing.assert_close(list(model.parameters()), list(stored.values()), rtol=0, atol=0)


def test_the_ordered_parts_of_triples_do_not_see_padding(build):
    torch.manual_seed(0)
    shape = rb.Shape(features=1, objects=3, outputs=2, ordered=True)
    model = build("triples:indices=true,ranges=true,diagonals=true,per_object=1", shape).eval()
    model.encoder.diagonal_gains.data.normal_()
    mask = torch.arange(7)[None] < 4
    nodes = torch.randn(1, 7, 1) * mask[..., None]
    padded = model(rb.Batch(nodes, mask))
    alone = model(rb.Batch(nodes[:, :4], mask[:, :4]))
    torch.testing.assert_close(padded, alone)
    model.encoder.diagonal_gains.data.zero_()
    assert not torch.allclose(model(rb.Batch(nodes, mask)), padded)


def test_with_loops_a_lone_object_gets_its_own_message(build):
    nodes = torch.randn(2, 1, 10)
    mask = torch.ones(2, 1, dtype=bool)
    for loops in (False, True):
        model = build(f"gnn-sum:skip=false,norm=false,loops={loops}", SET)
        assert torch.equal(*model(rb.Batch(nodes, mask))) != loops


def test_gin_treats_a_set_as_pyg_treats_its_complete_graph(build):
    model = build("gin", SET).eval()
    mask = torch.arange(5) < torch.tensor([[5], [3]])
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
    shape = rb.Shape(features=1, objects=3, outputs=4, graph=True, edge_features=1, per_node=True)
    model = build(spec, shape).eval()
    nodes = torch.tensor([[[1.0], [0.0], [-1.0]]])
    mask = torch.ones(1, 3, dtype=bool)

    def answer(edge, weight):
        return model(
            rb.Batch(nodes, mask, torch.tensor([[edge]]), torch.tensor([[[weight]]]), mask[:, :1])
        )

    assert not torch.allclose(answer([0, 1], 1.0), answer([0, 2], 1.0))
    assert not torch.allclose(answer([0, 1], 1.0), answer([0, 1], 3.0))


def first_losses(take_step, steps):
    return [float(take_step()) for _ in range(steps)]


@pytest.mark.parametrize(
    "spec", ["gnn-max:layers=2,norm=false", "gnn-sum:depth=3,skip=false,norm=false"]
)
def test_whole_steps_match_plain_pyg_with_torchs_own_optimiser(spec):
    workload = Workload(spec, objects=5)
    ours = first_losses(workload.ours(), 8)
    theirs = first_losses(workload.pyg(), 8)
    assert ours == pytest.approx(theirs, rel=1e-3)
    assert ours[-1] < ours[0]


def test_whole_steps_on_graphs_match_plain_pyg():
    workload = GraphWorkload("clrs-bellman-ford:sizes=6")
    ours = first_losses(workload.ours(), 4)
    theirs = first_losses(workload.pyg(), 4)
    assert ours == pytest.approx(theirs, rel=2e-3)
