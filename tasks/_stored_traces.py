"""The traces that a file holds, found again by their problems."""

import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

import reasoning_bench as rb

from ._arrays import Numbers
from ._steps import State, step_by_step

Trace = Mapping[str, Numbers]  # each variable's [steps, ...]


class StoredTraces:
    """Stands in for an algorithm, on the problems of one file."""

    def __init__(self, path: str) -> None:
        file = rb.read_data(path, traces=True)
        self.path = path
        self.kinds = file.trace_kinds
        self.by_problem: dict[bytes, Trace] = {}
        for index, trace in enumerate(file.traces):
            first_copy = self.by_problem.setdefault(_key(file.problems[index]), trace)
            if first_copy is not trace and not _are_equal(first_copy, trace):
                raise rb.InputError(
                    f"{path}: problem {index} repeats an earlier one, but has another trace"
                )

    def of(self, problem: rb.Problem) -> Iterator[State]:
        """Give a problem's states."""
        trace = self.by_problem.get(_key(problem))
        if trace is None:
            raise rb.InputError(f"{self.path} has no trace of this problem")
        return step_by_step(trace)


def _key(problem: rb.Problem) -> bytes:
    """Hash a problem's values, whatever their types."""
    key = hashlib.sha256()
    for array in vars(problem).values():
        if array is not None:
            key.update(str(array.shape).encode() + array.astype(np.float64).tobytes())
    return key.digest()


def _are_equal(first: Trace, second: Trace) -> bool:
    return all(first[name].tolist() == second[name].tolist() for name in first)
