"""One problem and its answer, in a few lines of text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsFloat

import numpy as np

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.hints import Hints, raw_column_names
from reasoning_bench.contracts.problems import Array, Problem

WIDTH = 100  # characters in a line
MOST_ROWS = 10  # of columns, and of a matrix
FEWEST_DIGITS = 2
MOST_DIGITS = 7
MOST_COMPARED = 12  # objects or edges, which is about as many as a line shows
ROOM_FOR_MORE = 16  # characters for ", and 1,234 more"
ROOM_FOR_DOTS = 4  # and for " ..."


def problem_lines(
    problem: Problem, hints: Hints, kinds: Kinds, *answers: tuple[str, Mapping[str, Array]]
) -> list[str]:
    """Write the objects side by side above their columns, and then whatever is not per object.

    Each answer comes with a word for it, such as "truth".
    """
    columns = list(zip(column_names(problem, hints), problem.nodes.T, strict=True))
    table = [("object", np.arange(len(problem.nodes))), *columns[:MOST_ROWS]]
    digits = _digits_for(problem)
    below = []
    if len(columns) > MOST_ROWS:
        below.append(f"and {len(columns) - MOST_ROWS} more columns")
    if problem.context is not None:
        below.append(listed("context", [number(value, digits) for value in problem.context]))
    if problem.edges is not None and problem.edge_features is not None:
        edges = zip(problem.edges, problem.edge_features, strict=True)
        below.append(listed("edges", [_edge_text(*edge, digits) for edge in edges]))

    for name, kind in kinds.items():
        for word, answer in answers:
            label = output_label(word, name, kinds)
            values = answer[name]
            if kind.per == "node":
                table.append((label, values))
            elif kind.per != "pair":
                below.append(listed(label, map(number, np.ma.ravel(values))))
            elif len(answers) == 1:  # two matrices would not fit in a few lines
                for index, row in enumerate(values[:MOST_ROWS]):
                    table.append((f"{label}, row {index}", row))
    return _aligned(table, digits) + below


def output_label(word: str, name: str, kinds: Kinds) -> str:
    """Follow a word with the name of an output, if the task has several."""
    return f"{word} {name}" if len(kinds) > 1 else word


def column_names(problem: Problem, hints: Hints) -> list[str]:
    """Name the columns of the raw data as the hints do, or else number them."""
    names = raw_column_names(hints)
    return names or [f"column {index}" for index in range(problem.nodes.shape[1])]


def listed(label: str, entries: Iterable[str]) -> str:
    """Write as many of the entries as fit in a line, and how many more there are."""
    texts = list(entries)
    widths = [len(text) + len(", ") for text in texts]
    fitting = len(texts)
    if len(label) + sum(widths) > WIDTH:
        fitting = _count_fitting(widths, WIDTH - ROOM_FOR_MORE - len(label))
    line = f"{label}: {', '.join(texts[:fitting]) or 'none'}"
    if fitting < len(texts):
        line += f", and {len(texts) - fitting:,} more"
    return line


def number(value: SupportsFloat, digits: int = FEWEST_DIGITS) -> str:
    """Write a value with so many decimals, or digits if it is small. A masked one is blank."""
    if value is np.ma.masked:
        return ""
    value = float(value)
    if abs(value) < 0.1:
        return f"{value:.{digits}g}"
    return f"{round(value, digits):.10g}"


def _digits_for(problem: Problem) -> int:
    """Choose so many digits that the values which are shown do not look tied where they are not."""
    columns = list(problem.nodes[:MOST_COMPARED].T)
    if problem.edge_features is not None:
        columns += list(problem.edge_features[:MOST_COMPARED].T)
    digits = FEWEST_DIGITS
    for column in columns:
        distinct = np.unique(column)
        while digits < MOST_DIGITS and len({number(x, digits) for x in distinct}) < len(distinct):
            digits += 1
    return digits


def _edge_text(ends: Array, features: Array, digits: int) -> str:
    source, target = ends
    text = f"{source}>{target}"
    if len(features):
        text += f" ({', '.join(number(value, digits) for value in features)})"
    return text


def _aligned(table: Sequence[tuple[str, Array]], digits: int) -> list[str]:
    """Write labelled rows of numbers below one another, with as many columns as fit."""
    labels = [label for label, _ in table]
    rows = []
    for _, values in table:
        rows.append([number(value, digits) or "." for value in values[:WIDTH]])
    label_width = max(map(len, labels))
    widths = [1 + max(map(len, column)) for column in zip(*rows, strict=True)]
    fitting = _count_fitting(widths, WIDTH - ROOM_FOR_DOTS - label_width)
    _, objects = table[0]
    ending = " ..." if fitting < len(objects) else ""

    lines = []
    for label, row in zip(labels, rows, strict=True):
        entries = [row[index].rjust(widths[index]) for index in range(fitting)]
        lines.append(label.ljust(label_width) + "".join(entries) + ending)
    return lines


def _count_fitting(widths: Sequence[int], room: int) -> int:
    """Count the first entries that fit in the room. The very first is shown even if it does not."""
    ends = np.cumsum(widths)
    return max(1, int(np.count_nonzero(ends <= room)))
