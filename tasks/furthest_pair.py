"""Furthest pair (Xu et al., 2020): an argmax over pairs, which no sum over objects can express."""

from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._sampling import by_rejection, figure_3
from ._treasures import COLOUR, VALUE, coordinates, treasures
from ._tuning import tuned


@dataclass(frozen=True)
class FurthestPair(rb.Task):
    """The colours of the two treasures that lie furthest apart, by L1 distance."""

    name = "furthest-pair"
    aligned = "gnn-max:layers=1"
    published = figure_3({"mlp": 9, "deepsets": 21, "gnn-sum:layers=1": 92, "gnn-sum:layers=3": 95})

    objects: Annotated[int, rb.Range(2, 2_000)] = 25
    dimensions: Annotated[int, rb.Range(1, 100)] = 8
    max_coordinate: Annotated[int, rb.Range(1, 1_000_000)] = 20
    max_value: Annotated[int, rb.Range(0, 1_000_000)] = 100
    colours: Annotated[int, rb.Range(2, 100)] = 6

    def answer(self) -> rb.Classes:
        return rb.Classes(len(self._colour_pairs()))

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        classes = np.zeros((self.colours + 1, self.colours + 1), np.int16)
        for index, (a, b) in enumerate(self._colour_pairs()):
            classes[a, b] = classes[b, a] = index
        first, second = np.triu_indices(self.objects, 1)

        def draw(tries: int) -> tuple[NDArray[Any], ...]:
            shape = (tries, self.objects)
            places = rng.integers(0, self.max_coordinate + 1, (*shape, self.dimensions), np.int32)
            nodes = treasures(rng, places, rng.integers(0, self.max_value + 1, shape), self.colours)
            axes = np.ascontiguousarray(places.T)  # [dimensions, objects, tries]
            distance = sum(np.abs(axis[first] - axis[second]) for axis in axes)  # [pairs, tries]
            pair, problem = np.nonzero(distance == np.max(distance, axis=0))
            found = classes[
                nodes[problem, first[pair], COLOUR], nodes[problem, second[pair], COLOUR]
            ]
            answers = np.zeros(tries, int)
            answers[problem] = found
            # Pairs that tie for the distance but differ in colours leave no single right answer.
            clear = ~np.isin(np.arange(tries), problem[found != answers[problem]])
            return nodes[clear], answers[clear]

        nodes, answers = by_rejection(
            draw, count, "have one furthest pair of colours", most=max(1, 2_000_000 // len(first))
        )
        return rb.Problems(nodes), answers

    def solve(self, problem: rb.Problem) -> int:
        def distance(pair: tuple[list[int], list[int]]) -> int:
            return sum(abs(x - y) for x, y in zip(pair[0][:VALUE], pair[1][:VALUE], strict=True))

        a, b = max(combinations(problem.nodes.tolist(), 2), key=distance)
        return self._colour_pairs().index((min(a[COLOUR], b[COLOUR]), max(a[COLOUR], b[COLOUR])))

    def _colour_pairs(self) -> list[tuple[int, int]]:
        return list(combinations_with_replacement(range(1, self.colours + 1), 2))

    def hints(self) -> rb.Hints:
        return rb.Hints(
            [*coordinates(self.dimensions), "value", rb.Column("colour", "one-hot")], steps=1
        )

    def harder(self) -> dict[str, rb.Task]:
        return {
            "more-objects": replace(self, objects=2 * self.objects),
            "larger-values": replace(self, max_coordinate=2 * self.max_coordinate),
        }

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 60_000,
            "validation_size": 5_000,
            "test_size": 5_000,
            "steps": 3_000 if preset == "quick" else 12_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("furthest-pair")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [FurthestPair]
