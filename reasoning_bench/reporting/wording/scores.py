"""Scores and gaps as they stand in a table."""

from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.gaps import Gap
from reasoning_bench.reporting.summaries.rows import Absence, Row
from reasoning_bench.reporting.summaries.statistics import Interval, Needed
from reasoning_bench.reporting.text import percent, points
from reasoning_bench.reporting.wording.divisions import ACROSS
from reasoning_bench.reporting.wording.marks import SCORE_MARKS, exact_differs, symbols

ABSENCES = {Absence.FAILED: "failed", Absence.DECLINED: "n/a", Absence.NOT_SCORED: "not scored"}


def score_text(row: Row, split: str) -> str:
    """Write a row's accuracy in percent, with its marks and its exact, or why there is none."""
    absence = row.absence(split)
    if absence is not None:
        return ABSENCES[absence]
    accuracy = row.accuracy(split)
    text = percent(accuracy)
    if split in ("test", row.headline_split):
        text = symbols(row, SCORE_MARKS) + text
    if split != "train":
        text += exact_suffix(accuracy, row.exact(split))
    if row.lacks_seeds(split):
        text += f" n={len(row.splits(split))}"
    return text


def counted_score(row: Row, split: str, with_count: bool) -> str:
    """Write a row's score, and if asked its number of seeds, unless the score gives that itself."""
    text = score_text(row, split)
    if with_count and row.done and not row.lacks_seeds(split):
        text += f" n={len(row.done)}"
    return text


def score_with_seeds(comparison: Comparison, row: Row, split: str) -> str:
    """Write a row's score, its number of seeds if the rows differ in that, and its choices."""
    text = counted_score(row, split, comparison.has_uneven_seeds)
    if row.done:
        text += choices_suffix(row)
    return text


def choices_suffix(row: Row) -> str:
    """Write what tuning chose that a label would hide, such as a `gnn-max` that reads out a sum."""
    return "".join(f" {key}={value}" for key, value in row.suggested_choices.items())


def exact_suffix(accuracy: float | None, exact: float | None) -> str:
    """Write the share of wholly right problems in brackets, unless it repeats the accuracy."""
    if exact_differs(accuracy, exact):
        return f" ({percent(exact)})"
    return ""


def percent_or_blank(fraction: float | None) -> str:
    """Write a fraction in percent, and nothing for a missing one."""
    return "" if fraction is None else percent(fraction)


def count_or_blank(count: int | None) -> str:
    """Write a count with its thousands apart, and nothing for a missing one."""
    return "" if count is None else f"{count:,}"


def gap_text(gap: Gap) -> str:
    """Write a gap in points, with its interval."""
    interval = gap.interval
    if interval is None:
        return "n/a"
    decimals = decimals_for(interval)
    low = percent(interval.low, decimals)
    high = percent(interval.high, decimals)
    return f"{points(interval.value, decimals)} [{low}, {high}]{across_suffix(gap)}"


def across_suffix(gap: Gap) -> str:
    """Write the mark of a gap across divisions, and nothing for one within a division."""
    return f" {ACROSS}" if gap.across_divisions else ""


def decimals_for(interval: Interval) -> int:
    """Choose one decimal for a gap, or two if its ends would otherwise look the same."""
    return 2 if percent(interval.low) == percent(interval.high) else 1


def ends_text(gap: Interval) -> str:
    """Write the ends of a gap's interval in points."""
    decimals = decimals_for(gap)
    return f"{points(gap.low, decimals)} to {points(gap.high, decimals)}"


def needed_text(needed: Needed) -> str:
    """Write the samples that reach a target, as an estimate or a bound."""
    if needed.samples is None:
        return "unknown"
    text = f"{needed.bound} {needed.samples:,.0f}"
    if needed.low:
        text += f" [{needed.low:,.0f}, {needed.high:,.0f}]"
    return text
