"""Subset sum (Xu et al., 2020): NP-hard, so that the aligned algorithm is exhaustive search."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Annotated

import numpy as np

import reasoning_bench as rb

from ._arrays import Booleans, Integers
from ._sampling import by_rejection, equal_shares
from ._tuning import Suggestions, tuned

NO = 0
YES = 1
SUMS_PER_ROUND = 2**21  # bounds the memory of rejection sampling
DEEP_SHARE = 0.75  # of the integers, which a large subset holds at least
CLOSE_PARTS = 200  # a near miss is within one such part of `max_value`


@dataclass(frozen=True)
class SubsetSum(rb.Task):
    """Whether some non-empty subset of the integers sums to zero. Half the answers are yes.

    Args:
        objects: The number of integers.
        max_value: The integers lie between minus this and this.
        keep_single: The probability of keeping a set that holds a zero. Such a yes is easy to
            spot, so these sets are thinned out.
        keep_pair_or_all: The probability of keeping a set without a zero in which a pair, or the
            whole set, sums to zero. Such a yes is easy to spot too.
        deep: Whether every subset whose sum is nearest to zero holds at least three quarters of
            the integers. Trying the small subsets then finds no yes.
        close: Whether every no has a subset that misses zero by just 1, or in a larger range by up
            to `max_value / 200`.

    Example:
        >>> integers = np.array([[3], [9], [4], [-7]])
        >>> rb.task("subset-sum").solve(rb.Problem(integers))
        1
    """

    name = "subset-sum"
    aligned = "nes"
    why_aligned = "The plain algorithm tries every subset, and so does this network."

    objects: Annotated[int, rb.Range(1, 16)] = 6
    max_value: Annotated[int, rb.Range(1, 1_000_000)] = 200
    keep_single: Annotated[float, rb.Range(0, 1)] = 0.1
    keep_pair_or_all: Annotated[float, rb.Range(0, 1)] = 0.05
    deep: bool | None = field(default=None, kw_only=True)
    close: bool | None = field(default=None, kw_only=True)

    def answer(self) -> rb.Classes:
        """Ask for class 1 if there is such a subset, and for class 0 if not."""
        return rb.Classes(2)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Choose the answers first, and then draw sets until enough have each answer."""
        answers = equal_shares(rng, count, 2)
        values = np.zeros((count, self.objects), int)
        for answer, word in [(NO, "no"), (YES, "yes")]:
            has_answer = answers == answer
            values[has_answer], _answers = by_rejection(
                partial(self._draw_with_answer, rng, answer),
                int(has_answer.sum()),
                condition=f"have the answer {word}",
                max_tries=SUMS_PER_ROUND // 2**self.objects,
            )
        return rb.Problems(values[..., None]), answers

    def _draw_with_answer(
        self, rng: np.random.Generator, answer: int, tries: int
    ) -> tuple[Integers, Integers]:
        """Draw `tries` sets, and return values [kept, objects] and answers of those to keep."""
        values = rng.integers(-self.max_value, self.max_value + 1, (self.objects, tries), np.int32)
        sums, subset_sizes = _sum_every_subset(values)
        is_zero = sums == 0  # [subsets, tries]
        is_yes = is_zero.any(axis=0)
        if answer == YES:
            keep = is_yes & self._survives_thinning(rng, is_zero, subset_sizes)
        else:
            keep = ~is_yes
        if self.deep:
            keep &= self._needs_large_subset(sums, subset_sizes)
        if self.close:
            margin = max(1, self.max_value // CLOSE_PARTS)
            keep &= np.abs(sums).min(axis=0) <= margin
        kept_values = values.T[keep]
        return kept_values, np.full(len(kept_values), answer)

    def _needs_large_subset(self, sums: Integers, subset_sizes: Integers) -> Booleans:
        """Mark the sets, [tries], in which only large subsets come nearest to zero."""
        misses = np.abs(sums)  # [subsets, tries]
        is_small = subset_sizes < DEEP_SHARE * self.objects
        is_nearest = misses[is_small] == misses.min(axis=0)
        return np.asarray(~is_nearest.any(axis=0))

    def _survives_thinning(
        self, rng: np.random.Generator, is_zero: Booleans, subset_sizes: Integers
    ) -> Booleans:
        """Choose which sets stay, [tries], dropping at random those that are easy to spot."""
        is_single = subset_sizes == 1
        is_pair_or_all = (subset_sizes == 2) | (subset_sizes == self.objects)
        tries = is_zero.shape[1]
        probabilities = np.ones(tries)
        probabilities[is_zero[is_pair_or_all].any(axis=0)] = self.keep_pair_or_all
        probabilities[is_zero[is_single].any(axis=0)] = self.keep_single  # wins where both apply
        return rng.random(tries) < probabilities

    def solve(self, problem: rb.Problem) -> int:
        """Try every non-empty subset."""
        values = problem.nodes[:, 0].tolist()
        for subset_size in range(1, len(values) + 1):
            for subset in combinations(values, subset_size):
                if sum(subset) == 0:
                    return YES
        return NO

    def hints(self) -> rb.Hints:
        """Scale the values without centring them, so that zero stays zero."""
        return rb.Hints([rb.Column("value", "scaled")], sort_by="value")

    def harder(self) -> dict[str, rb.Task]:
        """Test on two more integers, and on integers twice as large."""
        return {
            "more-objects": replace(self, objects=self.objects + 2),
            "larger-values": replace(self, max_value=2 * self.max_value),
        }

    def shifts(self) -> dict[str, rb.Task | None]:
        """Let only a large subset sum to zero, or let every no miss it narrowly."""
        larger = replace(self, objects=self.objects + 2)
        return {
            # Among many integers, nearly every set with both signs is a yes.
            "most-objects": None,
            "deeper": replace(larger, deep=True),
            "close-values": replace(larger, close=True),
        }

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 40_000,
            "validation_size": 4_000,
            "test_size": 4_000,
            "steps": 3_000 if preset == "quick" else 9_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("subset-sum")


def _sum_every_subset(values: Integers) -> tuple[Integers, Integers]:
    """Sum every non-empty subset of the sets in `values`, which is [objects, sets].

    Returns:
        The sums [subsets, sets], and the size of each subset [subsets].
    """
    # Start from the empty subset. Each object doubles the subsets: without it, and with it.
    sums = np.zeros((1, values.shape[1]), np.int32)
    sizes = np.zeros(1, int)
    for value in values:
        sums = np.concatenate([sums, sums + value])
        sizes = np.concatenate([sizes, sizes + 1])
    return sums[1:], sizes[1:]


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `subset-sum`."""
    return [SubsetSum]
