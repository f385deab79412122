"""Binary search."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Rng, Sized, columns_of, published


@dataclass(frozen=True)
class BinarySearch(Sized):
    """Among sorted keys, a pointer to the first that is not below the target, or else the last."""

    name = "clrs-binary-search"
    published = published(77.6, 86.0, 98.9)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer()

    def draw(self, rng: Rng) -> rb.Problem:
        keys = np.sort(rng.random(self.size(rng)))
        return rb.Problem(keys[:, None], context=rng.random(1))

    def algorithm(self, problem: rb.Problem) -> int:
        (keys,) = columns_of(problem)
        low, high = 0, len(keys) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if keys[middle] < problem.context else (low, middle)
        return low

    def solve(self, problem: rb.Problem) -> int:
        (keys,) = columns_of(problem)
        return min(int((keys < problem.context).sum()), len(keys) - 1)

    def hints(self) -> rb.Hints:
        # Neither is scaled, so that a key and the target can be compared as they are.
        key, target = rb.Column("key", "raw"), rb.Column("target", "raw")
        return rb.Hints([key], ordered=True, context_columns=[target])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [BinarySearch]
