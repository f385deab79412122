"""What `triples` chooses for itself: its inputs, and whether `paths` answers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from reasoning_bench.architectures.triples import Triples
from scipy.spatial import ConvexHull

import reasoning_bench as rb
from reasoning_bench.nn.pair_features import turns_of

RECIPE = {"train_size": 1_000, "validation_size": 64, "test_size": 64, "harder_size": 2}
OPTIONS = {"reference": "none", "device": "cpu", "quiet": True}


def first_batch(task):
    split = rb.dataset(task, "test", preset="smoke")
    inputs, _ = next(iter(torch.utils.data.DataLoader(split, 4)))
    return split.shape, rb.Batch(**inputs)


def test_gates_learn_to_keep_only_the_feature_that_earns_its_price():
    torch.manual_seed(0)
    gates = rb.nn.Gates(["signal", "noise"])
    layer = torch.nn.Linear(2, 1)
    optimiser = torch.optim.Adam([*gates.parameters(), *layer.parameters()], 0.05)
    for _ in range(400):
        features = torch.randn(32, 2)
        loss = (layer(gates(features)) - features[:, :1]).square().mean() + gates.price()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert gates.open_names() == ["signal"]


def test_a_gate_closes_for_no_loss_but_opens_only_for_a_clear_gain():
    worth = {"idle": 0, "needed": 0.001, "slight": 0.005, "late": 0.1}
    gates = rb.nn.Gates(list(worth))
    gates.logits.data[:2] = 3
    gates.revise(lambda: sum(worth[name] for name in gates.open_names()))
    assert gates.open_names() == ["needed", "late"]


def test_with_its_gates_closed_it_sees_only_how_numbers_compare():
    shape, batch = first_batch("clrs-convex-hull")
    larger = replace(batch, nodes=64 * batch.nodes)
    model = Triples().build(shape).eval()
    assert torch.equal(model(batch), model(larger))
    model.encoder.gates.logits.data.fill_(1)
    assert not torch.equal(model(batch), model(larger))


def test_turns_show_the_hull_whatever_the_padding_holds():
    points = np.random.default_rng(0).normal(size=(30, 2))
    padded = torch.tensor(np.concatenate([points, [[50, 50]]]))[None]
    mask = torch.arange(31)[None] < 30
    left, right = turns_of(padded, mask)[0, :30].unbind(-1)
    sides = (left & ~right).nonzero().tolist()
    corners = ConvexHull(points).vertices.tolist()  # anticlockwise
    assert sorted(sides) == sorted(map(list, pairwise([*corners, corners[0]])))


def test_turns_are_declined_outside_a_plane():
    shape, _ = first_batch("clrs-sorting")
    with pytest.raises(rb.Unsupported, match="two columns"):
        Triples(turns=True).build(shape)


@pytest.mark.parametrize(
    ("task", "begins_with"), [("maxdiff", ["values"]), ("count", ["values"]), ("clrs-sorting", [])]
)
def test_it_begins_with_the_values_only_for_a_class_or_a_number(task, begins_with):
    shape, _ = first_batch(task)
    assert Triples().build(shape).encoder.gates.open_names() == begins_with


@pytest.mark.parametrize(("optimiser", "lr"), [("muon", 0.025), ("adamw", 0.005)])
def test_its_rate_follows_the_optimiser(no_workers, optimiser, lr):
    recipe = {"optimiser": optimiser, "steps": 1}
    results = rb.run("clrs-minimum", "triples", preset="smoke", recipe=recipe, **OPTIONS)
    assert results.cells[0]["recipe"]["lr"] == lr


def test_an_input_that_is_on_or_off_has_no_gate():
    shape, _ = first_batch("clrs-scheduling")
    model = Triples(values=True, ranges=False, peaks=False, turns=False).build(shape)
    assert model.encoder.gates.names == [
        "'deadline' against 'weight'",
        "'deadline' against the index",
        "'weight' against the index",
    ]


def test_auxiliary_scores_are_trained_on_the_answers_and_never_scored():
    split = rb.dataset("maxdiff", preset="smoke")
    inputs, targets = next(iter(torch.utils.data.DataLoader(split, 4)))
    batch = rb.Batch(**inputs)
    main, auxiliary = torch.randn(2, 4, split.shape.outputs)
    both = (main, torch.tensor(3.0), auxiliary)
    expected = split.loss(main, batch, targets) + 3 + split.loss(auxiliary, batch, targets)
    torch.testing.assert_close(split.loss(both, batch, targets), expected)
    np.testing.assert_array_equal(split.decode(both, batch), split.decode(main, batch))


@pytest.mark.slow
def test_paths_answers_where_it_is_right_and_then_there_is_a_program(no_workers):
    task = "clrs-bellman-ford:sizes=6"
    (cell,) = rb.run(task, "triples:width=16", recipe=RECIPE | {"steps": 500}, **OPTIONS).cells
    assert "`paths` answers" in rb.inspect(task, "triples", up_to=0).explanation[0]
    namespace = {}
    exec(rb.load_model(cell).program(), namespace)
    larger = rb.task("clrs-bellman-ford:sizes=100,graphs=chains")
    problem = larger.draw(np.random.default_rng(0))
    np.testing.assert_array_equal(namespace["solve"](problem), larger.solve(problem))


def test_the_rounds_answer_where_paths_is_wrong_and_then_there_is_no_program(no_workers):
    task = "clrs-dfs:sizes=6"
    (cell,) = rb.run(task, "triples:width=16", recipe=RECIPE | {"steps": 10}, **OPTIONS).cells
    assert "Its rounds answer" in rb.inspect(task, "triples", up_to=0).explanation[0]
    with pytest.raises(rb.Unsupported, match="rounds of triples"):
        rb.load_model(cell).program()
