"""A deliberately broken task for each fault and warning."""

from dataclasses import dataclass

import numpy as np
import pytest
from helpers import MEDIAN, built_in, cli, cli_json, core, write

import reasoning_bench as rb
from reasoning_bench.checks.run_checks import run_checks
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import Request


def findings_of(task):
    """Check one task, without raising at a fault."""
    (findings,) = run_checks(Planner(Request()), [task], []).plugins.values()
    return findings


def largest(values, rng):
    """Answer with each problem's largest value."""
    return values.max(axis=1)


def as_sets(values):
    """Make problems with one column."""
    return rb.Problems(values[..., None])


def make_task(label=largest, problems=as_sets, kind=None, limit=50, **members):
    """Make a task on values [count, objects] below `limit`. With the defaults it has no fault."""

    @dataclass(frozen=True)
    class Suspect(rb.Task):
        name = "suspect"
        objects: int = 8

        def answer(self):
            return kind or rb.Classes(limit)

        def sample(self, rng, count):
            values = rng.integers(0, limit, (count, self.objects))
            return problems(values), label(values, rng)

    for name, member in members.items():
        setattr(Suspect, name, member)
    return Suspect


def sloppy_subset_sum(values, rng):
    """Look for a zero, but forget the last object."""
    return (values[:, :-1] == 0).any(axis=1)


def first_with_most_tens(values, rng):
    """Pick the value with the highest tens digit, and settle a tie by position."""
    positions = (values // 10).argmax(axis=1)
    return values[np.arange(len(values)), positions]


def solve_first_with_most_tens(self, problem):
    """Do the same for one problem."""
    values = problem.nodes[:, 0]
    return values[(values // 10).argmax()]


def with_the_answer_as_a_column(values):
    """Make problems whose second column is minus the largest value."""
    leak = np.broadcast_to(-values.max(axis=1, keepdims=True), values.shape)
    return rb.Problems(np.stack([values, leak], axis=2))


def with_a_stray_edge(values):
    """Make graphs of 8 nodes with one edge, whose ends go up to 8."""
    return rb.Problems(values[..., None], edges=values[:, None, :2] % 9)


# Each has a part of the message, and a part of the likely cause.
BROKEN_TASKS = {
    "flat nodes": (make_task(problems=rb.Problems), "add an axis", "see the line"),
    "no Problems": (make_task(problems=lambda values: values), "expected a pair", "must return"),
    "short count": (
        make_task(problems=lambda values: as_sets(values[:5])),
        "7 problems were asked for",
        "count is ignored",
    ),
    "answer shape": (make_task(lambda values, rng: values), 'per="node"', "must return"),
    "answer type": (
        make_task(lambda values, rng: values[:, 0].astype(str)),
        "must be numbers",
        "must return",
    ),
    "nan": (
        make_task(problems=lambda values: as_sets(np.where(values == 7, np.nan, values))),
        "finite",
        "division by zero",
    ),
    "infinity": (
        make_task(lambda values, rng: np.where(values[:, 0] == 3, np.inf, 1), kind=rb.Number()),
        "finite",
        "infinity standing for",
    ),
    "class too large": (
        make_task(lambda values, rng: values.max(axis=1) + 1),
        "has the answer 50",
        "classes count from 0",
    ),
    "fractional class": (
        make_task(lambda values, rng: values.mean(axis=1)),
        "whole numbers",
        "classes count from 0",
    ),
    "pointer too large": (make_task(kind=rb.Pointer()), "a Pointer must", "objects count from 0"),
    "missing node": (make_task(problems=with_a_stray_edge), "missing node", "counted from 1"),
    "exception": (
        make_task(lambda values, rng: values[:, 99]),
        "test_task_checks.py, line",
        "see the line",
    ),
    "global randomness": (
        make_task(lambda values, rng: np.random.randint(0, 50, len(values))),
        "same seed gives different",
        "uses np.random",
    ),
    "fixed seed": (
        make_task(
            label=lambda values, rng: np.zeros(len(values)),
            problems=lambda values: as_sets(np.ones((len(values), 2))),
        ),
        "different seeds give the same",
        "ignores rng",
    ),
    "solver": (
        make_task(solve=lambda self, problem: problem.nodes[1:].max()),
        "disagree",
        "has a bug",
    ),
    "tie": (
        make_task(first_with_most_tens, solve=solve_first_with_most_tens),
        "shuffled",
        "settled by position",
    ),
    "hidden order without a solver": (make_task(sloppy_subset_sum), "shuffled", "ordered=True"),
    "noise": (
        make_task(lambda values, rng: rng.integers(0, 3, len(values)), limit=3),
        "different answers",
        "noise",
    ),
    "empty data set": (
        make_task(dataset=lambda self: (as_sets(np.zeros((0, 2))), np.zeros(0))),
        "has 0 distinct problems",
        "method",
    ),
    "aligned": (make_task(aligned="gnn-mx"), "Did you mean 'gnn-max'", "attribute"),
    "recipe": (
        make_task(recipe=lambda self, preset: {"step": 5}),
        "Did you mean 'steps'",
        "method",
    ),
}


@pytest.mark.parametrize("name", BROKEN_TASKS)
def test_task_faults(name):
    suspect, message, cause = BROKEN_TASKS[name]
    finding = findings_of(suspect)[0]
    assert finding.level == "fault"
    assert message in finding.message
    assert cause in finding.cause
    assert finding.example or finding.check == "declaration"


@pytest.mark.parametrize("name", ["nan", "class too large", "missing node"])
def test_a_fault_in_one_problem_shows_that_problem(name):
    suspect, _message, _cause = BROKEN_TASKS[name]
    assert "nodes: [[" in findings_of(suspect)[0].example


def test_the_example_is_shrunk():
    suspect, _message, _cause = BROKEN_TASKS["solver"]
    assert findings_of(suspect)[0].example.startswith("with objects=2\n")


def test_the_unbroken_task_passes():
    assert findings_of(make_task()) == []


def test_a_task_may_declare_that_order_matters():
    ordered = make_task(
        lambda values, rng: values.argmax(axis=1), hints=lambda self: rb.Hints(ordered=True)
    )
    assert findings_of(ordered) == []


@pytest.mark.parametrize(
    ("suspect", "check"),
    [
        (make_task(lambda values, rng: values.max(axis=1) < 20), "constant"),
        (make_task(lambda values, rng: values.sum(axis=1) % 6, limit=6), "few"),
        (make_task(problems=with_the_answer_as_a_column), "leak"),
    ],
)
def test_task_warnings(suspect, check):
    (finding,) = findings_of(suspect)
    assert (finding.level, finding.check) == ("warning", check)


@pytest.mark.slow
@pytest.mark.parametrize("is_core", [True, pytest.param(False, marks=pytest.mark.long)])
def test_every_built_in_task_passes(is_core):
    """The architectures are checked in tests/architectures. CI pins the data of every task."""
    names = [name for name in built_in("tasks") if (name in core("tasks")) == is_core]
    report = cli_json("check", *(f"--task={name}" for name in names))
    assert len(report["checked"]) == len(names)
    for finding in report["findings"]:
        assert (finding["level"], finding["check"]) == ("note", "data")


def test_a_fault_fails_the_command_and_the_function():
    write("median.py", MEDIAN.replace("len(problem.nodes) // 2", "0"))
    assert "sample() and solve() disagree" in cli("check", "--plugin", "median.py", status=1).stdout
    with pytest.raises(AssertionError, match="disagree"):
        rb.check(files="median.py")
