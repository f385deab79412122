"""Pointers, masks, edges, pairs and several outputs, from a task through to its stored model."""

from dataclasses import dataclass, replace

import many_answers
import numpy as np
import pytest
import torch
from helpers import invoke
from many_answers import Lightest, Order
from sklearn.metrics import f1_score
from torch_geometric.data import Batch

import reasoning_bench as rb
from reasoning_bench.checks.architecture import Case
from reasoning_bench.contracts.recipe import PRESETS, Recipe
from reasoning_bench.data.draw import draw
from reasoning_bench.data.task_calls import sample
from reasoning_bench.training.memory import Watcher
from reasoning_bench.training.outputs import losses_of

SMOKE = {"preset": "smoke", "device": "cpu", "quiet": True, "reference": "gnn-max"}


@pytest.mark.parametrize("task", [Order(), Lightest()], ids=lambda task: task.name)
def test_scores_agree_with_an_independent_computation(task, no_workers):
    (cell,) = rb.run(task, "gnn-max", recipe={"steps": 150}, **SMOKE).cells
    problems = draw(task, Recipe(**PRESETS["smoke"]), 0).splits["test"].problems
    predicted = rb.load_model(cell, [type(task)]).predict(problems)
    truths = [task.solve(problem) for problem in problems]
    scores = {}
    exact = np.ones(len(problems), bool)
    for name, kind in task.answer().items():
        all_wanted = []
        all_given = []
        shares = []
        for padded, truth in zip(predicted[name], truths, strict=True):
            wanted = np.ma.asarray(truth[name], float)
            given = padded[tuple(map(slice, wanted.shape))]
            errors = np.ma.compressed(abs(given - wanted))
            shares.append(np.mean(errors < getattr(kind, "tolerance", 0.5)))
            all_wanted.extend(np.ravel(wanted))
            all_given.extend(np.ravel(given))
        if isinstance(kind, rb.Mask):
            scores[name] = f1_score(all_wanted, all_given)
        else:
            scores[name] = np.mean(shares)
        exact &= np.array(shares) == 1
    assert cell["metrics"]["test"] == {"exact": exact.mean(), "outputs": pytest.approx(scores)}
    assert cell["accuracy"]["test"] == pytest.approx(np.mean(list(scores.values())))
    assert cell["accuracy"]["test"] > cell["baseline"] + 0.2


@pytest.mark.parametrize("make", [rb.Classes, rb.Number])
@pytest.mark.parametrize("before", ["problem", "node", "edge", "pair"])
@pytest.mark.parametrize("after", ["problem", "node", "edge", "pair"])
def test_replace_moves_an_answer_to_any_place(make, before, after):
    moved = replace(make(3, per=before), per=after)
    assert moved == make(3, per=after)
    assert moved.per_node is (after == "node")


def test_per_node_still_means_per_node():
    kind = rb.Classes(3, per="node")
    assert kind == rb.Classes(3, True) == replace(rb.Classes(3), per_node=True)
    assert repr(kind) == "Classes(count=3, per_node=True)"
    stored = [("kind", "classes"), ("count", 3), ("per_node", True), ("per", "node")]
    assert list(kind.to_json().items()) == stored
    assert rb.Classes.from_json(dict(stored)) == kind
    with pytest.raises(rb.InputError, match="per_node=True contradicts per='edge'"):
        rb.Classes(3, per_node=True, per="edge")


@dataclass(frozen=True)
class AnyLargest(rb.Task):
    name = "any-largest"

    def answer(self):
        return rb.Pointer()

    def sample(self, rng, count):
        values = rng.integers(0, 40, (count, 4, 1)).repeat(2, axis=1)
        return rb.Problems(values), values[..., 0].argmax(1) + rng.integers(0, 2, count)

    def solve(self, problem):
        return problem.nodes[:, 0].argmax()

    def accepts(self, problem, prediction):
        return problem.nodes[prediction, 0] == problem.nodes.max()


def test_accepts_decides_the_score_and_satisfies_check(no_workers):
    (cell,) = rb.run(AnyLargest, "gnn-max", recipe={"steps": 100}, **SMOKE).cells
    assert cell["metrics"]["test"]["outputs"]["answer"] < 0.7
    assert cell["accuracy"]["test"] == cell["metrics"]["test"]["exact"] > 0.95
    assert rb.check(AnyLargest).ok


def test_a_problem_without_a_scored_answer_is_not_exact(no_workers):
    rng = np.random.default_rng(0)
    np.savez(
        "data",
        nodes=rng.random((2000, 2, 1)),
        answers=rng.integers(0, 9, 2000),
        scored=rng.random(2000) < 0.2,
    )
    (cell,) = rb.run("file:path=data.npz", "gnn-max", **SMOKE).cells
    assert cell["metrics"]["test"]["exact"] == pytest.approx(cell["accuracy"]["test"])


