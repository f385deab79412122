"""A model is trained as its author wrote it, or is refused with the cause."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from helpers import built_in
from reasoning_bench.architectures import bellman_ford
from released.first_release_plugins import Pooled
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, global_max_pool
from training.in_process import RECIPE, SMALL, trained
from training.test_loop import OwnWays

import reasoning_bench as rb
from reasoning_bench.plugins.configured import choose
from reasoning_bench.training import clock
from reasoning_bench.training.network import build

SMOKE = {"preset": "smoke", "device": "cpu", "quiet": True}


def test_a_norm_that_the_model_froze_stays_frozen():
    def frozen(model):
        def train(mode=True):
            nn.Module.train(model, mode).head.norm.eval()
            return model

        model.head.norm, model.train = nn.BatchNorm1d(64), train
        return model

    assert trained(wrap=frozen).model.head.norm.num_batches_tracked == 0


def test_the_trained_model_sees_its_training_and_scoring_and_nothing_else():
    def counting(model):
        model.seen = []
        model.register_forward_pre_hook(lambda m, x: m.seen.append((m.training, len(x[0].mask))))
        return model

    training = ([(True, 16)] * 6 + [(False, 37)]) * 5
    scoring = [(False, 100), (False, 37), (False, 37)]
    assert trained(wrap=counting).model.seen == training + scoring


def test_the_clock_starts_after_a_first_step_has_compiled_the_kernels(monkeypatch):
    def costly_once(model):
        model.register_forward_pre_hook(
            lambda m, _: now.__setitem__(0, 100) if m.training else None
        )
        return model

    now = [0]
    monkeypatch.setattr(clock.time, "monotonic", lambda: now[0])
    assert trained(wrap=costly_once).seconds == 0 and now == [100]


@dataclass(frozen=True)
class Geometric(rb.Architecture):
    name = "geometric"
    layer: object = None

    def build(self, shape):
        return OneLayer(self.layer(), shape)


class OneLayer(nn.Module):
    def __init__(self, layer, shape):
        super().__init__()
        self.layer, self.out = layer, nn.LazyLinear(shape.outputs)

    def forward(self, batch):
        graph = batch.to_pyg()
        return self.out(global_max_pool(self.layer(graph.x, graph.edge_index), graph.batch))


def test_a_cached_graph_is_refused_and_lazy_layers_train():
    with pytest.raises(ValueError, match="cached=True"):
        trained(Geometric(lambda: GCNConv(-1, 8, cached=True)))
    run = trained(Geometric(lambda: GCNConv(-1, 8)))
    assert run.curve[-1].loss < run.curve[0].loss


def test_a_lazy_parameter_that_is_never_used_is_named():
    with pytest.raises(ValueError, match=r"layer\.lin_edge\.weight never get a size"):
        trained(Geometric(lambda: GATConv(-1, 8, edge_dim=-1)))


def test_a_harder_split_gets_the_rounds_that_it_declares(no_workers, monkeypatch):
    rounds, forward = [], bellman_ford.Network.forward
    monkeypatch.setattr(
        bellman_ford.Network, "forward", lambda m, x: rounds.append(m.rounds(11)) or forward(m, x)
    )
    options = {"tests": "monster-trainer:moves=[6]", "reference": "bellman-ford", **SMOKE}
    assert rb.run("monster-trainer:moves=[2]", "bellman-ford", **options).ok
    assert (rounds[0], rounds[-1]) == (2, 6)


@pytest.mark.parametrize("name", sorted(set(built_in("architectures")) - {"paths"}))
@pytest.mark.parametrize("field", ["positions", "context"])
def test_every_built_in_on_sets_sees_position_and_context(registry, name, field):
    shape = rb.Shape(features=2, objects=3, outputs=4, ordered=True, positions=True, context=1)
    spec = "triples:values=true" if name == "triples" else name  # whose gates begin closed
    architecture = choose(registry.architectures, spec).plugin
    model = build(architecture, shape).eval()
    inputs = {"positions": torch.tensor([[0, 1, 2]]) / 3, "context": torch.ones(1, 1)}
    nodes = torch.randn(1, 3, 2), torch.ones(1, 3, dtype=bool)
    other = rb.Batch(*nodes, **inputs | {field: 1 - inputs[field]})
    if field == "positions" and not architecture.order_invariant:
        other = rb.Batch(nodes[0].flip(1), nodes[1], **inputs)
    assert not torch.equal(model(rb.Batch(*nodes, **inputs)), model(other))


@dataclass(frozen=True)
class First(rb.Task):
    name = "first"
    context: bool = False
    pointer: bool = False

    def answer(self):
        return rb.Pointer() if self.pointer else rb.Classes(2)

    def sample(self, rng, count):
        nodes = rng.random((count, 4, 1))
        return rb.Problems(nodes, context=np.ones((count, int(self.context)))), nodes[:, 0, 0] > 0.5

    def hints(self):
        return rb.Hints(ordered=True)


def test_order_is_learnt_and_a_network_that_is_blind_to_it_is_marked(no_workers):
    results = rb.run(First, ["gnn-max", Pooled], recipe={"steps": 200}, **SMOKE)
    assert results.cells[1]["accuracy"]["test"] > 0.9
    assert [bool(one["notes"]) for one in results.cells] == [False, False, True]
    assert "Order matters here, but pooled" in str(results)


@pytest.mark.parametrize(
    ("task", "why"),
    [(First(context=True), "batch.context"), (First(pointer=True), "rb.nn.Decoder")],
)
def test_a_plugin_of_the_first_release_declines_what_it_cannot_read_or_answer(
    task, why, no_workers
):
    mlp, old = rb.run(task, Pooled, **SMOKE).cells
    assert (mlp["status"], old["status"]) == ("done", "unsupported") and why in old["reason"]


def test_tables_mark_an_own_loss_or_optimiser(no_workers):
    class Own(OwnWays):
        name = "own"

    results = rb.run(SMALL, Own, recipe={"steps": RECIPE.steps}, **SMOKE)
    assert [(x["extra_loss"], x["optimiser"]) for x in results.cells] == [
        (False, None),
        (True, "SGD"),
    ]
    assert "own ~+" in str(results) and "+ has a loss or an optimiser of its own" in str(results)
