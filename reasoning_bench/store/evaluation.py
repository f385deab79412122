"""A cell's score on one split, with the outcome of each problem."""

import base64
import re
import zlib
from statistics import fmean
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from reasoning_bench.contracts.problems import Array
from reasoning_bench.store.base import Stored

UNSCORED = 2  # in `solved`, a problem whose answers are all masked
PARTS = 1_000_000  # a score from 0 to 1 is kept as so many parts of this
ORDINARY = ("train", "validation", "test")
SIZED = re.compile(r"size-([1-9][0-9]*)")  # the name of a split from `--test-sizes`

Fraction = Annotated[float, Field(ge=0, le=1 + 1e-9)]
Status = Literal["done", "failed", "unsupported"]


class Outcomes(Stored):
    """For each problem, the numerator and the denominator of a score, packed."""

    right: str
    asked: str
    pooled: bool = False  # whether they are added up over the split before they are divided

    @classmethod
    def of_scores(cls, scores: Array, is_scored: Array) -> Self:
        """Keep a score from 0 to 1 for each problem, where it is scored."""
        asked = np.where(is_scored, PARTS, 0)
        return cls(right=pack(np.rint(scores * asked)), asked=pack(asked))

    def counts(self) -> tuple[Array, Array]:
        """Unpack the numerators and the denominators."""
        return unpack(self.right), unpack(self.asked)

    def fractions(self) -> Array:
        """Give each problem's own score, or 0 where nothing is asked."""
        right, asked = self.counts()
        return np.asarray(right / asked.clip(1))

    def score(self, problems: Array | slice = slice(None)) -> float:
        """Score these problems, by default all. An F1 with nothing to find, or found, is 1."""
        numerators, denominators = self._terms()
        total = denominators[problems].sum()
        if not total:
            return 1.0
        return float(numerators[problems].sum() / total)

    def values(self) -> Array:
        """Give each problem a value, such that they have the score's mean and variance.

        This is the delta method for a ratio of two sums.
        """
        numerators, denominators = self._terms()
        score = self.score()
        residuals = numerators - score * denominators
        return np.asarray(score + residuals / (denominators.mean() or 1))

    def _terms(self) -> tuple[Array, Array]:
        right, asked = self.counts()
        if self.pooled:
            return right, asked
        return right / asked.clip(1), asked > 0


class Evaluation(Stored):
    """A cell's score on one split. Without an accuracy, `reason` says why."""

    accuracy: Fraction | None = None
    metric: str | None = None  # what `accuracy` measures, if the task has a metric of its own
    baseline: Fraction | None = None
    problems: int = 0
    unusable: int = 0  # the problems whose prediction was missing or malformed, and so is wrong
    sizes: tuple[int, int] | None = None  # the fewest and the most objects in a problem
    exact: Fraction | None = None
    outputs: dict[str, Fraction] = {}  # each output's agreement with its labels
    outcomes: dict[str, Outcomes] = {}  # and that of each problem
    traces: dict[str, Fraction] = {}  # the score of each variable of the trace, over all its steps
    judged: Outcomes | None = None  # each problem's score by `metric`, which decides `accuracy`
    solved: str | None = None  # packed: for each problem, 1 if it is exact, 0 if not, or UNSCORED
    reason: str | None = None
    failed: bool = False  # as opposed to declined
    notes: list[str] = []
    pool: int | None = None  # the problems from which every seed draws, if they are that few
    task: str | None = None  # for a harder split, the spec of its task
    shift: bool = False  # whether the split is one of the task's shifts
    key: str | None = None  # a hash of all that decides its score, but for the weights
    data: str | None = None  # a hash of its problems

    @model_validator(mode="after")
    def _agrees_with_its_outcomes(self) -> Self:
        for name, outcomes in self.outcomes.items():
            self._need_one_per_problem(*outcomes.counts())
            _need_agreement(self.outputs.get(name), outcomes.score())
        if self.judged is not None:
            self._need_one_per_problem(*self.judged.counts())
        if self._deciding():
            _need_agreement(self.accuracy, self.score())
        if self.solved is not None:
            solved = unpack(self.solved)
            self._need_one_per_problem(solved)
            _need_agreement(self.exact, exact_share(solved))
        return self

    def _need_one_per_problem(self, *arrays: Array) -> None:
        if any(len(array) != self.problems for array in arrays):
            raise ValueError("its outcomes do not match its problems")

    @property
    def status(self) -> Status:
        """Tell whether the split was scored, failed or was declined."""
        if self.failed:
            return "failed"
        if self.accuracy is None:
            return "unsupported"
        return "done"

    def score(self, problems: Array | slice = slice(None)) -> float:
        """Compute the accuracy on these problems, by default all, from their outcomes."""
        return fmean(outcomes.score(problems) for outcomes in self._deciding())

    def values(self) -> Array | None:
        """Give each problem's part in the accuracy. Format 1 kept it for the test split alone."""
        parts = [outcomes.values() for outcomes in self._deciding()]
        if not parts:
            return None
        return np.asarray(np.mean(parts, axis=0))

    def _deciding(self) -> list[Outcomes]:
        """List the outcomes whose scores are averaged for the accuracy."""
        if self.judged is not None:
            return [self.judged]
        return list(self.outcomes.values())


def _need_agreement(stated: float | None, found: float) -> None:
    if stated is None or abs(stated - found) > 1e-6:
        raise ValueError("a score contradicts its outcomes")


def with_count(split: str, problems: int) -> str:
    """Name a cell's second score on a split, which was on another number of problems."""
    return f"{split} ({problems})"


def without_count(name: str) -> str:
    """Undo `with_count`."""
    return re.sub(r" \(\d+\)$", "", name)


def exact_share(solved: Array) -> float:
    """Compute the share of the scored problems that are wholly right."""
    scored = (solved != UNSCORED).sum()
    return float((solved == 1).sum() / max(1, scored))


def pack(counts: Array) -> str:
    """Turn whole numbers into short text: base64 of zlib of little-endian uint32."""
    compressed = zlib.compress(counts.astype("<u4").tobytes(), 9)
    return base64.b64encode(compressed).decode()


def unpack(text: str) -> Array:
    """Undo `pack`."""
    try:
        content = zlib.decompress(base64.b64decode(text))
    except zlib.error as error:
        raise ValueError(f"its packed outcomes are damaged ({error})") from None
    return np.frombuffer(content, "<u4").astype(np.int64)
