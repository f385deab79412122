"""Matrix-chain multiplication."""

from dataclasses import dataclass
from functools import cache

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published
from ._intervals import best_splits


@dataclass(frozen=True)
class MatrixChain(Sized):
    """For 1 <= i < j, the matrix after which it is cheapest to split the product of i to j.

    Matrix i has the dimensions at i - 1 and at i. All other pairs point to 0.
    """

    name = "clrs-matrix-chain"
    published = published(91.7, 91.1, 99.8)
    columns = (rb.Column("dimension", "scaled"),)

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="pair")

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(rng.random((self.size(rng), 1)))

    def algorithm(self, problem: rb.Problem) -> Array:
        (p,) = columns_of(problem)
        splits = np.zeros((len(p), len(p)), int)
        from_zero = best_splits(np.zeros(len(p) - 1), lambda i, k, j: p[i] * p[k + 1] * p[j + 1])
        splits[1:, 1:] = np.triu(from_zero + 1, 1)
        return splits

    def solve(self, problem: rb.Problem) -> Array:
        (p,) = columns_of(problem)

        @cache
        def best(i: int, j: int) -> tuple[float, int]:
            costs = (
                (best(i, k)[0] + best(k + 1, j)[0] + p[i - 1] * p[k] * p[j], k) for k in range(i, j)
            )
            return min(costs, default=(0.0, 0))

        return np.array([[best(i, j)[1] if i else 0 for j in range(len(p))] for i in range(len(p))])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [MatrixChain]
