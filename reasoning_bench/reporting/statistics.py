"""Estimates with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reasoning_bench.contracts.problems import Array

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


def score_interval(seeds: Sequence[Array], shared: float = 0.0) -> Interval:
    """The mean score, from each seed's scores on its test problems.

    Two right and two wrong problems are added (Agresti and Coull, 1998), or a perfect score would
    get an interval of no width.
    """
    return _over_seeds(seeds, shared, floor=0.0, count=4, total=2, squares=2)


def gap_interval(seeds: Sequence[Array], shared: float = 0.0) -> Interval:
    """The mean gap, from each seed's differences between two models' scores on each problem.

    Half a problem is added for each of the four ways in which two models can be right or wrong
    (Agresti and Min, 2005), or models that always agree would get an interval of no width.
    """
    return _over_seeds(seeds, shared, floor=-1.0, count=2, total=0, squares=1)


def _over_seeds(
    seeds: Sequence[Array], shared: float, floor: float, count: int, total: int, squares: int
) -> Interval:
    """The modified Knapp-Hartung interval (Röver, Knapp and Friede, 2015), with equal weights.

    It is Student's interval over the seeds, except that they are never taken to vary less than
    their test problems alone would make them. Two seeds have the share `shared` of their problems
    in common, and that part of the problems' variance does not average out. One seed gives a normal
    interval over its problems. The rest are the count, sum and sum of squares of made-up values.
    """
    from scipy.special import stdtrit

    means = np.array([values.mean() for values in seeds])
    sizes = np.array([len(values) for values in seeds]) + count
    centres = np.array([values.sum() + total for values in seeds]) / sizes
    moments = np.array([np.square(values).sum() + squares for values in seeds]) / sizes
    within, number = float(np.mean((moments - centres**2) / sizes)), len(seeds)
    if number == 1:
        margin = 1.959964 * math.sqrt(within)
    else:
        variance = max(means.var(ddof=1), within) / number + shared * within * (1 - 1 / number)
        margin = float(stdtrit(number - 1, 0.975)) * math.sqrt(variance)
    mean, centre = float(means.mean()), float(centres.mean())
    return Interval(
        mean, max(floor, min(mean, centre - margin)), min(1.0, max(mean, centre + margin))
    )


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
