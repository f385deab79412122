"""Binary search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, after_the_start, last
from ._arrays import column
from ._base import Rng, published
from ._values import Keyed


@dataclass(frozen=True)
class BinarySearch(Keyed):
    """Among sorted keys, a pointer to the first that is not below the target, or else the last.

    Args:
        close: Whether the keys and the target come in bunches of three, so that the target is
            0.00002 to 0.00004 from a key.
    """

    name = "clrs-binary-search"
    published = published(triplet_gmpnn=77.6, g_forgetnet=86.0, general_block=98.9)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        """Ask for one of the keys."""
        return rb.Pointer()

    def propose(self, rng: Rng) -> rb.Problem:
        """Draw sorted keys and a target, all uniformly from 0 to 1."""
        values = self.keys(rng, self.size(rng) + 1)
        keys = np.sort(values[:-1])
        target = values[-1:]
        return rb.Problem(keys[:, None], context=target)

    def algorithm(self, problem: rb.Problem) -> int:
        """Halve the range that holds the answer until one key is left.

        Example:
            >>> keys = np.array([[0.1], [0.3], [0.6], [0.8]])
            >>> rb.task("clrs-binary-search").algorithm(rb.Problem(keys, context=np.array([0.5])))
            2
        """
        return int(last(_halve(problem))["low"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the ends and the middle of the range."""
        return {"low": rb.Pointer(), "middle": rb.Pointer(), "high": rb.Pointer()}

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each halving."""
        return after_the_start(_halve(problem))

    def solve(self, problem: rb.Problem) -> int:
        """Count the keys below the target."""
        keys = column(problem, 0)
        keys_below = int((keys < _target_of(problem)).sum())
        return min(keys_below, len(keys) - 1)

    def hints(self) -> rb.Hints:
        """Leave the keys and the target unscaled, so that they can be compared as they are."""
        key = rb.Column("key", "raw")
        target = rb.Column("target", "raw")
        return rb.Hints([key], ordered=True, context_columns=[target])


def _halve(problem: rb.Problem) -> Iterator[State]:
    """Yield the range at the start, and after each halving."""
    keys = column(problem, 0)
    target = _target_of(problem)
    low = 0
    high = len(keys) - 1
    while True:
        middle = (low + high) // 2
        yield {"low": low, "middle": middle, "high": high}
        if low == high:
            return
        if keys[middle] < target:
            low = middle + 1
        else:
            high = middle


def _target_of(problem: rb.Problem) -> float:
    assert problem.context is not None
    return float(problem.context[0])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [BinarySearch]
