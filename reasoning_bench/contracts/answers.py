"""Answer kinds. The kind decides the output layer, the loss and what counts as correct."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasoning_bench.contracts.recipe import departures
from reasoning_bench.errors import InputError

Array = NDArray[Any]


class _Kind:
    def __repr__(self) -> str:
        """Data is hashed with this text, so a later field shows only if it is not its default."""
        first = {
            key: x for key, x in vars(self).items() if key in ("count", "tolerance", "per_node")
        }
        shown = first | departures(type(self), vars(self))
        return f"{type(self).__name__}({', '.join(f'{key}={x!r}' for key, x in shown.items())})"


@dataclass(frozen=True, repr=False)
class Classes(_Kind):
    """An integer from 0 to `count - 1`, learnt by cross-entropy."""

    count: int
    per_node: bool = False

    def __post_init__(self) -> None:
        given: object = self.count
        if not isinstance(given, Integral) or not 2 <= self.count <= 100_000:
            raise InputError(f"Classes needs a whole count from 2 to 100,000, not {self.count!r}")
        object.__setattr__(self, "count", int(self.count))


@dataclass(frozen=True, repr=False)
class Number(_Kind):
    """A real number, learnt by absolute error. A prediction is right if nearer than `tolerance`."""

    tolerance: float = 0.5
    per_node: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < math.inf:
            raise InputError(f"Number needs a positive tolerance, not {self.tolerance!r}")
        object.__setattr__(self, "tolerance", float(self.tolerance))


Answer = Classes | Number


def is_correct(kind: Answer, predicted: Array, answers: Array) -> Array:
    """Which predictions count as right. NaN never does."""
    if isinstance(kind, Classes):
        return np.asarray(predicted == answers)
    return np.asarray(np.abs(np.asarray(predicted, np.float64) - answers) < kind.tolerance)


def baseline(kind: Answer, answers: Array, mask: Array) -> float:
    """The accuracy of the best constant answer, with every problem weighing the same."""
    if kind.per_node:
        weights = (mask / mask.sum(axis=1, keepdims=True))[mask]
        answers = answers[mask]
    else:
        weights = np.ones(len(answers))
    order = np.argsort(answers, kind="stable")
    values = answers[order].astype(np.float64)
    below = np.concatenate([[0.0], np.cumsum(weights[order])])
    # One constant is right for every answer in a window narrower than twice the tolerance.
    window = 2 * kind.tolerance if isinstance(kind, Number) else 1.0
    ends = np.maximum(
        np.searchsorted(values, values + window), np.searchsorted(values, values, side="right")
    )
    return float((below[ends] - below[:-1]).max() / below[-1])
