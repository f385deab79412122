"""Segment intersection."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Clrs, Rng, published
from ._plane import turn


@dataclass(frozen=True)
class Segments(Clrs):
    """Whether the segment between the first two of four points meets that between the last two.

    Half of them do. There are always four points, so `more-objects` is one more test set.
    """

    name = "clrs-segments"
    published = published(97.6, 99.1, 99.3)
    columns = ("x", "y")
    for_triples: ClassVar = {"lr": 0.01}

    def answer(self) -> rb.Mask:
        return rb.Mask()

    def draw(self, rng: Rng) -> rb.Problem:
        wanted = rng.random() < 0.5
        while self.algorithm(problem := rb.Problem(rng.random((4, 2)))) != wanted:
            pass
        return problem

    def algorithm(self, problem: rb.Problem) -> bool:
        a, b, c, d = problem.nodes.tolist()
        return turn(a, b, c) * turn(a, b, d) < 0 and turn(c, d, a) * turn(c, d, b) < 0

    def solve(self, problem: rb.Problem) -> bool:
        a, b, c, d = problem.nodes.astype(float)
        shares = np.linalg.solve(np.stack([b - a, c - d], axis=1), c - a)  # of the way along each
        return bool(((shares >= 0) & (shares <= 1)).all())

    def recipe(self, preset: str) -> dict[str, Any]:
        """A step on four points is cheap, and the products that decide it are slow to learn."""
        steps = 8_000 if preset == "quick" else 32_000
        more = {"train_size": 100_000, "steps": steps, "batch_size": 32}
        return super().recipe(preset) | ({} if preset == "smoke" else more)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Segments]
