"""Comparisons as tables and sentences for a terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from reasoning_bench.reporting.summary import Comparison, Gap, Row, gap_between
from reasoning_bench.reporting.text import counted, duration, percent, plain, points

ALIGNED, UNTUNED, IMPROVING, PARTIAL = "*", "~", "^", "!"


def new_table(*headings: str, text_columns: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(
            plain(heading), justify="left" if index < text_columns else "right", overflow="fold"
        )
    return table


def score(row: Row | None, split: str, marks: str = "") -> Text:
    if row is None:
        return Text("")
    if not row.done:
        return Text("failed", "red") if row.failed else Text("n/a", "dim")
    if split == "test":
        marks += IMPROVING * row.improving + PARTIAL * (len(row.done) < len(row.cells))
    return Text(marks + percent(row.accuracy(split)), "bold" if ALIGNED in marks else "")


def single(comparison: Comparison) -> RenderableType:
    """One task: a row for each architecture, then the gap in a sentence."""
    splits = ["train", "test", *comparison.harder]
    headings = [name.replace("-", "\n", 1) if ":" not in name else name for name in splits]
    table = new_table("architecture", "parameters", *headings, "gap [95%]", "time")
    for row in comparison.rows:
        table.add_row(
            plain(f"{row.label} {_marks(row)}".strip(), "bold" if row.first.is_aligned else ""),
            f"{row.first.parameters:,}" if row.done else "",
            *(score(row, split) for split in splits),
            Text("reference", "dim") if row is comparison.reference else _gap(comparison.gap(row)),
            duration(fmean(cell.seconds for cell in row.done)) if row.done else "",
        )
    table.add_row("baseline", "", *(percent(comparison.baseline(s)) for s in splits), style="dim")
    heading = plain(f"{comparison.task}: accuracy (%) with {_budget(comparison)}", "bold")
    return Group(heading, table, *footnotes([comparison], True), "", plain(finding(comparison)))


def grid(comparisons: Sequence[Comparison], split: str = "test") -> Table:
    """Architectures against tasks."""
    table = new_table(
        f"{split} (%)", *(title.replace("-", "-\n", 1) for title in _titles(comparisons))
    )
    columns = [{row.label: row for row in comparison.rows} for comparison in comparisons]
    for label in dict.fromkeys(label for column in columns for label in column):
        rows = [column.get(label) for column in columns]
        if split == "test" or any(row and row.accuracy(split) is not None for row in rows):
            table.add_row(plain(label), *(score(row, split, _marks(row)) for row in rows))
    table.add_row("baseline", *(percent(one.baseline(split)) for one in comparisons), style="dim")
    return table


def matrix(comparisons: Sequence[Comparison]) -> RenderableType:
    """Several tasks: the grid, a grid for each harder split, and each task's gaps."""
    parts: list[RenderableType] = [grid(comparisons), ""]
    for split in dict.fromkeys(name for one in comparisons for name in one.harder):
        parts += [grid([one for one in comparisons if split in one.harder], split), ""]
    gaps = new_table(
        "task",
        "architecture",
        "gap to reference [95%]",
        "gap to best of another family",
        text_columns=4,
    )
    budgets = new_table(
        "task", "samples", "steps", "batch", "seeds", "its parameters", "its training (%)"
    )
    for title, comparison in zip(_titles(comparisons), comparisons, strict=True):
        if (row := comparison.headline()) is None:
            continue
        rival, recipe = comparison.rival(row), comparison.recipe
        gaps.add_row(
            plain(title),
            plain(row.label + (f" {ALIGNED}" if row.first.is_aligned else " (best on validation)")),
            _gap(comparison.gap(row)) + plain(f" {comparison.newest.reference}"),
            _gap(gap_between(row, rival)) + plain(f" {rival.label}") if rival else "",
        )
        counts = recipe["train_size"], recipe["steps"], recipe["batch_size"], len(row.cells)
        sizes = [f"{count:,}" for count in (*counts, row.first.parameters or 0)]
        budgets.add_row(plain(title), *sizes, score(row, "train"))
    if gaps.rows:
        parts += [gaps, "", budgets]
    return Group(*parts, *footnotes(comparisons, True))


