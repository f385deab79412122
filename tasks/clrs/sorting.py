"""Sorting: insertion sort, bubble sort, heapsort and quicksort."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, after_the_start, last
from ._arrays import Ints, column, predecessors_in
from ._base import published
from ._values import Keyed


@dataclass(frozen=True)
class Sorting(Keyed):
    """Each key points to the next smaller one, and the smallest to itself."""

    name = "clrs-sorting"
    published = published(triplet_gmpnn=60.4, g_forgetnet=78.1, general_block=100.0)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        """Ask for each key's predecessor."""
        return rb.Pointer(per="node")

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Sort the keys with NumPy.

        Example:
            >>> problem = rb.Problem(np.array([[0.5], [0.9], [0.1]]))
            >>> rb.task("clrs-sorting").algorithm(problem).tolist()
            [2, 0, 2]
        """
        order = column(problem, 0).argsort()
        return predecessors_in(order)

    def solve(self, problem: rb.Problem) -> Ints:
        """Sort by insertion: move each key to the left, past all that are larger."""
        return np.asarray(last(_insert(problem))["predecessor"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the key that has just been inserted, and the order of all the keys."""
        return {"key": rb.Pointer(), "predecessor": rb.Pointer(per="node")}

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each key after the first."""
        return after_the_start(_insert(problem))


def _insert(problem: rb.Problem) -> Iterator[State]:
    """Yield the state after each key has found its place among those before it."""
    keys = column(problem, 0).tolist()
    order = list(range(len(keys)))
    for index, key in enumerate(keys):
        place = index
        while place > 0 and keys[order[place - 1]] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = index
        yield {"key": index, "predecessor": predecessors_in(order)}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [Sorting]
