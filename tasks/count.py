"""Counting, as in visual question answering: a sum over objects, which a maximum cannot express."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np

import reasoning_bench as rb

from ._arrays import Integers
from ._sampling import skewed_choices
from ._tuning import Suggestions, tuned

COLUMNS = ("size", "shape", "colour", "material")
SMALL = 0  # a size
CYLINDER = 2  # a shape
RED = 0  # a colour
MOST_OBJECTS = 10_000


@dataclass(frozen=True)
class Count(rb.Task):
    """How many things are small cylinders, or red.

    Args:
        objects: The most things in a problem.
        sizes: How many sizes a thing may have. Size 0 is small.
        shapes: How many shapes a thing may have. Shape 2 is a cylinder.
        colours: How many colours a thing may have. Colour 0 is red.
        materials: How many materials a thing may have. The answer does not depend on them.
        spread: How many fewer things than `objects` a problem may have. With 0, training cannot
            tell a constant added for each thing from a constant added once.
        skewed: Whether each problem has frequencies of its own for every property, so that
            anything from none to all of its things may count.

    Example:
        >>> small_cylinder = [0, 2, 5, 1]
        >>> large_cylinder = [1, 2, 5, 1]
        >>> red_cube = [1, 0, 0, 1]
        >>> things = np.array([small_cylinder, large_cylinder, red_cube])
        >>> rb.task("count").solve(rb.Problem(things))
        2
    """

    name = "count"
    version = 2
    aligned = "deepsets:pooling=sum"
    why_aligned = (
        "A count is a sum over the things, and this network adds up what it makes of each."
    )

    objects: Annotated[int, rb.Range(1, MOST_OBJECTS)] = 25
    sizes: Annotated[int, rb.Range(1, 100)] = 2
    shapes: Annotated[int, rb.Range(3, 100)] = 3
    colours: Annotated[int, rb.Range(1, 100)] = 8
    materials: Annotated[int, rb.Range(1, 100)] = 2
    spread: Annotated[int, rb.Range(0, 10_000)] = 15
    skewed: bool | None = field(default=None, kw_only=True)

    def answer(self) -> rb.Number:
        """Ask for a number that rounds to the count."""
        return rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw every property of every thing, uniformly unless `skewed`."""
        choices = [self.sizes, self.shapes, self.colours, self.materials]
        if self.skewed:
            columns = [skewed_choices(rng, count, self.objects, kinds) for kinds in choices]
            things = np.stack(columns, axis=-1)
        else:
            things = rng.integers(0, choices, (count, self.objects, len(COLUMNS)))

        fewest_things = max(1, self.objects - self.spread)
        thing_counts = rng.integers(fewest_things, self.objects + 1, count)
        mask = np.arange(self.objects) < thing_counts[:, None]  # [count, objects]
        problems = rb.Problems(things * mask[..., None], thing_counts)  # padded with zeros

        size, shape, colour, _material = np.moveaxis(things, -1, 0)  # each [count, objects]
        is_small_cylinder = (size == SMALL) & (shape == CYLINDER)
        is_counted = mask & (is_small_cylinder | (colour == RED))
        return problems, is_counted.sum(axis=1)

    def solve(self, problem: rb.Problem) -> int:
        """Count the things one by one."""
        total = 0
        for size, shape, colour, _material in problem.nodes.tolist():
            if colour == RED or (size == SMALL and shape == CYLINDER):
                total += 1
        return total

    def hints(self) -> rb.Hints:
        """Encode every property as one-hot."""
        columns = [rb.Column(name, "one-hot") for name in COLUMNS]
        return rb.Hints(columns, sort_by="colour", steps=1)

    def harder(self) -> dict[str, rb.Task]:
        """Test on twice as many things."""
        return {"more-objects": self.resized(2 * self.objects)}

    def shifts(self) -> dict[str, rb.Task]:
        """Skew the properties, so that the count no longer follows from the number of things."""
        return {
            "most-objects": self.resized(min(10 * self.objects, MOST_OBJECTS)),
            "skewed": replace(self.resized(2 * self.objects), skewed=True),
        }

    def resized(self, objects: int) -> Self:
        """Give every problem exactly this many things."""
        return replace(self, objects=objects, spread=0)

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 20_000,
            "validation_size": 4_000,
            "test_size": 4_000,
            "steps": 2_000 if preset == "quick" else 6_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("count")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `count`."""
    return [Count]
