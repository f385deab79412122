"""Activity selection."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published


@dataclass(frozen=True)
class Activities(Sized):
    """The activities that are chosen greedily, by earliest finish, so that none overlap."""

    name = "clrs-activities"
    published = published(95.2, 99.0, 99.4)
    columns = (rb.Column("start", "raw"), rb.Column("finish", "raw"))
    for_triples: ClassVar = {"per_object": 0.5}
    full_steps = 8_000

    def answer(self) -> rb.Mask:
        return rb.Mask(per="node")

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(np.sort(rng.random((self.size(rng), 2))))

    def algorithm(self, problem: rb.Problem) -> Array:
        starts, finishes = columns_of(problem)
        chosen, free_from = np.zeros(len(starts), bool), -math.inf
        for activity in finishes.argsort():
            if starts[activity] >= free_from:
                chosen[activity], free_from = True, finishes[activity]
        return chosen

    def solve(self, problem: rb.Problem) -> Array:
        starts, finishes = columns_of(problem)
        ends = [-math.inf]
        while len(later := finishes[(starts >= ends[-1]) & (finishes > ends[-1])]):
            ends.append(later.min())
        return np.isin(finishes, ends)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Activities]
