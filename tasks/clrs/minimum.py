"""The minimum."""

from collections.abc import Iterator
from dataclasses import dataclass

import reasoning_bench as rb

from .._steps import State, after_the_start, last
from ._arrays import column
from ._base import published
from ._values import Keyed


@dataclass(frozen=True)
class Minimum(Keyed):
    """A pointer to the smallest key."""

    name = "clrs-minimum"
    published = published(triplet_gmpnn=97.8, g_forgetnet=99.3, general_block=100.0)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        """Ask for one of the keys."""
        return rb.Pointer()

    def algorithm(self, problem: rb.Problem) -> int:
        """Find the smallest key with NumPy."""
        return int(column(problem, 0).argmin())

    def solve(self, problem: rb.Problem) -> int:
        """Go through the keys, and remember the smallest so far."""
        return int(last(_scan(problem))["smallest"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the key that is looked at, and the smallest so far."""
        return {"key": rb.Pointer(), "smallest": rb.Pointer()}

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each key after the first."""
        return after_the_start(_scan(problem))


def _scan(problem: rb.Problem) -> Iterator[State]:
    """Yield the state after each key."""
    keys = column(problem, 0)
    smallest = 0
    for index, key in enumerate(keys):
        if key < keys[smallest]:
            smallest = index
        yield {"key": index, "smallest": smallest}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [Minimum]
