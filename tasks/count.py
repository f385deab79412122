"""Counting, as in visual question answering: a sum over objects, which a maximum cannot express."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._tuning import tuned

SMALL, CYLINDER, RED = 0, 2, 0
COLUMNS = ("size", "shape", "colour", "material")


@dataclass(frozen=True)
class Count(rb.Task):
    """How many things are small cylinders, or red."""

    name = "count"
    version = 2
    aligned = "deepsets:pooling=sum"

    objects: Annotated[int, rb.Range(1, 10_000)] = 25
    sizes: Annotated[int, rb.Range(1, 100)] = 2
    shapes: Annotated[int, rb.Range(3, 100)] = 3
    colours: Annotated[int, rb.Range(1, 100)] = 8
    materials: Annotated[int, rb.Range(1, 100)] = 2
    # How many fewer things a problem may have. One size cannot tell a sum from a constant.
    spread: Annotated[int, rb.Range(0, 10_000)] = 15

    def answer(self) -> rb.Number:
        return rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        choices = [self.sizes, self.shapes, self.colours, self.materials]
        things = rng.integers(0, choices, (count, self.objects, len(COLUMNS)))
        size, shape, colour, _ = np.moveaxis(things, -1, 0)
        counted = (size == SMALL) & (shape == CYLINDER) | (colour == RED)
        numbers = rng.integers(max(1, self.objects - self.spread), self.objects + 1, count)
        real = np.arange(self.objects) < numbers[:, None]
        return rb.Problems(things * real[..., None], numbers), (counted & real).sum(axis=1)

    def solve(self, problem: rb.Problem) -> int:
        total = 0
        for size, shape, colour, _ in problem.nodes.tolist():
            if colour == RED or (size == SMALL and shape == CYLINDER):
                total += 1
        return total

    def hints(self) -> rb.Hints:
        return rb.Hints([rb.Column(name, "one-hot") for name in COLUMNS], sort_by="colour", steps=1)

    def harder(self) -> dict[str, rb.Task]:
        return {"more-objects": self.resized(2 * self.objects)}

    def resized(self, objects: int) -> rb.Task:
        return replace(self, objects=objects, spread=0)

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 20_000,
            "validation_size": 4_000,
            "test_size": 4_000,
            "steps": 2_000 if preset == "quick" else 6_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("count")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Count]
