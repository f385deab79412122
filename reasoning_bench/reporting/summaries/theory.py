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


def theory_test(comparison: Comparison, curves: Curves | None) -> TheoryTest | None:
    """Test a task's prediction, if its aligned network and a rival have both finished."""
    aligned = comparison.headline()
    if aligned is None or not aligned.is_aligned or comparison.ablations or comparison.is_searched:
        return None
    rival = comparison.rival(aligned)
    if rival is None or comparison.lead(aligned, rival).interval is None:
        return None

    # The best in score comes first, and so is the one named if others are as good in another way.
    others = [row for row in comparison.rivals(aligned) if row is not rival]
    rivals = [rival, *others]
    score = InScore(rival, comparison.lead(aligned, rival))
    samples = _in_samples(aligned, rivals, curves) if curves else None
    return TheoryTest(comparison, aligned, score, samples, _in_shifts(aligned, rivals))


def _in_samples(aligned: Row, rivals: Sequence[Row], curves: Curves) -> InSamples | None:
    own = curves.needed(aligned.label)
    needs = {rival: curves.needed(rival.label) for rival in rivals}
    if own.samples is None or needs[rivals[0]].samples is None:
        return None
    known = [rival for rival in rivals if needs[rival].samples is not None]
    best = min(known, key=lambda rival: needs[rival].samples or 0)
    return InSamples(best, own, needs[best], curves.target)


def _in_shifts(aligned: Row, rivals: Sequence[Row]) -> InShifts | None:
    splits = [split for split in aligned.splits_to_pass if split != "test"]
    if not splits or not rivals[0].splits_to_pass:
        return None
    judged = [rival for rival in rivals if rival.splits_to_pass]
    passed = {rival: _passed(rival, splits) for rival in judged}
    best = max(judged, key=passed.__getitem__)
    return InShifts(best, _passed(aligned, splits), passed[best], len(splits))


def _passed(row: Row, splits: Sequence[str]) -> int:
    """Count the splits that are passed by every seed that was scored on the shifts."""
    cells = [cell for cell in row.cells if cell.splits_to_pass]
    return sum(all(cell.passes(split) for cell in cells) for split in splits)
