"""One problem and its answer, in a few lines of text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array, Problem

WIDTH = 100
MOST_ROWS = 10  # of columns, and of a matrix


def problem_lines(
    problem: Problem, hints: Hints, kinds: Kinds, *answers: tuple[str, Mapping[str, Array]]
) -> list[str]:
    """The objects side by side, above their columns. Each answer comes with a word for it."""
    columns = list(zip(column_names(problem, hints), problem.nodes.T, strict=True))
    table, rest = [("object", np.arange(len(problem.nodes))), *columns[:MOST_ROWS]], []
    if len(columns) > MOST_ROWS:
        rest.append(f"and {len(columns) - MOST_ROWS} more columns")
    if problem.context is not None:
        rest.append(listed("context", map(number, problem.context)))
    if problem.edges is not None and problem.edge_features is not None:
        edges = (
            f"{u}>{v}" + f" ({', '.join(map(number, own))})" * bool(len(own))
            for (u, v), own in zip(problem.edges, problem.edge_features, strict=True)
        )
        rest.append(listed("edges", edges))
    for name, kind in kinds.items():
        for word, answer in answers:
            label, values = word + f" {name}" * (len(kinds) > 1), answer[name]
            if kind.per == "node":
                table.append((label, values))
            elif kind.per != "pair":
                rest.append(listed(label, map(number, np.ma.ravel(values))))
            elif len(answers) == 1:
                table += [(f"{label}, row {i}", row) for i, row in enumerate(values[:MOST_ROWS])]
    return _aligned(table) + rest


def column_names(problem: Problem, hints: Hints) -> list[str]:
    given = [x if isinstance(x, str) else x.name for x in hints.columns if _is_given(x)]
    return given or [f"column {index}" for index in range(problem.nodes.shape[1])]


def listed(label: str, entries: Iterable[str]) -> str:
    """As many of the entries as fit in a line."""
    every = list(entries)
    ends = np.cumsum([len(one) + 2 for one in every]) + len(label)
    fitting = len(every) if not every or ends[-1] <= WIDTH else max(1, int(sum(ends <= WIDTH - 16)))
    more = f", and {len(every) - fitting:,} more" * (fitting < len(every))
    return f"{label}: {', '.join(every[:fitting]) or 'none'}{more}"


def number(value: Any) -> str:
    if value is np.ma.masked:
        return ""
    return f"{float(value):.2g}" if abs(value) < 0.1 else f"{round(float(value), 2):.10g}"


def _is_given(column: Any) -> bool:
    return isinstance(column, str) or column.derive is None


def _aligned(table: Sequence[tuple[str, Array]]) -> list[str]:
    labels = max(len(label) for label, _ in table)
    texts = [[number(x) or "." for x in values[:WIDTH]] for _, values in table]
    widths = [1 + max(map(len, column)) for column in zip(*texts, strict=True)]
    fitting = max(1, int((np.cumsum(widths) <= WIDTH - labels - 4).sum()))
    more = " ..." * (fitting < len(table[0][1]))
    return [
        label.ljust(labels) + "".join(map(str.rjust, row[:fitting], widths)) + more
        for (label, _), row in zip(table, texts, strict=True)
    ]
