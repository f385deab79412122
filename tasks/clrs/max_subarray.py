"""The maximum subarray, by Kadane's algorithm."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import ClassVar

import reasoning_bench as rb

from ._base import Rng, Sized, columns_of, published


@dataclass(frozen=True)
class MaxSubarray(Sized):
    """Pointers to the first and the last key of the non-empty run with the greatest sum."""

    name = "clrs-max-subarray"
    published = published(76.4, 79.0, 87.9)
    columns = (rb.Column("key", "scaled"),)
    for_triples: ClassVar = {"ranges": True}

    def answer(self) -> dict[str, rb.Pointer]:
        return {"start": rb.Pointer(), "end": rb.Pointer()}

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(rng.uniform(-1, 1, (self.size(rng), 1)))

    def algorithm(self, problem: rb.Problem) -> dict[str, int]:
        best, total, start, answer = -math.inf, -math.inf, 0, {}
        for end, key in enumerate(problem.nodes[:, 0].tolist()):
            start, total = (start, total + key) if total >= 0 else (end, key)
            if total > best:
                best, answer = total, {"start": start, "end": end}
        return answer

    def solve(self, problem: rb.Problem) -> dict[str, int]:
        (keys,) = columns_of(problem)
        runs = combinations_with_replacement(range(len(keys)), 2)
        start, end = max(runs, key=lambda run: keys[run[0] : run[1] + 1].sum())
        return {"start": start, "end": end}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [MaxSubarray]