def finding(comparison: Comparison) -> str:
    """The alignment gap in one sentence."""
    row, reference = comparison.headline(), comparison.newest.reference
    if row is None or row is comparison.reference:
        return f"No alignment gap on {comparison.task}: {reference} is the reference itself."
    if (gap := comparison.gap(row)).interval is None:
        return f"No alignment gap on {comparison.task}: {gap.reason}."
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


def footnotes(comparisons: Sequence[Comparison], with_gaps: bool = False) -> list[RenderableType]:
    """What the marks mean, and every reason for a missing number."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    meanings = {
        f"{ALIGNED} aligned": with_gaps and any(row.first.is_aligned for row in rows),
        f"{UNTUNED} untuned": with_gaps and any(UNTUNED in _marks(row) for row in rows),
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
    notes: list[RenderableType] = [plain(line, "dim") for line in lines if line]
    for cell in (cell for row in rows for cell in row.failed):
        notes.append(
            plain(
                f"failed: {cell.architecture} on {cell.task}, seed {cell.seed}: {cell.reason}",
                "red",
            )
        )
    if any(row.first.preset == "smoke" for row in rows):
        notes.append(
            plain(
                "The smoke preset only shows that things run: its accuracies mean nothing.",
                "yellow",
            )
        )
    return ["", *notes] if notes else []


def plan_table(plan: Mapping[str, Any]) -> RenderableType:
    """A dry run."""
    table = new_table(
        "task", "architecture", "seed", "samples", "steps", "time", "memory", text_columns=2
    )
    for cell in plan["cells"]:
        cost = [duration(cell["seconds"]), f"{cell['bytes'] / 1e9:.1f} GB"]
        cost = ["done", ""] if cell["done"] else ["n/a", ""] if cell["reason"] else cost
        counts = (f"{cell[key]:,}" for key in ("seed", "train_size", "steps"))
        table.add_row(plain(cell["task"]), plain(cell["architecture"]), *counts, *cost)
    reasons = {f"n/a: {c['architecture']}: {c['reason']}": 0 for c in plan["cells"] if c["reason"]}
    done = sum(cell["done"] for cell in plan["cells"])
    total = f"{counted(len(plan['cells']), 'cell')}, {done:,} done."
    if done < len(plan["cells"]):
        total += (
            f" The rest should take about {duration(plan['seconds'])} and "
            f"{plan['bytes'] / 1e9:.1f} GB with {counted(plan['workers'], 'worker')}."
        )
    return Group(table, *(plain(reason, "dim") for reason in reasons), "", plain(total))


def _marks(row: Row | None) -> str:
    if row is None:
        return ""
    return ALIGNED * row.first.is_aligned + UNTUNED * (bool(row.done) and not row.first.tuned)


def _gap(gap: Gap) -> Text:
    if gap.interval is None:
        return Text("n/a", "dim")
    found = gap.interval
    return Text(f"{points(found.value)} [{percent(found.low)}, {percent(found.high)}]")


def _budget(comparison: Comparison) -> str:
    recipe, seeds = comparison.recipe, {cell.seed for row in comparison.rows for cell in row.cells}
    return (
        f"{counted(recipe['train_size'], 'sample')}, {counted(recipe['steps'], 'step')} of "
        f"{recipe['batch_size']}, {counted(len(seeds), 'seed')}"
    )


def _titles(comparisons: Sequence[Comparison]) -> list[str]:
    """Each task's label, numbered where it comes at several budgets."""
    totals, seen = Counter(one.task for one in comparisons), Counter[str]()
    titles = []
    for one in comparisons:
        seen[one.task] += 1
        titles.append(f"{one.task} ({seen[one.task]})" if totals[one.task] > 1 else one.task)
    return titles
