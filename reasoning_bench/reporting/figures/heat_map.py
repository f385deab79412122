"""The heat map of architectures against tasks, as a figure."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reasoning_bench.reporting.figures.canvas import new_figure, wrapped
from reasoning_bench.reporting.summaries.comparisons import Comparison, row_labels
from reasoning_bench.reporting.text import percent, printable
from reasoning_bench.reporting.wording.caveats import about_metrics
from reasoning_bench.reporting.wording.divisions import about_divisions
from reasoning_bench.reporting.wording.labels import score_name, titles
from reasoning_bench.reporting.wording.marks import legend, symbols
from reasoning_bench.reporting.wording.scores import score_with_seeds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def heat_map(comparisons: Sequence[Comparison], remarks: Sequence[str] = ()) -> Figure:
    """Draw each architecture's score on each task's headline split, with the baselines last."""
    labels = row_labels(comparisons)
    line_names = [*map(wrapped, labels), "baseline"]
    tallest_name = max(name.count("\n") + 1 for name in line_names)
    line_height = max(0.38, 0.15 * tallest_name)
    figure, axes = new_figure(0.8 * len(comparisons) + 0.4, line_height * len(line_names) + 0.4)

    scores = np.full((len(line_names), len(comparisons)), np.nan)

    def fill(x: int, y: int, score: float | None, text: str, is_bold: bool = False) -> None:
        if score is not None:
            scores[y, x] = score
        _write_score(axes, x, y, text, _text_colour(score), is_bold)

    for x, comparison in enumerate(comparisons):
        split = comparison.split
        for row in comparison.rows:
            text = symbols(row) + score_with_seeds(comparison, row, split)
            fill(x, labels.index(row.label), row.accuracy(split), text, row.is_aligned)
        baseline = comparison.baseline(split)
        fill(x, len(labels), baseline, percent(baseline))
    axes.pcolormesh(scores, cmap="Blues", vmin=0, vmax=1.05, shading="nearest", edgecolors="white")

    column_names = [wrapped(title, 10) for title in titles(comparisons, with_split=True).values()]
    axes.set_xticks(range(len(column_names)), column_names)
    axes.set_yticks(range(len(line_names)), line_names)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_xlabel(_caption(comparisons, remarks), fontsize=8)
    return figure


def _write_score(axes: Axes, x: int, y: int, text: str, colour: str, is_bold: bool) -> None:
    score, _, detail = text.partition(" ")
    write = partial(axes.text, x, y, ha="center", color=colour)
    write(score, va="bottom" if detail else "center", weight="bold" if is_bold else "normal")
    if detail:
        write(detail.replace(" ", "\n", 1), va="top", fontsize=6)


def _text_colour(score: float | None) -> str:
    if score is None:
        return "#777777"
    return "white" if score > 0.6 else "black"


def _caption(comparisons: Sequence[Comparison], remarks: Sequence[str]) -> str:
    lines = [f"test {score_name(*comparisons)} (%), unless a split is named"]
    meanings = legend(comparisons)
    if meanings:
        lines.append("; ".join(meanings))
    lines += [*about_divisions(comparisons), *about_metrics(comparisons), *remarks]
    width = 14 * len(comparisons) + 30
    return "\n".join(textwrap.fill(printable(line), width) for line in lines)
