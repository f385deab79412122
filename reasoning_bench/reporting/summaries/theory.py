"""Whether the theory held on a task: its aligned network against the best rival, in three ways.

Each way has its own best rival, and counts only if the best in score was measured in that way too.
So the theory is never credited with beating a weak rival.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.gaps import Gap
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.statistics import Needed, RatioBound, ratio

LEAST_GAP = 0.01  # with thousands of test problems, even a tenth of a point is significant
LEAST_RATIO = 2  # about the step from one size of a curve to the next

Outcome = Literal["held", "tied", "mixed", "did not hold"]


class Standing(Enum):
    """Where the aligned network stands against a rival."""

    AHEAD = "ahead"
    LEVEL = "level"
    BEHIND = "behind"


@dataclass(frozen=True)
class InScore:
    """The aligned network's lead on the headline split."""

    rival: Row
    gap: Gap

    @property
    def standing(self) -> Standing:
        """A gap counts if it is large enough, and its interval leaves out zero."""
        interval = self.gap.interval
        assert interval is not None
        if interval.value >= LEAST_GAP and interval.low > 0:
            return Standing.AHEAD
        if interval.value <= -LEAST_GAP and interval.high < 0:
            return Standing.BEHIND
        return Standing.LEVEL


@dataclass(frozen=True)
class InSamples:
    """The samples that both need to reach a target."""

    rival: Row
    own: Needed
    rivals: Needed
    target: float

    @property
    def ratio(self) -> tuple[float | None, RatioBound]:
        """How many times more samples the rival needs, and whether that is a bound."""
        return ratio(self.rivals, self.own)

    @property
    def standing(self) -> Standing:
        """A ratio counts if it is large enough, and no bound on the wrong side."""
        times, bound = self.ratio
        if times is not None and times >= LEAST_RATIO and bound != "at most":
            return Standing.AHEAD
        if times is not None and times <= 1 / LEAST_RATIO and bound != "at least":
            return Standing.BEHIND
        return Standing.LEVEL


@dataclass(frozen=True)
class InShifts:
    """How many of the harder splits and shifts both pass, on every seed."""

    rival: Row
    own: int
    rivals: int
    total: int

    @property
    def standing(self) -> Standing:
        """Any difference counts."""
        if self.own == self.rivals:
            return Standing.LEVEL
        return Standing.AHEAD if self.own > self.rivals else Standing.BEHIND


@dataclass(frozen=True)
class TheoryTest:
    """One task's prediction, in each of the ways that were measured."""

    comparison: Comparison
    aligned: Row
    score: InScore
    samples: InSamples | None
    shifts: InShifts | None

    @property
    def outcome(self) -> Outcome:
        """The theory held if the aligned network is ahead in some way, and behind in none."""
        standings = [way.standing for way in (self.score, self.samples, self.shifts) if way]
        if Standing.AHEAD in standings:
            return "mixed" if Standing.BEHIND in standings else "held"
        return "did not hold" if Standing.BEHIND in standings else "tied"


def theory_test(
    comparison: Comparison, with_shifts: Comparison, curves: Curves | None
) -> TheoryTest | None:
    """Test a task's prediction, if its aligned network and a rival both have a score.

    `with_shifts` is the same comparison, with any shifts that other runs have added to it.
    """
    aligned = comparison.aligned()
    if aligned is None or comparison.ablations or comparison.is_searched:
        return None
    rivals = [row for row in comparison.rivals(aligned) if _is_on_equal_terms(row)]
    rivals = [row for row in rivals if comparison.lead(aligned, row).interval is not None]
    best = comparison.best_of(rivals)
    if best is None:
        return None

    # The best in score comes first, and so is the one named if others are as good in another way.
    rivals.sort(key=lambda row: row is not best)
    score = InScore(best, comparison.lead(aligned, best))
    samples = _in_samples(aligned, rivals, curves) if curves else None
    shifted = [with_shifts.row(row.label) or row for row in (aligned, *rivals)]
    return TheoryTest(comparison, aligned, score, samples, _in_shifts(shifted[0], shifted[1:]))


def _is_on_equal_terms(row: Row) -> bool:
    """Tell whether a row has learnt from the task's training set, and from nothing else."""
    spec = row.first.spec
    return not (row.made_elsewhere or spec.start or spec.mixture)


def _in_samples(aligned: Row, rivals: Sequence[Row], curves: Curves) -> InSamples | None:
    own = curves.needed(aligned.label)
    needs = {rival: curves.needed(rival.label) for rival in rivals}
    if own.samples is None or needs[rivals[0]].samples is None:
        return None
    known = [rival for rival in rivals if needs[rival].samples is not None]
    best = min(known, key=lambda rival: needs[rival].samples or 0)
    return InSamples(best, own, needs[best], curves.target)


def _in_shifts(aligned: Row, rivals: Sequence[Row]) -> InShifts | None:
    if not rivals[0].splits_to_pass:
        return None
    judged = [rival for rival in rivals if rival.splits_to_pass]

    # A split on which any of them crashed says nothing about who is ahead.
    splits = []
    for split in aligned.splits_to_pass:
        if split != "test" and all(None not in _passes(row, split) for row in (aligned, *judged)):
            splits.append(split)
    if not splits:
        return None

    def passed(row: Row) -> int:
        return sum(all(_passes(row, split)) for split in splits)

    best = max(judged, key=passed)
    return InShifts(best, passed(aligned), passed(best), len(splits))


def _passes(row: Row, split: str) -> list[bool | None]:
    """Tell for each seed that was scored on the shifts whether it passes one of them."""
    return [cell.passes(split) for cell in row.cells if cell.splits_to_pass]
