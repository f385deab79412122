"""The built-in traces, and the task that takes dm-clrs's."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
from traced import Walk

import reasoning_bench as rb
from reasoning_bench.data.traces import traces_of

# For each task, the variable that ends as its answer.
ANSWERS = {
    "clrs-bfs": "parent",
    "clrs-dfs": "parent",
    "clrs-bellman-ford": "predecessor",
    "clrs-dag-paths": "predecessor",
    "clrs-prim": "parent",
    "clrs-floyd-warshall": "predecessor",
    "clrs-minimum": "smallest",
    "clrs-binary-search": "low",
    "clrs-sorting": "predecessor",
    "shortest-path": "distance",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_trace_ends_in_the_answer_and_changes_at_every_step(name):
    task = rb.task(name)
    problems, answers = task.sample(np.random.default_rng(0), 32)
    traces = traces_of(task, problems)
    for index, steps in enumerate(traces.steps):
        last = traces.states(index)[-1][ANSWERS[name]]
        np.testing.assert_array_equal(last.filled(0), answers[index])
        states = [
            np.concatenate([x[index, step].ravel() for x in traces.values.values()])
            for step in range(steps)
        ]
        assert np.diff(states, axis=0).any(axis=1).all()


@pytest.mark.parametrize("name", ["clrs-bellman-ford", "shortest-path"])
def test_a_pass_of_bellman_ford_adds_one_edge_to_the_paths(name):
    edges = np.array([[0, 1], [0, 2], [1, 2], [2, 3]])
    problem = rb.Problem(np.array([[1], [0], [0], [0]]), edges, np.array([[1], [5], [1], [1]]))
    distances = [list(state["distance"]) for state in rb.task(name).trace(problem)]
    assert distances == [[0, 1, 5, np.inf], [0, 1, 2, 6], [0, 1, 2, 3]]


def test_without_dm_clrs_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "clrs", None)
    with pytest.raises(rb.InputError, match=r'pip install "\.\[clrs\]"'):
        rb.dataset("dm-clrs:algorithm=heapsort")


def test_a_users_task_of_that_name_wins():
    @dataclass(frozen=True)
    class Own(Walk):
        name = "dm-clrs"

    assert isinstance(rb.task("dm-clrs", plugins=[Own]), Own)
