"""Results as CSV and Markdown. Whatever a plugin or a user wrote stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.suites import suites_of
from reasoning_bench.reporting.summary import Comparison, titles
from reasoning_bench.reporting.text import printable
from reasoning_bench.reporting.wording import budget, detail, finding, legend, notes, origin, tuned
from reasoning_bench.specs.syntax import as_text


def flat_table(comparisons: Sequence[Comparison]) -> tuple[list[str], list[dict[str, Any]]]:
    """The columns, and a line for each cell and split. Parameters are as in `task.objects`."""
    columns = [
        *("task", "task_version", "architecture", "family", "is_aligned", "seed", "status"),
        *("train_size", "steps", "batch_size", "lr"),
        *("split", "accuracy", "baseline", "problems", "reason"),
        *("parameters", "seconds", "identity", "exact", "split_status", "elsewhere"),
    ]
    lines, more = [], set[str]()
    for cell in (cell for one in comparisons for row in one.rows for cell in row.cells):
        parameters = {
            f"{owner}.{key}": as_text(x) if isinstance(x, list) else x
            for owner in ("task", "architecture")
            for key, x in getattr(cell, f"{owner}_parameters").items()
        }
        splits = [
            vars(x) | {"split": name, "task": cell.task, "split_status": x.status}
            for name, x in cell.splits.items()
        ]
        for split in splits or [{}]:
            values = vars(cell) | cell.recipe | split
            values |= dict.fromkeys(("steps", "batch_size", "lr", "seconds") * cell.elsewhere)
            lines.append({key: values.get(key) for key in columns} | parameters)
        more.update(parameters)
    return columns + sorted(more), lines


def as_csv(comparisons: Sequence[Comparison], remarks: Sequence[str]) -> str:
    """The flat table, then a line of the status `remark` for each remark."""
    columns, lines = flat_table(comparisons)
    writer = csv.DictWriter(buffer := io.StringIO(), columns)
    writer.writeheader()
    for line in (*lines, *({"status": "remark", "reason": remark} for remark in remarks)):
        writer.writerow({key: _inert(x) for key, x in line.items()})
    return buffer.getvalue()


def as_markdown(
    comparisons: Sequence[Comparison], curves: Sequence[Curves], remarks: Sequence[str]
) -> str:
    parts = []
    for suite in suites_of(comparisons)[0]:
        parts += [f"## {_markdown(suite.heading())}", markdown_table(suite.table())]
        lines = [legend(suite.comparisons, True), *suite.sentences(), *tuned(suite.comparisons)]
        lines.append(origin(suite.comparisons))
        parts.append("\n".join(f"- {_markdown(line)}" for line in lines if line))
    for title, comparison in zip(titles(comparisons), comparisons, strict=True):
        parts += [f"## {_markdown(title)}", _markdown(finding(comparison))]
        parts += [f"Accuracy (%) with {budget(comparison)}.", markdown_table(detail(comparison))]
        lines = [line for line, _ in notes([comparison], True)] + [origin([comparison])]
        parts.append("\n".join(f"- {_markdown(line)}" for line in lines))
    for one in curves:
        parts += [
            f"## {_markdown(one.points[0].task)}: samples needed",
            markdown_table(one.table()),
        ]
        parts.append("\n".join(f"- {_markdown(line)}" for line in one.sentences()))
    return "\n\n".join(filter(None, [*parts, *map(_markdown, remarks)])) + "\n"


def markdown_table(table: list[list[str]], text_columns: int = 1) -> str:
    lines = ["| " + " | ".join(map(_markdown, line)) + " |" for line in table]
    rule = "|" + "---|" * text_columns + "--:|" * (len(table[0]) - text_columns)
    return "\n".join([lines[0], rule, *lines[1:]])


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~$&#])", r"\\\1", printable(text).replace("\n", " "))
