"""What several generators share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

PATIENCE = 20  # rejection sampling gets this many full rounds, and one more for each find


def by_rejection(
    draw: Callable[[int], tuple[NDArray[Any], ...]], count: int, wanted: str, most: int
) -> list[NDArray[Any]]:
    """Call `draw(tries)`, which returns arrays of the problems that it kept, until `count` are.

    A round has at most `most` tries. Parameters under which next to nothing is kept are an error.
    """
    rounds: list[tuple[NDArray[Any], ...]] = []
    kept = tried = 0
    while not rounds or kept < count:
        if tried > (PATIENCE + kept) * most:
            raise rb.InputError(
                f"only {kept} of {tried:,} random problems {wanted}; change the task's parameters"
            )
        tries = min(most, int(1.2 * (count - kept) * (tried + 1) / (kept + 1)) + 8)
        rounds.append(draw(tries))
        kept, tried = kept + len(rounds[-1][0]), tried + tries
    return [np.concatenate(arrays)[:count] for arrays in zip(*rounds, strict=True)]


def equal_shares(rng: np.random.Generator, count: int, kinds: int) -> NDArray[Any]:
    """`count` labels below `kinds` in random order, as equal in number as can be."""
    return rng.permutation((np.arange(count) + rng.integers(kinds)) % kinds)


def figure_3(percent: Mapping[str, float]) -> tuple[rb.Published, ...]:
    source = "Xu et al. (2020), Figure 3"
    return tuple(rb.Published(spec, value / 100, source) for spec, value in percent.items())
