"""Maximum value difference (Xu et al., 2020): a summary statistic of a set."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._treasures import VALUE, coordinates, treasures
from ._tuning import tuned

BLOG = "Singh (2020), blog post and notebooks"


@dataclass(frozen=True)
class MaxDiff(rb.Task):
    """The difference in value between the most and the least valuable treasure."""

    name = "maxdiff"
    aligned = "gnn-max"
    published = (rb.Published("mlp", 0.08, BLOG), rb.Published("gnn-sum", 0.985, BLOG))

    objects: Annotated[int, rb.Range(1, 10_000)] = 25
    dimensions: Annotated[int, rb.Range(0, 100)] = 8
    max_coordinate: Annotated[float, rb.Range(0, 1e6)] = 20.0
    max_value: Annotated[int, rb.Range(1, 10_000)] = 100
    colours: Annotated[int, rb.Range(1, 100)] = 6
    # A large set nearly always spans all values, unless each problem has a range of its own.
    random_range: bool = False
    # Or else each problem spans the range of this many values, and has the answers of that size.
    range_of: Annotated[int, rb.Range(1, 10_000)] | None = None

    def answer(self) -> rb.Classes:
        return rb.Classes(self.max_value + 1)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        low, span = np.zeros((count, 1), int), np.full((count, 1), self.max_value)
        if self.random_range:
            span = rng.integers(0, span + 1)
            low = rng.integers(0, self.max_value - span + 1)
        values = rng.integers(low, low + span + 1, (count, self.objects))
        if self.range_of:
            first, rest = np.split(values, [self.range_of], axis=1)
            least, most = first.min(axis=1, keepdims=True), first.max(axis=1, keepdims=True)
            rest[:] = rng.integers(least, most + 1, rest.shape)
            values = rng.permuted(values, axis=1)
        places = rng.random((*values.shape, self.dimensions), np.float32) * self.max_coordinate
        nodes = treasures(rng, places, values, self.colours)
        return rb.Problems(nodes), values.max(axis=1) - values.min(axis=1)

    def solve(self, problem: rb.Problem) -> int:
        values = problem.nodes[:, VALUE].tolist()
        return int(max(a - b for a in values for b in values))

    def hints(self) -> rb.Hints:
        return rb.Hints(
            [*coordinates(self.dimensions), "value", "colour"], sort_by="value", steps=1
        )

    def harder(self) -> dict[str, rb.Task]:
        return {"more-objects": self.resized(2 * self.objects)}

    def resized(self, objects: int) -> rb.Task:
        """The answers stay those of training, as a class that it never shows cannot be learnt."""
        return replace(self, objects=objects, range_of=self.range_of or self.objects)

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 50_000,
            "validation_size": 5_000,
            "test_size": 5_000,
            "steps": 6_000 if preset == "quick" else 18_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("maxdiff")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [MaxDiff]
