"""Quickselect."""

from dataclasses import dataclass
from typing import ClassVar

import reasoning_bench as rb

from ._base import Rng, Sized, columns_of, published


@dataclass(frozen=True)
class Quickselect(Sized):
    """A pointer to the median: the key of rank n // 2, counting from 0."""

    name = "clrs-quickselect"
    published = published(0.5, 6.3, 99.8)
    for_triples: ClassVar = {"values": False}
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer()

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(rng.random((self.size(rng), 1)))

    def algorithm(self, problem: rb.Problem) -> int:
        (keys,) = columns_of(problem)
        return int(keys.argpartition(len(keys) // 2)[len(keys) // 2])

    def solve(self, problem: rb.Problem) -> int:
        (keys,) = columns_of(problem)
        return next(i for i, key in enumerate(keys) if (keys < key).sum() == len(keys) // 2)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Quickselect]
