"""Subset sum (Xu et al., 2020): NP-hard, so that the aligned algorithm is exhaustive search."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._sampling import by_rejection, equal_shares
from ._tuning import tuned


@dataclass(frozen=True)
class SubsetSum(rb.Task):
    """Whether some non-empty subset of the integers sums to zero. Half the answers are yes."""

    name = "subset-sum"
    aligned = "nes"

    objects: Annotated[int, rb.Range(1, 16)] = 6
    max_value: Annotated[int, rb.Range(1, 1_000_000)] = 200
    # Problems that are easy to spot are thinned out. These are the chances of keeping a yes that
    keep_single: Annotated[float, rb.Range(0, 1)] = 0.1  # holds a zero,
    keep_pair_or_all: Annotated[float, rb.Range(0, 1)] = 0.05  # or else a pair or whole that is 0.

    def answer(self) -> rb.Classes:
        return rb.Classes(2)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        answers = equal_shares(rng, count, 2)
        values = np.zeros((count, self.objects), int)
        for answer, word in enumerate(("no", "yes")):
            (values[answers == answer],) = by_rejection(
                partial(self._sets_with, rng, bool(answer)),
                int((answers == answer).sum()),
                f"have the answer {word}",
                most=2**21 >> self.objects,
            )
        return rb.Problems(values[..., None]), answers

    def _sets_with(self, rng: np.random.Generator, yes: bool, tries: int) -> tuple[NDArray[Any]]:
        values = rng.integers(-self.max_value, self.max_value + 1, (self.objects, tries), np.int32)
        sums, sizes = np.zeros((1, tries), np.int32), np.zeros(1, int)  # a row for each subset
        for value in values:
            sums, sizes = np.concatenate([sums, sums + value]), np.concatenate([sizes, sizes + 1])
        zero, sizes = sums[1:] == 0, sizes[1:]
        if not yes:
            return (values.T[~zero.any(axis=0)],)
        chance = np.select(
            [zero[sizes == 1].any(axis=0), zero[np.isin(sizes, (2, self.objects))].any(axis=0)],
            [self.keep_single, self.keep_pair_or_all],
            default=1.0,
        )
        return (values.T[zero.any(axis=0) & (rng.random(tries) < chance)],)

    def solve(self, problem: rb.Problem) -> int:
        values = problem.nodes[:, 0].tolist()
        sizes = range(1, len(values) + 1)
        return int(any(sum(subset) == 0 for n in sizes for subset in combinations(values, n)))

    def hints(self) -> rb.Hints:
        return rb.Hints([rb.Column("value", "scaled")], sort_by="value")

    def harder(self) -> dict[str, rb.Task]:
        return {
            "more-objects": replace(self, objects=self.objects + 2),
            "larger-values": replace(self, max_value=2 * self.max_value),
        }

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 40_000,
            "validation_size": 4_000,
            "test_size": 4_000,
            "steps": 3_000 if preset == "quick" else 9_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("subset-sum")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [SubsetSum]
