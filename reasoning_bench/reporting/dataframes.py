"""The tables of some results, as pandas has them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.reporting import json_output
from reasoning_bench.reporting.summaries.comparisons import cells_of
from reasoning_bench.reporting.summaries.flat_table import FlatTable, flat_table
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.store.record import Point, Record

if TYPE_CHECKING:
    import pandas

CELL_COLUMNS = ["task", "architecture", "seed", "train_size"]
GAP_COLUMNS = ["task", "architecture", "reference", "train_size", "split"]
GAP_COLUMNS += ["gap", "low", "high", "seeds", "interval", "reason", "across_divisions"]
NEEDED_COLUMNS = ["task", "architecture", "target", "samples", "low", "high", "bound", "seeds"]
NEEDED_COLUMNS += ["reference", "ratio", "ratio_bound"]


def as_dataframe(summary: Summary, name: str) -> pandas.DataFrame:
    """Make the table of this name. It has its columns even if it has no rows."""
    if name not in TABLES:
        raise unknown("table", name, TABLES)
    try:
        import pandas
    except ImportError:
        raise InputError("to_dataframe() needs pandas: pip install pandas") from None
    table = TABLES[name](summary)
    return pandas.DataFrame(table.lines, columns=table.columns)


def _cells(summary: Summary) -> FlatTable:
    return flat_table(summary.comparisons)


def _gaps(summary: Summary) -> FlatTable:
    lines = []
    for comparison in summary.comparisons:
        for entry in json_output.gap_entries(comparison):
            for split, gap in entry["by_split"].items():
                lines.append(entry | gap | {"split": split})
    return FlatTable(GAP_COLUMNS, lines)


def _sizes(summary: Summary) -> FlatTable:
    lines = []
    for comparison in summary.comparisons:
        for cell in comparison.cells:
            for objects, split in comparison.sized.items():
                if split in cell.evaluations:
                    result = cell.evaluations[split]
                    scores = {"accuracy": result.accuracy, "exact": result.exact}
                    lines.append(_names(cell) | {"objects": objects} | scores)
    return FlatTable([*CELL_COLUMNS, "objects", "accuracy", "exact"], lines)


def _learning(summary: Summary) -> FlatTable:
    lines = []
    for cell in cells_of(summary.comparisons):
        lines += [_names(cell) | point.model_dump() for point in cell.curve]
    return FlatTable([*CELL_COLUMNS, *Point.model_fields], lines)


def _samples_needed(summary: Summary) -> FlatTable:
    lines = []
    for curves in summary.curves:
        lines += json_output.curve_entries(curves)
    return FlatTable(NEEDED_COLUMNS, lines)


def _names(cell: Record) -> dict[str, object]:
    return {
        "task": cell.labels.task,
        "architecture": cell.labels.architecture,
        "seed": cell.spec.seed,
        "train_size": cell.spec.recipe["train_size"],
    }


TABLES: dict[str, Callable[[Summary], FlatTable]] = {
    "cells": _cells,
    "gaps": _gaps,
    "sizes": _sizes,
    "learning": _learning,
    "samples_needed": _samples_needed,
}
