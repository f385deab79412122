"""Traces in files, and in a user's own loop."""

import json

import numpy as np
import pytest
import torch
from helpers import invoke, write
from traced import Walk

import reasoning_bench as rb
from reasoning_bench.data import trace_files

TRACES = ["--preset", "smoke", "--set", "traces=decoded"]
KINDS = {"low": {"kind": "number", "per": "node"}}
LINE = {"nodes": [3, 1], "answers": 1, "trace_kinds": KINDS, "trace": [{"low": [3, None]}]}


def as_lists(states):
    lists = []
    for state in states:
        floats = {name: np.ma.array(values, float, copy=True) for name, values in state.items()}
        lists.append({name: x.filled(np.inf).tolist() for name, x in floats.items()})
    return lists


@pytest.mark.parametrize("path", ["out.npz", "out.jsonl"])
@pytest.mark.parametrize("name", ["clrs-prim", "clrs-floyd-warshall"])
def test_an_exported_file_has_the_tasks_own_traces(name, path):
    invoke("export", "--task", name, "--to", path, "--count", "20", *TRACES)
    task = rb.task(name)
    file = rb.task(f"file:path={path}")
    assert file.trace_kinds() == task.trace_kinds()
    problems, _ = file.dataset()
    for problem in problems:
        assert as_lists(file.trace(problem)) == as_lists(task.trace(problem))


@pytest.mark.parametrize("path", ["out.npz", "out.jsonl"])
def test_a_file_trains_on_its_traces_and_has_them_only_if_asked(path, no_workers):
    options = {"preset": "smoke", "recipe": {"traces": "fed", "steps": 2}, "reference": "none"}
    invoke("export", "--task", "clrs-minimum", "--to", path, "--preset", "smoke")
    with pytest.raises(rb.InputError, match="exported with --set traces"):
        rb.run(f"file:path={path}", "gnn-recurrent", **options)

    invoke("export", "--task", "clrs-minimum", "--to", path, *TRACES)
    assert not rb.read_data(path).traces
    (cell,) = rb.run(f"file:path={path}", "gnn-recurrent", **options).cells
    assert cell["metrics"]["test"]["traces"].keys() == {"key", "smallest"}


def test_traces_too_large_for_an_npz_are_refused_before_they_are_made(monkeypatch):
    monkeypatch.setattr(trace_files, "MOST_BYTES", 1_000)
    with pytest.raises(rb.InputError, match=r"--count, or write a \.jsonl"):
        trace_files.as_arrays(Walk(), rb.dataset(Walk).problems)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trace": None}, "line 1 has 'trace'"),
        ({"trace": [[3, 1]]}, "line 2: trace must be a list of states"),
        ({"trace": [{"lo": [3, 1]}]}, r"line 2: the names at step 1 .*\['lo'\]"),
        ({"trace": [{"low": [3]}]}, r"line 2: .* shape \[1\] at each step"),
        ({"trace": [{"low": ["a", "b"]}]}, "line 2: .* must be numbers"),
        ({"trace": [{"low": [3, 2]}]}, "problem 1 repeats an earlier one"),
    ],
)
def test_a_faulty_line_is_named(change, message):
    write("data.jsonl", json.dumps(LINE) + "\n" + json.dumps(LINE | change))
    with pytest.raises(rb.InputError, match=message):
        rb.task("file:path=data.jsonl").trace_kinds()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trace_kinds": None}, "needs trace_kinds"),
        ({"trace.low": np.zeros((2, 4, 2))}, r"shape \[2, 4, 3\]"),
        ({"trace.high": np.zeros((2, 4, 3))}, "but trace_kinds has"),
        ({"trace_steps": [1, 5]}, "from 0 to 4"),
    ],
)
def test_a_faulty_array_is_named(change, message):
    arrays = {"nodes": np.ones((2, 3, 1)), "answers": [1, 2], "trace_kinds": json.dumps(KINDS)}
    arrays |= {"trace.low": np.zeros((2, 4, 3)), **change}
    np.savez("data.npz", **{name: x for name, x in arrays.items() if x is not None})
    with pytest.raises(rb.InputError, match=message):
        rb.read_data("data.npz", traces=True)


def test_a_data_loader_gets_padded_traces_if_it_asks():
    assert rb.dataset(Walk)[0][1].keys() == {"answers"}
    data = rb.dataset(Walk, "test", recipe={"traces": "decoded"})
    _, targets = next(iter(torch.utils.data.DataLoader(data, 32)))
    assert data.trace_kinds == Walk().trace_kinds()
    assert targets["trace.seen"].shape == (32, 5, 6)
    for index, problem in enumerate(data.problems):
        seen = [state["seen"].tolist() for state in Walk().trace(problem)]
        steps = targets["trace_steps"][index]
        assert targets["trace.seen"][index, :steps].tolist() == seen
        assert targets["trace_scored.hops"][index].sum() == np.sum(seen)


def test_a_data_loader_gets_the_traces_of_a_second_file():
    invoke("export", "--task", "clrs-prim", "--to", "a.npz", *TRACES)
    invoke("export", "--task", "clrs-prim", "--to", "b.npz", "--split", "test", *TRACES)
    options = {"tests": ["file:path=b.npz"], "recipe": {"traces": "decoded"}}
    _, targets = rb.dataset("file:path=a.npz", "file:path=b.npz", **options)[0]
    assert targets["trace.in_tree"].sum(1).max() == targets["trace_steps"]
