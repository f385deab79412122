"""The summaries as `--json` shows them. Keys are only ever added."""

from typing import Any

from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.gaps import Gap
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.suites import SuiteSummary
from reasoning_bench.reporting.summaries.theory import InSamples, InScore, InShifts, TheoryTest
from reasoning_bench.reporting.summaries.verdicts import tally_of

JSON_FORMAT = 1  # it stays, whatever becomes of the stored format

JsonObject = dict[str, Any]


def gap_entries(comparison: Comparison) -> list[JsonObject]:
    """List the gap of each row that is not the reference."""
    if not comparison.reference_label:
        return []
    rows = [row for row in comparison.rows if row is not comparison.reference]
    return [_gap_entry(comparison, row) for row in rows]


def curve_entries(curves: Curves) -> list[JsonObject]:
    """List the samples that each architecture needs, and their ratio to the reference's."""
    entries = []
    for label in curves.labels:
        needed = curves.needed(label)
        times, bound = curves.ratio(label)
        entry = {
            "task": curves.task,
            "architecture": label,
            "target": curves.target,
            "samples": _rounded(needed.samples),
            "low": _rounded(needed.low),
            "high": _rounded(needed.high),
            "bound": needed.bound,
            "seeds": len(curves.crossings(label)),
            "reference": curves.reference_label,
            "ratio": times,
            "ratio_bound": bound,
        }
        entries.append(entry)
    return entries


def theory_entry(test: TheoryTest) -> JsonObject:
    """Give a task's verdict on the theory, and what it rests on."""
    entry = {
        "task": test.comparison.task,
        "aligned": test.aligned.label,
        "verdict": test.outcome,
        "score": _against(test.score) | _gap(test.score.gap),
        "samples": None,
        "shifts": None,
    }
    if test.samples:
        times, bound = test.samples.ratio
        entry["samples"] = _against(test.samples) | {"ratio": times, "ratio_bound": bound}
    if shifts := test.shifts:
        counts = {"passed": shifts.own, "rival_passed": shifts.rivals, "total": shifts.total}
        entry["shifts"] = _against(shifts) | counts
    return entry


def _against(way: InScore | InSamples | InShifts) -> JsonObject:
    return {"rival": way.rival.label, "standing": way.standing.value}


def suite_entries(suite: SuiteSummary) -> list[JsonObject]:
    """List the mean of each architecture that has one."""
    entries = []
    for label, mean in suite.means.items():
        if mean is None:
            continue
        tally = tally_of(suite.comparisons, label)
        entry = {
            "suite": suite.name,
            "architecture": label,
            "division": suite.division(label),
            "focus": label == suite.focus_label,
            "mean": mean.interval.value,
            "deviation": mean.deviation,
            "low": mean.interval.low,
            "high": mean.interval.high,
            "exact": mean.exact,
            "tasks": mean.tasks,
            "learnt": tally.learnt if tally.judged else None,
            "judged": tally.judged,
            "seeds": mean.seeds,
            "complete": suite.is_complete(mean),
            "preset": suite.budget.preset,
            "overrides": suite.budget.overrides,
            "reference": suite.reference_label,
            "gaps": _suite_gaps(suite, label),
        }
        entries.append(entry)
    return entries


def _suite_gaps(suite: SuiteSummary, label: str) -> list[JsonObject]:
    """List how far an architecture's mean lies above that of each other one."""
    entries = []
    for other, mean in suite.means.items():
        if mean is not None and other != label:
            lead = suite.lead(label, other)
            entries.append({"against": other, **_gap(lead.gap), "tasks": lead.tasks})
    return entries


def _gap_entry(comparison: Comparison, row: Row) -> JsonObject:
    is_headline = row is comparison.headline()
    splits = comparison.test_splits_and_shifts
    by_split = {split: _gap(comparison.gap(row, split)) for split in splits}
    return {
        "task": comparison.task,
        "architecture": row.label,
        "best_rival": _gap_to_rival(comparison, row) if is_headline else None,
        "reference": comparison.reference_label_of(row),
        "aligned": row.is_aligned,
        "headline": is_headline,
        **_gap(comparison.gap(row)),
        "train_size": comparison.budget.samples,
        "searched": comparison.is_searched,
        "split": comparison.split,
        "by_split": by_split,
    }


def _gap_to_rival(comparison: Comparison, row: Row) -> JsonObject | None:
    rival = comparison.rival(row)
    if rival is None:
        return None
    return {"architecture": rival.label, **_gap(comparison.lead(row, rival))}


def _gap(gap: Gap) -> JsonObject:
    interval = gap.interval
    return {
        "gap": interval.value if interval else None,
        "low": interval.low if interval else None,
        "high": interval.high if interval else None,
        "seeds": gap.seeds,
        "interval": gap.over,
        "reason": gap.reason,
        "across_divisions": gap.across_divisions,
    }


def _rounded(samples: float | None) -> int | None:
    return None if samples is None else round(samples)
