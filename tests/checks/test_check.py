"""A deliberately broken plugin for each fault and warning."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from helpers import MEDIAN, built_in, cli, cli_json, write
from torch import nn

import reasoning_bench as rb
from reasoning_bench.checks.run_checks import run_checks
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import Request


def found(tasks=(), architectures=()):
    (findings,) = run_checks(Planner(Request()), tasks, architectures).plugins.values()
    return findings


def task(
    label=lambda x, rng: x.max(axis=1),
    problems=lambda x: rb.Problems(x[..., None]),
    kind=None,
    values=50,
    **members,
):
    @dataclass(frozen=True)
    class Suspect(rb.Task):
        name = "suspect"
        objects: int = 8

        def answer(self):
            return kind or rb.Classes(values)

        def sample(self, rng, count):
            x = rng.integers(0, values, (count, self.objects))
            return problems(x), label(x, rng)

    for name, member in members.items():
        setattr(Suspect, name, member)
    return Suspect


def sloppy_subset_sum(x, rng):
    """Forgets the subset that holds only the last object."""
    return (x[:, :-1] == 0).any(axis=1)


BROKEN_TASKS = {
    "flat nodes": (task(problems=rb.Problems), "add an axis"),
    "no Problems": (task(problems=lambda x: x), "expected a pair"),
    "short count": (
        task(problems=lambda x: rb.Problems(x[:5, :, None])),
        "7 problems were asked for",
    ),
    "answer shape": (task(lambda x, rng: x), 'per="node"'),
    "answer type": (task(lambda x, rng: x[:, 0].astype(str)), "must be numbers"),
    "nan": (task(problems=lambda x: rb.Problems(np.where(x == 7, np.nan, x)[..., None])), "finite"),
    "infinity": (
        task(lambda x, rng: np.where(x[:, 0] == 3, np.inf, 1), kind=rb.Number()),
        "finite",
    ),
    "class too large": (task(lambda x, rng: x.max(axis=1) + 1), "has the answer 50"),
    "fractional class": (task(lambda x, rng: x.mean(axis=1)), "whole numbers"),
    "missing node": (
        task(problems=lambda x: rb.Problems(x[..., None], edges=x[:, None, :2] % 9)),
        "missing node",
    ),
    "exception": (task(lambda x, rng: x[:, 99]), "test_check.py, line"),
    "global randomness": (
        task(lambda x, rng: np.random.randint(0, 50, len(x))),
        "same seed gives different",
    ),
    "fixed seed": (
        task(lambda x, rng: np.zeros(len(x)), lambda x: rb.Problems(np.ones((len(x), 2, 1)))),
        "different seeds give the same",
    ),
    "solver": (task(solve=lambda self, p: p.nodes[1:].max()), "disagree"),
    "tie": (
        task(
            lambda x, rng: x[np.arange(len(x)), (x // 10).argmax(axis=1)],
            solve=lambda self, p: p.nodes[(p.nodes[:, 0] // 10).argmax(), 0],
        ),
        "shuffled",
    ),
    "hidden order without a solver": (task(sloppy_subset_sum), "shuffled"),
    "noise": (task(lambda x, rng: rng.integers(0, 3, len(x)), values=3), "different answers"),
    "aligned": (task(aligned="gnn-mx"), "Did you mean 'gnn-max'"),
    "recipe": (task(recipe=lambda self, preset: {"step": 5}), "Did you mean 'steps'"),
}


@pytest.mark.parametrize("name", BROKEN_TASKS)
def test_task_faults(name):
    suspect, message = BROKEN_TASKS[name]
    finding = found([suspect])[0]
    assert finding.level == "fault" and message in finding.message and finding.cause
    assert finding.example or finding.check == "declaration"


def test_the_example_is_shrunk():
    assert found([BROKEN_TASKS["solver"][0]])[0].example.startswith("with objects=2\n")


def test_a_task_may_declare_that_order_matters():
    ordered = task(lambda x, rng: x.argmax(axis=1), hints=lambda self: rb.Hints(ordered=True))
    assert found([ordered]) == []


@pytest.mark.parametrize(
    ("suspect", "check"),
    [
        (task(lambda x, rng: x.max(axis=1) < 20), "constant"),
        (task(lambda x, rng: x.sum(axis=1) % 6, values=6), "few"),
        (
            task(
                problems=lambda x: rb.Problems(
                    np.stack([x, 0 * x - x.max(axis=1)[:, None]], axis=2)
                )
            ),
            "leak",
        ),
    ],
)
def test_task_warnings(suspect, check):
    assert [(one.level, one.check) for one in found([suspect])] == [("warning", check)]


def architecture(
    middle=lambda self, h, batch: h,
    pooled=lambda h, batch: rb.nn.pool(h, batch.mask, "max"),
    per_node=True,
    spare=False,
):
    class Network(nn.Module):
        def __init__(self, shape):
            super().__init__()
            self.first, self.last = nn.Linear(shape.features, 8), nn.Linear(8, shape.outputs)
            self.per_node, self.loose = shape.per_node and per_node, torch.ones(8)
            self.spare = nn.Linear(1, 1) if spare else None

        def forward(self, batch):
            h = middle(self, self.first(batch.nodes), batch)
            return self.last(h if self.per_node else pooled(h, batch))

    class Suspect(rb.Architecture):
        name = "suspect"

        def build(self, shape):
            return Network(shape)

    return Suspect


BROKEN_ARCHITECTURES = {
    "ignores per_node": (architecture(per_node=False), "shape"),
    "detached": (architecture(lambda self, h, batch: h.detach()), "gradients"),
    "unused layer": (architecture(spare=True), "gradients"),
    "sqrt at zero": (architecture(lambda self, h, batch: (h * 0).sqrt()), "gradients"),
    "bare dropout": (architecture(lambda self, h, batch: nn.functional.dropout(h)), "randomness"),
    "ignores the mask": (architecture(pooled=lambda h, batch: h.mean(1)), "padding"),
    "mixes problems": (architecture(lambda self, h, batch: h + h.mean(0)), "batch"),
    "reads positions": (architecture(lambda self, h, batch: h + h[:, :1]), "order"),
    "no device": (architecture(lambda self, h, batch: h + torch.ones(8)), "devices"),
    "no buffer": (architecture(lambda self, h, batch: h * self.loose), "devices"),
    "no device, after a host read": (
        architecture(lambda self, h, batch: h * bool(batch.mask.any()) + torch.ones(8)),
        "devices",
    ),
    "raises": (architecture(lambda self, h, batch: h @ h), "crash"),
}


@pytest.mark.parametrize("name", BROKEN_ARCHITECTURES)
def test_architecture_faults(name):
    suspect, check = BROKEN_ARCHITECTURES[name]
    assert check in [one.check for one in found(architectures=[suspect]) if one.level == "fault"]


def test_the_unbroken_suspects_pass_and_a_host_read_is_only_a_note():
    assert found([task()]) == found(architectures=[architecture()]) == []
    reader = architecture(lambda self, h, batch: h * bool(batch.mask.any()) / torch.tensor(3.0))
    assert [(one.level, one.check) for one in found(architectures=[reader])] == [
        ("note", "capture")
    ]


@pytest.mark.slow
def test_every_built_in_task_passes():
    """The architectures are checked in tests/architectures."""
    report = cli_json("check", *(f"--task={name}" for name in built_in("tasks")))
    assert len(report["checked"]) == len(built_in("tasks"))
    assert {(one["level"], one["check"]) for one in report["findings"]} <= {("note", "data")}


def test_a_fault_fails_the_command_and_the_function():
    write("median.py", MEDIAN.replace("len(problem.nodes) // 2", "0"))
    assert "sample() and solve() disagree" in cli("check", "--plugin", "median.py", status=1).stdout
    with pytest.raises(AssertionError, match="disagree"):
        rb.check(files="median.py")
