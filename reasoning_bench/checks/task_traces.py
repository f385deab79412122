"""Checking a task's trace: that it fits its kinds, that it ends, and that it repeats."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from reasoning_bench.checks.evidence import example
from reasoning_bench.checks.findings import Finding, fault
from reasoning_bench.checks.task_problems import (
    MOST_SOLVED,
    SOLVING_SECONDS,
    draw_some,
    smallest_first,
)
from reasoning_bench.contracts.problems import Problems, padded_to
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.trace_files import by_array_name
from reasoning_bench.data.traces import trace_kinds_of, traces_of
from reasoning_bench.errors import InputError
from reasoning_bench.plugins.configured import is_built_in

PATIENCE = 20.0  # seconds, for one problem's trace


def find_faulty_trace(task: Task) -> Finding | None:
    """Make the traces of problems, smallest first, until the time is up."""
    if _inherits_its_trace(task) or not trace_kinds_of(task):
        return None
    problems = draw_some(task).problems
    deadline = time.monotonic() + SOLVING_SECONDS
    for index in smallest_first(problems, np.arange(min(len(problems), MOST_SOLVED))):
        finding = _find_in(task, padded_to(problems[[index]]))
        if finding is not None or time.monotonic() > deadline:
            return finding
    return None


def _inherits_its_trace(task: Task) -> bool:
    """Tell whether a user's task leaves its kinds to a built-in, whose trace need not suit it."""
    module = getattr(task.trace_kinds, "__module__", "")
    return module.startswith("reasoning_bench.") and not is_built_in(task)


def _find_in(task: Task, one: Problems) -> Finding | None:
    try:
        with _time_limit():
            first = by_array_name(traces_of(task, one))
    except InputError as error:
        cause = "trace() must yield every variable of trace_kinds() without padding, and then stop"
        return fault("trace", str(error), cause, example(one[0]))

    second = by_array_name(traces_of(task, one))
    if all(np.array_equal(first[name], second[name]) for name in first):
        return None
    cause = "it draws random numbers, which belong among the inputs, or it keeps state"
    return fault("trace", "trace() gives two traces of one problem", cause, example(one[0]))


@contextmanager
def _time_limit() -> Iterator[None]:
    """Interrupt Python code that goes on for too long, as a loop that never yields does."""
    deadline = time.monotonic() + PATIENCE

    def before_each_line(frame: FrameType, event: str, argument: object) -> Any:
        if time.monotonic() > deadline:
            raise InputError(f"it does not end within {PATIENCE:g} seconds")
        return before_each_line

    debugger = sys.gettrace()
    sys.settrace(before_each_line)
    try:
        yield
    finally:
        sys.settrace(debugger)
