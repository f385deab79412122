"""Comparisons as tables for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from reasoning_bench.reporting.suites import SuiteTable
from reasoning_bench.reporting.summary import (
    ALIGNED,
    OWN_TRAINING,
    UNTUNED,
    Comparison,
    Row,
    gap_between,
    row_labels,
    titles,
)
from reasoning_bench.reporting.text import counted, duration, percent, plain
from reasoning_bench.reporting.wording import budget, detail, finding, gap_text, notes


def new_table(*headings: str, text_columns: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(
            plain(heading), justify="left" if index < text_columns else "right", overflow="fold"
        )
    return table


def filled(lines: list[list[str]]) -> Table:
    """Headings, a line for each architecture, and the baselines."""
    table = new_table(*(x.replace("-", "\n", 1) if ":" not in x else x for x in lines[0]))
    for line in lines[1:-1]:
        table.add_row(
            *map(plain, line),
            style="bold" if line[0].rstrip(UNTUNED + OWN_TRAINING).endswith(ALIGNED) else "",
        )
    table.add_row(*lines[-1], style="dim")
    return table


def footnotes(comparisons: Sequence[Comparison], with_gaps: bool = False) -> list[RenderableType]:
    lines = [plain(line, style) for line, style in notes(comparisons, with_gaps)]
    return ["", *lines] if lines else []


def single(comparison: Comparison) -> RenderableType:
    """One task: a row for each architecture, then the gap in a sentence."""
    heading = plain(f"{comparison.task}: accuracy (%) with {budget(comparison)}", "bold")
    table = filled(detail(comparison, published=False))
    return Group(heading, table, *footnotes([comparison], True), "", plain(finding(comparison)))


def grid(comparisons: Sequence[Comparison], split: str = "test") -> Table:
    """Architectures against tasks."""
    table = new_table(
        f"{split} (%)", *(title.replace("-", "-\n", 1) for title in titles(comparisons))
    )
    columns = [{row.label: row for row in comparison.rows} for comparison in comparisons]
    for label in row_labels(comparisons):
        rows = [column.get(label) for column in columns]
        if split == "test" or any(row and row.shown(split) != "n/a" for row in rows):
            table.add_row(
                plain(label),
                *(_entry(one, row, split) for one, row in zip(comparisons, rows, strict=True)),
            )
    table.add_row("baseline", *(percent(one.baseline(split)) for one in comparisons), style="dim")
    return table


def matrix(comparisons: Sequence[Comparison]) -> RenderableType:
    """Several tasks: the grid, a grid for each harder split, and each task's gaps."""
    parts: list[RenderableType] = [grid(comparisons), ""]
    for split in dict.fromkeys(name for one in comparisons for name in one.harder):
        parts += [grid([one for one in comparisons if split in one.harder], split), ""]
    gaps, budgets = _gaps(comparisons)
    parts += (gaps, "") if gaps.rows else ()
    parts += [budgets] * bool(budgets.rows)
    return Group(*parts, *footnotes(comparisons, True))


def suite_table(one: SuiteTable) -> RenderableType:
    headings, *tasks, means, intervals = one.table()
    table = new_table(*(x.replace(":", ":\n").replace(",", ",\n") for x in headings))
    for line in tasks:
        table.add_row(*map(plain, line), end_section=line is tasks[-1])
    table.add_row(*map(plain, means), style="bold")
    table.add_row(*map(plain, intervals), style="dim")
    rivals = any(len(comparison.rows) > 1 for comparison in one.comparisons)
    gaps: list[RenderableType] = ["", _gaps(one.comparisons)[0]] if rivals else []
    sentences = (plain(line, "dim") for line in one.sentences())
    return Group(
        plain(one.heading(), "bold"), table, *gaps, *footnotes(one.comparisons, True), *sentences
    )


def _gaps(comparisons: Sequence[Comparison]) -> tuple[Table, Table]:
    """Each task's headline gaps, and the budgets at which they hold."""
    mixed = len(splits := {one.split for one in comparisons}) > 1
    heading = "gap" + f" on {min(splits)}" * (splits != {"test"} and not mixed) + " [95%]"
    gaps = new_table("task", "architecture", "against", "which is", heading, text_columns=4)
    budgets = new_table(
        "task", "samples", "steps", "batch", "seeds", "its parameters", "its training (%)"
    )
    for title, comparison in zip(titles(comparisons, mixed), comparisons, strict=True):
        if (row := comparison.headline()) is None:
            continue
        others = {
            "the reference": comparison.reference,
            "the best rival": comparison.rival(row),
            "the best of another family": comparison.rival(row, of_another_family=True),
        }
        role = f" {ALIGNED}" if row.first.is_aligned else " (best on validation)"
        first, recipe = [title, row.label + role], comparison.recipe
        for other in dict.fromkeys(filter(None, others.values())):
            which = next(key for key, one in others.items() if one is other)
            if other is not row:
                gap = gap_text(gap_between(row, other, comparison.split))
                gaps.add_row(*map(plain, [*first, other.label, which, gap]))
                first = ["", ""]
        counts = recipe["train_size"], recipe["steps"], recipe["batch_size"], len(row.done)
        sizes = ["" if x is None else f"{x:,}" for x in (*counts, row.first.parameters)]
        budgets.add_row(plain(title), *sizes, row.shown("train", False))
    return gaps, budgets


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


def _entry(comparison: Comparison, row: Row | None, split: str) -> Text:
    if row is None:
        return Text("")
    style = "red" if row.failed else "bold" if row.first.is_aligned else "" if row.done else "dim"
    return Text(row.marks + comparison.entry(row, split), style)
