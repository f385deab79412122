"""The small print: what limits a number, why one is missing, and where they are all from."""

from collections import Counter
from collections.abc import Sequence

from reasoning_bench.reporting.summaries import incidents
from reasoning_bench.reporting.summaries.comparisons import Comparison, rows_of
from reasoning_bench.reporting.summaries.gaps import Gap
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.reporting.summaries.provenance import origin_of
from reasoning_bench.reporting.text import counted
from reasoning_bench.specs import syntax

ONE_SEED = "An interval from one seed leaves out training's variation; try --seeds 3."


def about_gaps(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what the gaps of these comparisons leave out."""
    gaps: list[Gap] = []
    for comparison in comparisons:
        gaps += [comparison.gap(row) for row in comparison.rows if row is not comparison.reference]

    lines = []
    if any(gap.over == "problems" for gap in gaps):
        lines.append(ONE_SEED)
    if any(gap.interval and gap.reason for gap in gaps):
        lines.append("A gap uses only the seeds that both sides finished.")
    if any(row.done and row.accuracy("validation") is None for row in rows_of(comparisons)):
        lines.append("Validation picks the best rival, so a row that lacks that split comes last.")
    return lines


def about_metrics(comparisons: Sequence[Comparison]) -> list[str]:
    """Name the tasks' own metrics, where a heading over several tasks may not."""
    if len({comparison.task for comparison in comparisons}) == 1:
        return []
    lines = []
    for comparison in comparisons:
        if comparison.metric:
            lines.append(f"The score on {comparison.task} is: {comparison.metric}.")
    return _distinct(lines)


def about_tuning(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what the tasks' suggestions made of each architecture."""
    clauses_by_task: dict[str, list[str]] = {}
    for comparison in comparisons:
        for row in comparison.rows:
            if row.done and row.suggested:
                values = syntax.write("", row.suggested).lstrip(":")
                clauses = clauses_by_task.setdefault(comparison.task, [])
                clauses.append(f"{row.label} has {values}")

    lines = []
    for task, clauses in clauses_by_task.items():
        lines.append(f"Tuned for {task}: {'; '.join(_distinct(clauses))}.")
    return lines


def about_training(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what was decided about the recipe and the data."""
    lines = []
    if any(comparison.ablations for comparison in comparisons):
        lines.append("An ablation keeps the learning rate of the whole network.")

    overlapping = [
        comparison.task for comparison in comparisons if comparison.recipe.get("overlap")
    ]
    if overlapping:
        tasks = ", ".join(_distinct(overlapping))
        lines.append(f"With overlap=true, test problems may occur in training: {tasks}.")

    for note in incidents.noted(comparisons):
        line = f"{note.task}: {note.message}"
        if note.split is not None:
            line += f" ({note.split})"
        lines.append(line)
    return _distinct(lines)


def about_declined(comparisons: Sequence[Comparison]) -> list[str]:
    """Give the reason for each "n/a", once for all the tasks and splits where it holds."""
    places: dict[tuple[str, str], list[str]] = {}
    for refusal in incidents.declined(comparisons):
        key = (refusal.architecture, refusal.message)
        places.setdefault(key, []).append(_place(refusal.task, refusal.split))

    lines = []
    for (architecture, reason), where in places.items():
        lines.append(f"n/a: {architecture} on {', '.join(_distinct(where))}: {reason}")
    return lines


def about_failures(comparisons: Sequence[Comparison]) -> list[str]:
    """Give the reason for each failure."""
    lines = []
    for failure in incidents.failed(comparisons):
        which = f"{failure.architecture} on {_place(failure.task, failure.split)}"
        lines.append(f"failed: {which}, seed {failure.seed}: {failure.message}")
    return lines


def about_preset(comparisons: Sequence[Comparison]) -> list[str]:
    """Warn if any of the numbers are from the smoke preset."""
    if any(row.preset == "smoke" for row in rows_of(comparisons)):
        return ["The smoke preset only shows that things run: its accuracies mean nothing."]
    return []


def about_origin(comparisons: Sequence[Comparison]) -> str:
    """State what tells a reader whether the numbers of two tables can be compared."""
    origin = origin_of(comparisons)
    versions = ", ".join(origin.versions) or "unknown"
    presets = ", ".join(origin.presets)
    seeds = ", ".join(map(str, origin.seeds))
    return f"reasoning-bench {versions}; preset {presets}; seeds {seeds}; data {origin.data_hash}."


def closing_remarks(summary: Summary) -> list[str]:
    """Name the cells that were left out, and follow that with the command's own remarks."""
    by_reason: dict[str, Counter[str]] = {}
    for left_out in summary.set_aside:
        which = f"{left_out.architecture} on {_place(left_out.task, left_out.split)}"
        counts = by_reason.setdefault(left_out.reason.capitalize(), Counter())
        counts[which] += 1

    lines = []
    for reason, counts in by_reason.items():
        cells = [f"{which} ({counted(count, 'cell')})" for which, count in counts.items()]
        lines.append(f"{reason}, and left out: {', '.join(cells)}.")
    return [*lines, *summary.remarks]


def _place(task: str, split: str | None) -> str:
    return f"{task} {split}" if split else task


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))
