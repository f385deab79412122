"""What every format says about a comparison, as plain text."""

from collections.abc import Sequence

from reasoning_bench.reporting.summary import ALIGNED, IMPROVING, PARTIAL, UNTUNED, Comparison, Gap
from reasoning_bench.reporting.text import counted, duration, percent, points

SMOKE = "The smoke preset only shows that things run: its accuracies mean nothing."


def finding(comparison: Comparison) -> str:
    """The alignment gap in one sentence."""
    row, reference = comparison.headline(), comparison.newest.reference
    if row is None or row is comparison.reference:
        return f"No gap to measure on {comparison.task}: {reference} is the reference itself."
    if (gap := comparison.gap(row)).interval is None:
        return f"No gap to measure on {comparison.task}: {gap.reason}."
    aligned = row.first.aligned
    absent = f"the aligned {aligned} did not run" if aligned else "the task declares no aligned one"
    role = (
        "the aligned architecture"
        if row.first.is_aligned
        else f"the best on validation, as {absent}"
    )
    value, low, high = gap.interval.value, gap.interval.low, gap.interval.high
    over = counted(gap.seeds, "seed") if gap.over == "seeds" else "test problems"
    verdict = "" if low > 0 else ", which is no clear difference" if high >= 0 else ""
    verdict = verdict or (", against the theory" if high < 0 and row.first.is_aligned else "")
    return (
        f"Alignment gap on {comparison.task}: {row.label}, {role}, scores "
        f"{abs(100 * value):.1f} points {'above' if value >= 0 else 'below'} {reference} "
        f"(95% interval over {over}: {points(low)} to {points(high)}){verdict}."
    )


def detail(comparison: Comparison, published: bool = True) -> list[list[str]]:
    """One task's table as plain text, with its headings first and its baselines last."""
    splits = ["train", "test", *comparison.harder]
    table = [["architecture", "parameters", *splits, "gap [95%]", "published", "time"]]
    for row in comparison.rows:
        figure = row.published() if published else None
        table.append(
            [
                f"{row.label} {row.marks}".strip(),
                f"{row.first.parameters:,}" if row.done else "",
                *(row.shown(split) for split in splits),
                "reference" if row is comparison.reference else gap_text(comparison.gap(row)),
                f"{100 * figure.accuracy:g}" if figure else "",
                duration(row.seconds) if row.done else "",
            ]
        )
    table.append(["baseline", "", *(percent(comparison.baseline(x)) for x in splits), "", "", ""])
    if not any(line[-2] for line in table[1:]):
        table = [[*line[:-2], line[-1]] for line in table]
    return table


def notes(comparisons: Sequence[Comparison], with_gaps: bool = False) -> list[tuple[str, str]]:
    """What the marks mean, and every reason for a missing number, each with a style."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    meanings = {
        f"{ALIGNED} aligned": with_gaps and any(row.first.is_aligned for row in rows),
        f"{UNTUNED} untuned": with_gaps and any(UNTUNED in row.marks for row in rows),
        f"{IMPROVING} still improving": any(row.improving for row in rows),
        f"{PARTIAL} mean of the finished seeds only": any(
            0 < len(r.done) < len(r.cells) for r in rows
        ),
    }
    lines = ["   ".join(meaning for meaning, used in meanings.items() if used)]
    gaps = [one.gap(row) for one in comparisons for row in one.rows if row is not one.reference]
    if with_gaps and any(gap.over == "problems" for gap in gaps):
        lines.append("An interval from one seed leaves out training's variation; try --seeds 3.")
    if with_gaps and any(gap.interval and gap.reason for gap in gaps):
        lines.append("A gap uses only the seeds that both sides finished.")
    if overlapping := {one.task: 0 for one in comparisons if one.recipe.get("overlap")}:
        lines.append(
            f"With overlap=true, test problems may occur in training: {', '.join(overlapping)}."
        )
    declined: dict[tuple[str, str], dict[str, None]] = {}
    for row in rows:
        for cell in row.cells:
            if cell.status == "unsupported":
                declined.setdefault((row.label, str(cell.reason)), {})[cell.task] = None
            for name, split in cell.splits.items():
                if split.reason:
                    declined.setdefault((row.label, split.reason), {})[f"{cell.task} {name}"] = None
    lines += [f"n/a: {label} on {', '.join(on)}: {why}" for (label, why), on in declined.items()]
    styled = [(line, "dim") for line in lines if line]
    for cell in (cell for row in rows for cell in row.failed):
        which = f"{cell.architecture} on {cell.task}, seed {cell.seed}"
        styled.append((f"failed: {which}: {cell.reason}", "red"))
    if any(row.first.preset == "smoke" for row in rows):
        styled.append((SMOKE, "yellow"))
    return styled


def gap_text(gap: Gap) -> str:
    if (found := gap.interval) is None:
        return "n/a"
    return f"{points(found.value)} [{percent(found.low)}, {percent(found.high)}]"


def budget(comparison: Comparison) -> str:
    recipe, seeds = comparison.recipe, {cell.seed for row in comparison.rows for cell in row.cells}
    return (
        f"{counted(recipe['train_size'], 'sample')}, {counted(recipe['steps'], 'step')} of "
        f"{recipe['batch_size']}, {counted(len(seeds), 'seed')}"
    )