def test_pyg_does_not_shift_an_output_that_is_called_index():
    np.savez(
        "data", nodes=np.random.default_rng(0).random((50, 2, 1)), **{"answers.index": np.ones(50)}
    )
    assert Batch.from_data_list(rb.pyg_data("file:path=data.npz", 3)).y_index.tolist() == [1, 1, 1]


@pytest.mark.slow
def test_check_renumbers_pointers_and_finds_a_tie_settled_by_position():
    @dataclass(frozen=True)
    class FirstLargest(AnyLargest):
        accepts = rb.Task.accepts

        def sample(self, rng, count):
            problems = super().sample(rng, count)[0]
            return problems, problems.nodes[..., 0].argmax(1)

    assert rb.check(Order, Lightest).ok
    with pytest.raises(AssertionError, match="changes when the objects are shuffled"):
        rb.check(FirstLargest)


def setting(name, index, value):
    return lambda answers: answers[name].__setitem__(index, value(answers[name][index]))


@pytest.mark.parametrize(
    ("task", "spoil", "message"),
    [
        (
            Order,
            setting("least", 2, lambda x: 3),
            "output 'least': problem 2 has the answer 3.*not padding",
        ),
        (Order, lambda answers: answers.pop("gap"), "'gap' is missing"),
        (
            Order,
            setting("gap", 1, lambda x: x[0]),
            r"output 'gap': problem 1 has answers of shape \[3\]",
        ),
        (Order, setting("above", 4, lambda x: x + 2), "output 'above': problem 4 .* only 0 and 1"),
        (
            Lightest,
            setting("from", 3, lambda x: x * 0 + 3),
            "output 'from': problem 3 .* an edge to it",
        ),
    ],
)
def test_a_bad_answer_names_the_output_and_the_problem(task, spoil, message):
    class Spoilt(task):
        def sample(self, rng, count):
            problems, answers = super().sample(rng, count)
            spoil(answers)
            return problems, answers

    with pytest.raises(rb.InputError, match=message):
        sample(Spoilt(sizes=(3 if task is Order else 8,)), np.random.default_rng(0), 5)


def test_an_export_comes_back_whole_as_a_file(no_workers):
    invoke(
        "export",
        "--plugin",
        many_answers.__file__,
        "--task",
        "order",
        "--count",
        90,
        "--split",
        "test",
        "--to",
        "o.npz",
    )
    assert {"context", "answers.gap", "scored.previous"} <= set(np.load("o.npz"))
    problems, answers = rb.read_npz("o.npz")
    truth = Order().solve(problems[0])["previous"]
    assert answers["previous"][0][: len(truth)].tolist() == truth.tolist()
    assert rb.task("file:path=o.npz").answer() == rb.task("order", [many_answers.__file__]).answer()
    assert rb.run("file:path=o.npz", "gnn-max", **SMOKE).ok


def test_pyg_data_of_several_sizes_makes_a_batch():
    graphs = rb.pyg_data(Order, 9, preset="smoke")
    batch = Batch.from_data_list(graphs)
    assert batch.context.shape == (9, 1) and len(batch.y_gap) == sum(x.num_nodes**2 for x in graphs)
    assert (~batch.scored_previous).sum() == 9
    assert batch.y_least.tolist() == [int(x.x.argmin()) for x in graphs]


def test_to_pyg_can_be_taken_apart():
    data = Case(rb.Number(), True, 2, context=2).data()
    batch = data.batch(torch.arange(5), data.whole)
    for index, graph in enumerate(batch.to_pyg().to_data_list()):
        assert torch.equal(graph.x, batch.nodes[index, batch.mask[index]])
        assert torch.equal(graph.edge_index.T, batch.edges[index, batch.edge_mask[index]])
        assert torch.equal(batch.to_pyg()[index].context[0], batch.context[index])


def test_answers_along_edges_cost_no_more_than_the_edges():
    kinds = {"to": rb.Pointer("node", along_edges=True), "edge": rb.Mask("edge")}
    case = Case(kinds, True, 1, sizes=(5_000,))
    data = case.data()
    decoder = rb.nn.Decoder(case.shape, 3)
    rows = torch.arange(1)
    batch = data.batch(rows, data.whole)

    class Whole(torch.nn.Module):
        def forward(self, batch):
            outputs = decoder(batch.nodes, batch)
            losses = losses_of(outputs, batch, data.targets(rows, data.whole))
            return kinds["to"].decode(outputs["to"], batch), losses

    assert max(Watcher(Whole(), batch).sizes) < 100 * 5_000


@pytest.mark.page
@pytest.mark.slow
def test_a_curve_and_a_search_take_any_answer(no_workers):
    assert rb.curve(Order, "gnn-max", sizes=[32, 64], **SMOKE).samples_needed
    results = rb.search(Order, "deepsets", trials=1, seeds=1, **SMOKE)
    assert results.ok and results.gaps[0]["split"] == "more-objects"
