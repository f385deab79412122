"""The optimal binary search tree."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published
from ._intervals import best_splits


@dataclass(frozen=True)
class OptimalBST(Sized):
    """For i < j, the best root of a search tree over the keys i to j - 1.

    A search asks for key i with chance p[i], and for the gap before it with chance q[i]. A size of
    n has n + 1 rows, the last with p = 0. All other pairs point to 0.
    """

    name = "clrs-optimal-bst"
    published = published(73.8, 83.6, 82.7)
    columns = (rb.Column("p", "scaled"), rb.Column("q", "scaled"))
    for_triples: ClassVar = {"ranges": True}

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="pair")

    def draw(self, rng: Rng) -> rb.Problem:
        chances = rng.random((self.size(rng) + 1, 2))
        chances[-1, 0] = 0
        return rb.Problem(chances / chances.sum())

    def algorithm(self, problem: rb.Problem) -> Array:
        p, q = columns_of(problem)
        before = np.cumsum(p + q) - p - q
        return best_splits(q, lambda i, k, j: before[j] - before[i] + q[j])

    def solve(self, problem: rb.Problem) -> Array:
        p, q = columns_of(problem)

        @cache
        def best(i: int, j: int) -> tuple[float, int]:
            costs = ((best(i, root)[0] + best(root + 1, j)[0], root) for root in range(i, j))
            below, root = min(costs, default=(0.0, 0))
            return below + p[i:j].sum() + q[i : j + 1].sum(), root

        return np.array([[best(i, j)[1] for j in range(len(p))] for i in range(len(p))])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [OptimalBST]
