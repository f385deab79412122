"""Furthest pair (Xu et al., 2020): an argmax over pairs, which no sum over objects can express."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, combinations_with_replacement
from typing import Annotated

import numpy as np

import reasoning_bench as rb

from ._arrays import Booleans, Integers, Numbers
from ._published import figure_3
from ._sampling import by_rejection
from ._treasures import COLOUR, VALUE, coordinate_columns, draw_treasures
from ._tuning import Suggestions, tuned

DISTANCES_PER_ROUND = 2_000_000  # bounds the memory of rejection sampling
MOST_OBJECTS = 2_000
CLOSE_PARTS = 20  # a near tie is within one such part of a coordinate's range


@dataclass(frozen=True)
class FurthestPair(rb.Task):
    """The colours of the two treasures that lie furthest apart, by L1 distance.

    Args:
        objects: The number of treasures.
        dimensions: The number of coordinates of a treasure.
        max_coordinate: Coordinates are whole numbers from 0 to this.
        max_value: Values are whole numbers from 0 to this. The answer does not depend on them.
        colours: The number of colours. Each unordered pair of them is a class.
        scale: Multiplies every coordinate, which changes no answer.
        close: Whether a pair of other colours is nearly as far apart as the furthest pair. It falls
            short by 1, or on a larger grid by up to a twentieth of `max_coordinate`.
    """

    name = "furthest-pair"
    aligned = "gnn-max:layers=1"
    why_aligned = (
        "The answer belongs to the pair with the greatest distance, and this network takes a "
        "maximum over pairs."
    )
    published = figure_3({"mlp": 9, "deepsets": 21, "gnn-sum:layers=1": 92, "gnn-sum:layers=3": 95})

    objects: Annotated[int, rb.Range(2, MOST_OBJECTS)] = 25
    dimensions: Annotated[int, rb.Range(1, 100)] = 8
    max_coordinate: Annotated[int, rb.Range(1, 1_000_000)] = 20
    max_value: Annotated[int, rb.Range(0, 1_000_000)] = 100
    colours: Annotated[int, rb.Range(2, 100)] = 6
    scale: Annotated[float, rb.Range(0.001, 1_000)] | None = field(default=None, kw_only=True)
    close: bool | None = field(default=None, kw_only=True)

    def answer(self) -> rb.Classes:
        """Ask for one class for each unordered pair of colours."""
        return rb.Classes(len(self._colour_pairs()))

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw treasures uniformly, and draw again where a tie leaves no single right answer."""
        pairs = np.triu_indices(self.objects, 1)
        pair_count = len(pairs[0])
        condition = "have one furthest pair of colours"
        if self.close:
            condition += ", and a close second"
        nodes, answers = by_rejection(
            partial(self._draw_unambiguous, rng, pairs, self._class_table()),
            count,
            condition=condition,
            max_tries=max(1, DISTANCES_PER_ROUND // pair_count),
        )
        return rb.Problems(self._scaled(nodes)), answers

    def _scaled(self, nodes: Integers) -> Numbers:
        """Multiply the coordinates by `scale`, if there is one."""
        if self.scale is None:
            return nodes
        scaled = nodes.astype(float)
        scaled[..., :VALUE] *= self.scale
        return scaled

    def _draw_unambiguous(
        self,
        rng: np.random.Generator,
        pairs: tuple[Integers, Integers],
        class_table: Integers,
        tries: int,
    ) -> tuple[Integers, Integers]:
        """Draw `tries` problems, and return the nodes and answers of those with one answer."""
        shape = (tries, self.objects)
        places = rng.integers(0, self.max_coordinate + 1, (*shape, self.dimensions), np.int32)
        values = rng.integers(0, self.max_value + 1, shape)
        nodes = draw_treasures(rng, places, values, self.colours)

        # The problems lie along the last axis, so that picking a treasure copies a whole row.
        first, second = pairs  # each [pairs]: the index of a treasure
        coordinates = np.ascontiguousarray(places.T)  # [dimensions, objects, tries]
        differences = (np.abs(x[first] - x[second]) for x in coordinates)
        distances = np.asarray(sum(differences))  # [pairs, tries]

        # These have an entry for each furthest pair, and so several for a problem with a tie.
        pair, problem = np.nonzero(distances == np.max(distances, axis=0))
        first_colour = nodes[problem, first[pair], COLOUR]
        second_colour = nodes[problem, second[pair], COLOUR]
        pair_class = class_table[first_colour, second_colour]

        # Let any furthest pair give the answer, and drop the problems where another disagrees.
        answers = np.zeros(tries, int)
        answers[problem] = pair_class
        disagrees = pair_class != answers[problem]
        keep = np.ones(tries, bool)
        keep[problem[disagrees]] = False
        if self.close:
            colours = nodes[..., COLOUR].T  # [objects, tries]
            is_wrong = class_table[colours[first], colours[second]] != answers  # [pairs, tries]
            keep &= self._has_close_second(distances, is_wrong)
        return nodes[keep], answers[keep]

    def _has_close_second(self, distances: Integers, is_wrong: Booleans) -> Booleans:
        """Mark the problems where a wrong pair is nearly furthest. Both are [pairs, tries]."""
        if self.objects == 2:  # there is no second pair
            return np.ones(distances.shape[1], bool)
        margin = max(1, self.max_coordinate // CLOSE_PARTS)
        is_near = distances >= distances.max(axis=0) - margin
        return np.asarray((is_near & is_wrong).any(axis=0))

    def solve(self, problem: rb.Problem) -> int:
        """Measure the distance of every pair."""
        pairs = combinations(problem.nodes.tolist(), 2)
        first, second = max(pairs, key=_distance)
        lower_colour, higher_colour = sorted([first[COLOUR], second[COLOUR]])
        return self._colour_pairs().index((lower_colour, higher_colour))

    def _colour_pairs(self) -> list[tuple[int, int]]:
        """List the colours of each class: (1, 1), (1, 2) and so on."""
        return list(combinations_with_replacement(range(1, self.colours + 1), 2))

    def _class_table(self) -> Integers:
        """Make a table [colour, colour] of the class of each pair, in either order."""
        table = np.zeros((self.colours + 1, self.colours + 1), np.int16)
        for pair_class, (lower, higher) in enumerate(self._colour_pairs()):
            table[lower, higher] = pair_class
            table[higher, lower] = pair_class
        return table

    def hints(self) -> rb.Hints:
        """Name the columns, and encode the colour as one-hot."""
        coordinates = coordinate_columns(self.dimensions)
        return rb.Hints([*coordinates, "value", rb.Column("colour", "one-hot")], steps=1)

    def harder(self) -> dict[str, rb.Task]:
        """Test on twice as many treasures, and on coordinates twice as large."""
        return {
            "more-objects": replace(self, objects=2 * self.objects),
            "larger-values": replace(self, max_coordinate=2 * self.max_coordinate),
        }

    def shifts(self) -> dict[str, rb.Task]:
        """Shrink the map, or let a pair of other colours fall just short of the furthest."""
        larger = replace(self, objects=2 * self.objects)
        return {
            "most-objects": replace(self, objects=min(10 * self.objects, MOST_OBJECTS)),
            "smaller-values": replace(larger, scale=(self.scale or 1) / 100),
            "close-values": replace(larger, close=True),
        }

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 60_000,
            "validation_size": 5_000,
            "test_size": 5_000,
            "steps": 3_000 if preset == "quick" else 12_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("furthest-pair")


def _distance(pair: tuple[list[float], list[float]]) -> float:
    """Measure the L1 distance between two treasures."""
    first, second = pair
    coordinates = zip(first[:VALUE], second[:VALUE], strict=True)
    return sum(abs(x1 - x2) for x1, x2 in coordinates)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `furthest-pair`."""
    return [FurthestPair]
