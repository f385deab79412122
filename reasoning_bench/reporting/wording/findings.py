"""What a comparison or a sample curve shows, in a sentence or two."""

import math

from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.statistics import Interval, RatioBound
from reasoning_bench.reporting.text import points, rounded_percent
from reasoning_bench.reporting.wording.scores import ends_text, needed_text

AS_MANY = "about as many"
INVERSE_BOUNDS: dict[RatioBound, RatioBound] = {
    "about": "about",
    "at least": "at most",
    "at most": "at least",
}


def finding(comparison: Comparison) -> str:
    """State what the ablations changed, or else the alignment gap and the gap to the best rival."""
    whole_networks = dict.fromkeys(row.reference_label for row in comparison.ablations)
    if whole_networks:
        return " ".join(_ablation_finding(comparison, whole) for whole in whole_networks)
    return _alignment_finding(comparison)


def curve_findings(curves: Curves) -> list[str]:
    """State how many times fewer samples than the reference each architecture needs."""
    sentences = []
    for label in curves.labels:
        if label != curves.reference_label and curves.reference_label:
            sentences.append(_ratio_finding(curves, label))
    most_seeds = max(len(curves.crossings(label)) for label in curves.labels)
    if most_seeds == 1:
        sentences.append("One seed gives no interval; add --seeds 3 or more.")
    return sentences


def _alignment_finding(comparison: Comparison) -> str:
    reference = comparison.reference_label
    no_gap = f"No gap to measure on {comparison.task}"
    if not reference:
        return f"{no_gap}: there is no reference."
    row = comparison.headline()
    if row is None:
        return f"{no_gap}: {reference} is the reference itself."
    if row is comparison.reference:
        return _reference_finding(comparison, row)
    gap = comparison.gap(row)
    if gap.interval is None:
        return f"{no_gap}: {gap.reason}."

    opponent = comparison.reference_label_of(row)
    sentence = _gap_sentence(comparison, row, _role(row), opponent, gap.interval, gap.seeds)
    sentence += _across(row, comparison.reference_of(row))
    about_rival = _rival_finding(comparison, row)
    if about_rival:
        return f"{sentence} {about_rival}"
    return sentence


def _reference_finding(comparison: Comparison, row: Row) -> str:
    """State the gap of an aligned architecture that is the reference too, to the best other row."""
    no_gap = f"No gap to measure on {comparison.task}"
    other = comparison.rival(row) or comparison.best_other(row)
    if other is None:
        return f"{no_gap}: {comparison.reference_label} is the reference itself."
    gap = comparison.lead(row, other)
    if gap.interval is None:
        return f"{no_gap}: {gap.reason}."
    role = f"{_role(row)} and the reference"
    opponent = f"its best rival, {other.label}"
    sentence = _gap_sentence(comparison, row, role, opponent, gap.interval, gap.seeds)
    return sentence + _across(row, other)


def _across(row: Row, other: Row | None) -> str:
    """Add a sentence to a gap between rows of different divisions."""
    if other is None or other.division == row.division:
        return ""
    return f" That gap is across divisions: {row.division} against {other.division}."


def _gap_sentence(
    comparison: Comparison, row: Row, role: str, opponent: str, gap: Interval, seeds: int
) -> str:
    place = comparison.task
    if comparison.split != "test":
        place += f", on its {comparison.split} split"
    if comparison.metric:
        place += f" (score: {comparison.metric})"
    over = "test problems"
    if seeds > 1:
        over = f"{seeds} seeds and test problems"
    subject = "Gap" if row.is_focus and not row.is_aligned else "Alignment gap"
    return (
        f"{subject} on {place}: {row.label}, {role}, scores {_distance(gap.value)} {opponent} "
        f"(95% interval over {over}: {ends_text(gap)}){_verdict(row, gap)}."
    )


def _role(row: Row) -> str:
    """Say why the gap is about this row."""
    if row.is_aligned:
        return "the aligned architecture"
    if row.is_focus:
        return "in focus"
    if row.made_elsewhere:
        return "made elsewhere"
    if row.aligned_label:
        return f"the best on validation, as the aligned {row.aligned_label} did not run"
    return "the best on validation, as the task declares no aligned one"


def _verdict(row: Row, gap: Interval) -> str:
    """Qualify a gap that is not a clear lead."""
    if gap.low <= 0 <= gap.high:
        return ", which is no clear difference"
    if gap.high < 0 and row.is_aligned:
        return ", against the theory"
    return ""


def _rival_finding(comparison: Comparison, row: Row) -> str | None:
    rival = comparison.rival(row)
    if rival is None:
        return None
    if rival is comparison.reference_of(row):
        finished = [other for other in comparison.rows if other.done]
        return "That is also its best rival." if len(finished) > 2 else None
    lead = comparison.lead(row, rival).interval
    if lead is None:
        return None
    sentence = (
        f"It scores {_distance(lead.value)} its best rival, {rival.label} ({ends_text(lead)})."
    )
    return sentence + _across(row, rival)


def _distance(gap: float) -> str:
    if rounded_percent(gap) == 0:
        return "the same as"
    side = "above" if gap > 0 else "below"
    return f"{abs(100 * gap):.1f} points {side}"


def _ablation_finding(comparison: Comparison, whole: str) -> str:
    """Name the parts of one network without which the score clearly changes, the worst first."""
    opening = f"Ablation of {whole} on {comparison.task}"
    changes: dict[Row, Interval] = {}
    for row in comparison.ablations:
        change = comparison.gap(row).interval
        if row.reference_label == whole and change is not None:
            changes[row] = change
    if not changes:
        return f"{opening}: there is no gap to measure."

    falls = []
    rises = []
    for row in sorted(changes, key=lambda row: changes[row].value):
        change = changes[row]
        part = f"{row.ablated} ({points(change.value)})"
        if change.high < 0:
            falls.append(part)
        elif change.low > 0:
            rises.append(part)

    clauses = []
    if falls:
        clauses.append(f"falls without {', '.join(falls)}")
    if rises:
        clauses.append(f"rises without {', '.join(rises)}")
    if not clauses:
        return f"{opening}: no part clearly matters."
    return f"{opening}: the score clearly {', and '.join(clauses)}."


def _ratio_finding(curves: Curves, label: str) -> str:
    reference = curves.reference_label
    times, bound = curves.ratio(label)
    if times is None:
        own = needed_text(curves.needed(label))
        theirs = needed_text(curves.needed(reference))
        return f"These sizes give no ratio between {label} ({own}) and {reference} ({theirs})."
    amount = times_text(times, bound)
    conjunction = "as" if amount == AS_MANY else "than"
    return f"{label} needs {amount} samples {conjunction} {reference}."


def times_text(times: float, bound: RatioBound) -> str:
    """Write how many times fewer something is, or if that is below one, how many times more."""
    direction = "fewer"
    if times < 1:
        direction = "more"
        times = 1 / times
        bound = INVERSE_BOUNDS[bound]
    shown = _rounded_ratio(times, bound)
    if shown == 1 and bound == "about":
        return AS_MANY
    return f"{bound} {shown:g}× {direction}"


def _rounded_ratio(times: float, bound: RatioBound) -> float:
    """Round to a whole number, or below ten to a tenth, so that a bound stays true."""
    scale = 1 if times >= 10 else 10
    scaled = round(times * scale, 6)  # or 2.9999999 would be floored to 2
    if bound == "at least":
        return math.floor(scaled) / scale
    if bound == "at most":
        return math.ceil(scaled) / scale
    return round(scaled) / scale
