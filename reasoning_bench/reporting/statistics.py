"""Estimates with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reasoning_bench.contracts.answers import Array

Bound = Literal["about", "at most", "more than", "unknown"]


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


def t_interval(values: Sequence[float]) -> Interval:
    """The mean of two or more independent values, with Student's interval."""
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    margin = float(
        stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    )
    return Interval(mean, mean - margin, mean + margin)


def share_interval(scores: Array) -> Interval:
    """The mean of scores from 0 to 1, with two right and two wrong ones added (Agresti-Coull)."""
    return _adjusted(scores, count=4, total=2, squares=2)


def paired_interval(differences: Array) -> Interval:
    """The mean of the differences, each from -1 to 1, between two models' scores on each problem.

    Half a problem is added for each of the four ways in which two models can be right or wrong
    (the Agresti-Min adjustment), or models that always agree would get an interval of no width.
    """
    return _adjusted(differences, count=2, total=0, squares=1)


def _adjusted(values: Array, count: int, total: int, squares: int) -> Interval:
    """A normal interval, after adding made-up values of this count, sum and sum of squares."""
    count += len(values)
    centre = (float(values.sum()) + total) / count
    variance = (float(np.square(values).sum()) + squares) / count - centre**2
    margin = 1.959964 * math.sqrt(variance / count)
    mean = float(values.mean())
    return Interval(mean, min(mean, centre - margin), max(mean, centre + margin))


@dataclass(frozen=True)
class Needed:
    """How many samples reach a target. Only "about" is an estimate; the others are bounds."""

    bound: Bound
    samples: float | None
    low: float | None = None
    high: float | None = None


def crossing(sizes: Sequence[int], accuracies: Sequence[float], target: float) -> Needed:
    """Where one curve, with `sizes` ascending, rises to the target for the last time.

    A lucky point that a larger training set falls back from does not count. Between two sizes,
    accuracy is taken to be linear in the logarithm of the size.
    """
    short = [index for index, accuracy in enumerate(accuracies) if accuracy < target]
    if not short:
        return Needed("at most", sizes[0])
    if (last := short[-1]) == len(sizes) - 1:
        return Needed("more than", sizes[-1])
    share = (target - accuracies[last]) / (accuracies[last + 1] - accuracies[last])
    return Needed("about", sizes[last] * (sizes[last + 1] / sizes[last]) ** share)


def across_seeds(crossings: Sequence[Needed]) -> Needed:
    """The geometric mean of the seeds' crossings. A seed that is only a bound makes it a bound."""
    bounds = {one.bound for one in crossings} - {"about"}
    if not crossings or len(bounds) > 1:
        return Needed("unknown", None)
    logs = [math.log(one.samples or 1) for one in crossings]
    if bounds or len(logs) == 1:
        return Needed(bounds.pop() if bounds else "about", math.exp(float(np.mean(logs))))
    interval = t_interval(logs)
    return Needed("about", *map(math.exp, (interval.value, interval.low, interval.high)))


def ratio(reference: Needed, other: Needed) -> tuple[float | None, str]:
    """How many times more samples the reference needs: "about", "at least" or "at most" so many."""
    if reference.samples is None or other.samples is None:
        return None, "unknown"
    if reference.bound == other.bound != "about":
        return None, "unknown"
    if reference.bound == "more than" or other.bound == "at most":
        return reference.samples / other.samples, "at least"
    exact = reference.bound == other.bound
    return reference.samples / other.samples, "about" if exact else "at most"
