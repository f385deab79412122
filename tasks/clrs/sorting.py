"""Sorting: insertion sort, bubble sort, heapsort and quicksort."""

import math
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published


@dataclass(frozen=True)
class Sorting(Sized):
    """Each key points to the next smaller one, and the smallest to itself."""

    name = "clrs-sorting"
    published = published(60.4, 78.1, 100.0)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node")

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(rng.random((self.size(rng), 1)))

    def algorithm(self, problem: rb.Problem) -> Array:
        order = problem.nodes[:, 0].argsort()
        previous = np.empty(len(order), int)
        previous[order] = [order[0], *order[:-1]]
        return previous

    def solve(self, problem: rb.Problem) -> Array:
        (keys,) = columns_of(problem)
        below = np.where(keys < keys[:, None], keys, -math.inf)  # [key, candidate]
        return np.asarray(np.where(keys == keys.min(), keys.argmin(), below.argmax(axis=1)))


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Sorting]
