"""What `check` finds in a trace."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from traced import Walk

import reasoning_bench as rb
from reasoning_bench.checks import task_traces

RIGHT = {"at": 0, "seen": [0, 1]}


def never_yields():
    while True:
        pass


def with_trace(states):
    @dataclass(frozen=True)
    class Faulty(Walk):
        objects: int = 2

        def trace_kinds(self):
            return {"at": rb.Pointer(), "seen": rb.Mask(per="node")}

        def trace(self, problem):
            return states()

    return Faulty


def test_a_sound_trace_passes():
    assert rb.check(Walk).ok


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (lambda: [RIGHT, RIGHT | {"seen": [0]}], r"step 2, 'seen' has the shape \[1\].* \[2\]"),
        (lambda: [{"at": 0}], r"step 1 yields \['at'\]"),
        (lambda: [RIGHT, RIGHT | {"at": 6}], "step 2, 'at' has the answer 6.0, but a Pointer"),
        (lambda: [RIGHT | {"at": None}], "step 1, 'at' holds NaN or None"),
        (lambda: [RIGHT | {"at": "first"}], "'at' must be numbers"),
        (lambda: RIGHT, "must yield a state"),
        (lambda: itertools.repeat(RIGHT), "does not end: it has over 10,000 steps"),
        (lambda: [RIGHT | {"at": np.random.randint(2)} for _ in range(30)], "two traces"),
    ],
)
def test_a_faulty_trace_is_found(states, message):
    with pytest.raises(AssertionError, match=message.replace(" ", r"\s+")):
        rb.check(with_trace(states))


def test_a_loop_that_never_yields_is_interrupted(monkeypatch):
    monkeypatch.setattr(task_traces, "PATIENCE", 0.2)
    with pytest.raises(AssertionError, match="does not end"):
        rb.check(with_trace(never_yields))
