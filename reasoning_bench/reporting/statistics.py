"""Estimates with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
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


@dataclass(frozen=True)
class Estimate:
    """One seed's mean over its test problems."""

    mean: float
    centre: float  # the mean with made-up problems added, so that the variance is never zero
    variance: float
    shared: float  # the part of the variance that is due to problems which other seeds have too


def of_scores(scores: Array, shared: float = 0.0, among: int = 1) -> Estimate:
    """Two right and two wrong problems are added (the Agresti-Coull adjustment).

    They are divided `among` the estimates of one mean, whose pull towards 50% would otherwise stay
    while its variance shrinks.
    """
    return _adjusted(scores, shared, count=4 / among, total=2 / among, squares=2 / among)


def of_differences(differences: Array, shared: float = 0.0) -> Estimate:
    """Half a problem is added for each way that two models can be right or wrong (Agresti-Min)."""
    return _adjusted(differences, shared, count=2, total=0, squares=1)


def _adjusted(values: Array, shared: float, count: float, total: float, squares: float) -> Estimate:
    """With made-up values of this count, sum and sum of squares."""
    count += len(values)
    centre = (float(values.sum()) + total) / count
    variance = ((float(np.square(values).sum()) + squares) / count - centre**2) / count
    return Estimate(float(values.mean()), centre, variance, shared * variance)


def weighted_mean(estimates: Sequence[Estimate], weights: Sequence[int]) -> Estimate:
    """Of independent estimates, such as one seed's on the tasks of a suite."""
    shares, fields = np.array(weights) / sum(weights), np.array([astuple(x) for x in estimates])
    return Estimate(*(shares @ fields[:, :2]).tolist(), *(shares**2 @ fields[:, 2:]).tolist())


def over_seeds(seeds: Sequence[Estimate], floor: float = 0.0) -> Interval:
    """The modified Knapp-Hartung interval of random-effects meta-analysis, with equal weights.

    It is Student's interval over the seeds, except that they are never taken to vary less than
    their test problems alone would make them. The variance due to shared problems does not average
    out. One seed gives a normal interval over its problems.
    """
    from scipy.special import stdtrit

    fields, count = np.array([astuple(one) for one in seeds]), len(seeds)
    mean, centre, within, shared = fields.mean(axis=0).tolist()
    if count == 1:
        margin = 1.959964 * math.sqrt(within)
    else:
        variance = max(fields[:, 0].var(ddof=1), within) / count + shared * (1 - 1 / count)
        margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance)
    low, high = min(mean, centre - margin), max(mean, centre + margin)
    return Interval(mean, max(floor, low), min(1.0, high))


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
