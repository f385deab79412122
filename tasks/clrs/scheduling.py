"""Task scheduling."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published


@dataclass(frozen=True)
class Scheduling(Sized):
    """By falling weight, a job is taken if fewer have been taken than its deadline."""

    name = "clrs-scheduling"
    published = published(87.2, 84.5, 89.0)
    columns = (rb.Column("deadline", "raw"), "weight")
    for_triples: ClassVar = {"indices": True, "values": False}
    full_steps = 8_000

    def answer(self) -> rb.Mask:
        return rb.Mask(per="node")

    def draw(self, rng: Rng) -> rb.Problem:
        size = self.size(rng)
        return rb.Problem(np.stack([rng.integers(1, size + 1, size), rng.random(size)], axis=1))

    def algorithm(self, problem: rb.Problem) -> Array:
        deadlines, weights = columns_of(problem)
        taken, count = np.zeros(len(weights), bool), 0
        for job in weights.argsort()[::-1]:
            if count < deadlines[job]:
                taken[job], count = True, count + 1
        return taken

    def solve(self, problem: rb.Problem) -> Array:
        deadlines, weights = columns_of(problem)
        taken: list[float] = []  # each is the heaviest job that is still in time
        while len(
            left := weights[(deadlines > len(taken)) & (weights < min(taken, default=math.inf))]
        ):
            taken.append(left.max())
        return np.isin(weights, taken)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Scheduling]
