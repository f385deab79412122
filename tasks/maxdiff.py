"""Maximum value difference (Xu et al., 2020): a summary statistic of a set."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np

import reasoning_bench as rb

from ._arrays import Integers
from ._parameters import check_at_most_one
from ._treasures import VALUE, coordinate_columns, draw_treasures
from ._tuning import Suggestions, tuned

BLOG = "Singh (2020), blog post and notebooks"
MOST_OBJECTS = 10_000
BUNCH_WIDTH = 5  # the number of different values in a bunch


@dataclass(frozen=True)
class MaxDiff(rb.Task):
    """The difference in value between the most and the least valuable treasure.

    Args:
        objects: The number of treasures.
        dimensions: The number of coordinates of a treasure. The answer does not depend on them.
        max_coordinate: Coordinates are real numbers from 0 to this.
        max_value: Values are whole numbers from 0 to this. Each difference is a class.
        colours: The number of colours. The answer does not depend on them.
        random_range: Whether each problem draws its values from a random range of its own.
            Otherwise a large set nearly always spans all values.
        range_of: If given, only this many values are drawn freely, and the others fall between
            them. The answers are then distributed as for a set of this size.
        others: If given, one treasure has the largest value and one the smallest. The others lie
            anywhere `between` them, or are `bunched` on five neighbouring values, where they say
            nothing about the extremes.
        close: Whether all the other values are just 1 or 2 away from the largest or the smallest.
    """

    name = "maxdiff"
    aligned = "gnn-max"
    why_aligned = (
        "The answer is the greatest difference over all pairs, and this network takes a maximum "
        "over pairs."
    )
    published = (rb.Published("mlp", 0.08, BLOG), rb.Published("gnn-sum", 0.985, BLOG))

    objects: Annotated[int, rb.Range(1, MOST_OBJECTS)] = 25
    dimensions: Annotated[int, rb.Range(0, 100)] = 8
    max_coordinate: Annotated[float, rb.Range(0, 1e6)] = 20.0
    max_value: Annotated[int, rb.Range(1, 10_000)] = 100
    colours: Annotated[int, rb.Range(1, 100)] = 6
    random_range: bool = False
    range_of: Annotated[int, rb.Range(1, 10_000)] | None = None
    others: Literal["between", "bunched"] | None = field(default=None, kw_only=True)
    close: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_at_most_one(others=self.others, close=self.close)

    def answer(self) -> rb.Classes:
        """Ask for one class for each difference."""
        return rb.Classes(self.max_value + 1)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw the values, and give each a random place and colour."""
        if self.others or self.close:
            values = self._draw_extremes_first(rng, count)
        else:
            values = self._draw_values(rng, count)
        unit_places = rng.random((count, self.objects, self.dimensions), np.float32)
        nodes = draw_treasures(rng, unit_places * self.max_coordinate, values, self.colours)
        answers = values.max(axis=1) - values.min(axis=1)
        return rb.Problems(nodes), answers

    def _draw_values(self, rng: np.random.Generator, count: int) -> Integers:
        """Draw the treasures' values, [count, objects]."""
        values = self._draw_freely(rng, count, self.objects)
        if not self.range_of:
            return values

        free_values = values[:, : self.range_of]
        smallest = free_values.min(axis=1, keepdims=True)
        largest = free_values.max(axis=1, keepdims=True)
        others = self.objects - free_values.shape[1]
        values[:, self.range_of :] = rng.integers(smallest, largest + 1, (count, others))
        # Shuffled, or the extremes would always be among the first treasures.
        return rng.permuted(values, axis=1)

    def _draw_freely(self, rng: np.random.Generator, count: int, objects: int) -> Integers:
        """Draw values [count, objects] uniformly from each problem's range."""
        low = np.zeros((count, 1), int)
        span = np.full((count, 1), self.max_value)
        if self.random_range:
            span = rng.integers(0, span + 1)
            low = rng.integers(0, self.max_value - span + 1)
        return rng.integers(low, low + span + 1, (count, objects))

    def _draw_extremes_first(self, rng: np.random.Generator, count: int) -> Integers:
        """Draw values [count, objects]: the extremes of a free set, and the others inside them."""
        free_values = self._draw_freely(rng, count, self.range_of or self.objects)
        smallest = free_values.min(axis=1, keepdims=True)
        largest = free_values.max(axis=1, keepdims=True)
        others = self._draw_others(rng, smallest, largest)
        values = np.concatenate([smallest, largest, others], axis=1)[:, : self.objects]
        return rng.permuted(values, axis=1)

    def _draw_others(
        self, rng: np.random.Generator, smallest: Integers, largest: Integers
    ) -> Integers:
        """Draw values [count, objects] inside the extremes [count, 1], if these leave room."""
        shape = (len(smallest), self.objects)
        low = np.minimum(smallest + 1, largest)
        high = np.maximum(largest - 1, low)
        if self.close:
            gaps = rng.integers(1, 3, shape)
            is_high = rng.random(shape) < 0.5
            values = np.where(is_high, largest - gaps, smallest + gaps)
            return np.clip(values, low, high)
        if self.others == "bunched":
            low = rng.integers(low, high + 1)
            high = np.minimum(low + BUNCH_WIDTH - 1, high)
        return rng.integers(low, high + 1, shape)

    def solve(self, problem: rb.Problem) -> int:
        """Take the difference of every pair of values."""
        values = problem.nodes[:, VALUE].tolist()
        differences = (first - second for first, second in product(values, values))
        return int(max(differences))

    def hints(self) -> rb.Hints:
        """Name the columns, and suggest sorting by value."""
        coordinates = coordinate_columns(self.dimensions)
        return rb.Hints([*coordinates, "value", "colour"], sort_by="value", steps=1)

    def harder(self) -> dict[str, rb.Task]:
        """Test on twice as many treasures."""
        return {"more-objects": self.resized(2 * self.objects)}

    def shifts(self) -> dict[str, rb.Task]:
        """Crowd the other values against the two extremes, or bunch them away from both.

        The answers stay distributed as in training, as any other would be a class never seen.
        """
        plain = replace(self, others=None, close=None)
        larger = plain.resized(2 * self.objects)
        largest = plain.resized(min(10 * self.objects, MOST_OBJECTS))
        return {
            "most-objects": replace(largest, others="between"),
            "close-values": replace(larger, close=True),
            "outliers": replace(larger, others="bunched"),
        }

    def resized(self, objects: int) -> Self:
        """Change the number of treasures, but keep the answers distributed as in training."""
        # A class that training never shows cannot be learnt.
        range_of = self.range_of or self.objects
        return replace(self, objects=objects, range_of=range_of)

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 50_000,
            "validation_size": 5_000,
            "test_size": 5_000,
            "steps": 6_000 if preset == "quick" else 18_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("maxdiff")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `maxdiff`."""
    return [MaxDiff]
