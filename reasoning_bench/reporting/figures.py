"""The figures. They use matplotlib's objects and not pyplot, so they need no screen."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.summary import Comparison, Row, row_labels, titles
from reasoning_bench.reporting.text import percent, printable
from reasoning_bench.reporting.wording import legend

# Okabe and Ito's palette, which stays distinct under colour blindness. A family shares a colour.
FAMILY_COLOURS = {
    "flat": "#777777",
    "sets": "#E69F00",
    "pairs": "#0072B2",
    "relaxation": "#009E73",
    "subsets": "#CC79A7",
    "attention": "#D55E00",
    "triples": "#882255",
    "recurrent": "#000000",
}
OTHER_COLOUR = "#56B4E9"
MARKERS = "os^DvP"
MOST_DOTS = 200
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # a label with dollar signs is not a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "reasoning-bench",
    "pdf.fonttype": 42,
}


def render(draw: Callable[[], Figure], kind: str, dpi: int = 200) -> bytes:
    """A figure as the content of an svg, pdf or png file."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(buffer, format=kind, dpi=dpi, bbox_inches="tight")
    return buffer.getvalue()


def heat_map(comparisons: Sequence[Comparison], remarks: Sequence[str] = ()) -> Figure:
    labels = row_labels(comparisons)
    figure = Figure((0.8 * len(comparisons) + 0.4, 0.38 * (len(labels) + 1) + 0.4))
    axes = figure.add_axes((0, 0, 1, 1))
    scores = np.full((len(labels) + 1, len(comparisons)), np.nan)
    for x, comparison in enumerate(comparisons):
        split = comparison.split
        entries = [(labels.index(row.label), row.accuracy(split), row) for row in comparison.rows]
        for y, score, row in (*entries, (len(labels), comparison.baseline(split), None)):
            scores[y, x] = np.nan if score is None else score
            aligned = row is not None and row.first.is_aligned
            text = (row.marks + comparison.entry(row) if row else percent(score)).replace(
                " ", "\n", 1
            )
            colour = "#777777" if score is None else "white" if score > 0.6 else "black"
            weight = "bold" if aligned else "normal"
            axes.text(x, y, text, ha="center", va="center", color=colour, weight=weight)
    axes.pcolormesh(scores, cmap="Blues", vmin=0, vmax=1.05, shading="nearest", edgecolors="white")
    columns = [textwrap.fill(_label(title), 10) for title in titles(comparisons, with_split=True)]
    axes.set_xticks(range(len(comparisons)), columns)
    axes.set_yticks(range(len(labels) + 1), [*map(_label, labels), "baseline"])
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    marks = legend(comparisons, True).replace("   ", "; ")
    lines = ["test accuracy (%), unless a split is named", marks, *map(printable, remarks)]
    width = 14 * len(comparisons) + 30
    axes.set_xlabel("\n".join(textwrap.fill(line, width) for line in lines if line), fontsize=8)
    return figure


def bars(comparison: Comparison) -> Figure:
    split = comparison.split
    rows = [row for row in comparison.rows if row.interval(split)]
    figure, axes = _panel(f"{comparison.task}: {split} accuracy", 0.27 * len(rows) + 0.5)
    for y, row in enumerate(rows):
        found = row.interval(split)
        assert found
        axes.barh(y, 100 * found.value, 0.7, color=_colour(row), alpha=0.45)
        span = [100 * found.low, 100 * found.high]
        axes.plot(span, [y, y], color="black", linewidth=1, label="95% interval")
        seeds = [100 * (cell.accuracy(split) or 0) for cell in row.done[:MOST_DOTS]]
        axes.plot(seeds, [y] * len(seeds), "o", color="black", markersize=2.5, label="seed")
        if published := row.published():
            look: Any = {"markerfacecolor": "none", "markersize": 6, "label": "published"}
            axes.plot(100 * published.accuracy, y, "D", color="#D55E00", **look)
        axes.text(111, y, percent(found.value), ha="right", va="center", fontsize=8)
    axes.axvline(100 * (comparison.baseline(split) or 0), **_BASELINE)
    axes.set_yticks(range(len(rows)), [_label(r.label) + " *" * r.first.is_aligned for r in rows])
    axes.set(xlim=(0, 111), ylim=(len(rows) - 0.4, -0.6), xlabel="%", xticks=range(0, 101, 20))
    axes.spines["bottom"].set_bounds(0, 100)
    return _with_legend(figure, axes)


def learning(comparison: Comparison) -> Figure:
    figure, axes = _panel(f"{comparison.task}: validation accuracy in training", 2.2)
    for row, look in _looks([row for row in comparison.rows if row.done and row.first.curve]):
        steps = [point.step for point in row.first.curve]
        scores = [[point.validation_accuracy for point in cell.curve] for cell in row.done]
        axes.plot(steps, 100 * np.mean(scores, axis=0), **look)
    axes.axhline(100 * (comparison.baseline("validation") or 0), **_BASELINE)
    axes.set(xlim=(0, None), ylim=(0, 103), xlabel="steps", ylabel="%")
    return _with_legend(figure, axes)


def extrapolation(comparison: Comparison) -> Figure:
    splits = ["test", *comparison.harder]
    figure, axes = _panel(f"{comparison.task}: accuracy on harder splits", 2.2)
    looks = [  # chosen among all rows, so that each keeps the marker of its learning curve
        (row, look)
        for row, look in _looks([row for row in comparison.rows if row.done])
        if any(row.accuracy(split) is not None for split in comparison.harder)
    ]
    for index, (row, look) in enumerate(looks):
        places = np.arange(len(splits)) + 0.6 * ((index + 0.5) / len(looks) - 0.5)
        scores = np.array([row.accuracy(split) for split in splits], float)
        look.update(linestyle="none", markersize=5)
        axes.plot(places, 100 * scores, **look)
        for place, split in zip(places, splits, strict=True):
            if found := row.interval(split):
                axes.vlines(place, 100 * found.low, 100 * found.high, look["color"], linewidth=0.8)
    for x, split in enumerate(splits):
        if (baseline := comparison.baseline(split)) is not None:
            axes.plot([x - 0.38, x + 0.38], [100 * baseline] * 2, **_BASELINE)
    axes.set_xticks(range(len(splits)), [textwrap.fill(_label(split), 18) for split in splits])
    axes.set(ylim=(-3, 103), ylabel="%")
    return _with_legend(figure, axes)


def samples(curves: Curves) -> Figure:
    figure, axes = _panel(f"{curves.points[0].task}: test accuracy by samples", 2.2)
    newest = {row.label: row for point in curves.points for row in point.rows if row.done}
    for row, look in _looks(list(newest.values())):
        rows = [r for point in curves.points for r in point.rows if r.label == row.label and r.done]
        sizes = [r.first.recipe["train_size"] for r in rows]
        found = [interval for r in rows if (interval := r.interval())]
        axes.plot(sizes, [100 * one.value for one in found], **look)
        band = [100 * one.low for one in found], [100 * one.high for one in found]
        axes.fill_between(sizes, *band, color=look["color"], alpha=0.15, linewidth=0)
    axes.axhline(100 * curves.target, color="black", linewidth=0.8, linestyle="--", label="target")
    axes.axhline(100 * (curves.points[0].baseline("test") or 0), **_BASELINE)
    axes.set(xscale="log", ylim=(0, 103), xlabel="training samples", ylabel="%")
    axes.set_xticks(curves.sizes)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()
    return _with_legend(figure, axes)


_BASELINE: Any = {"color": "black", "linewidth": 0.8, "linestyle": ":", "label": "baseline"}


def _label(text: str) -> str:
    text = printable(text).replace("\n", " ")
    return text if len(text) <= 48 else text[:47] + "…"


def _colour(row: Row) -> str:
    return FAMILY_COLOURS.get(row.first.family, OTHER_COLOUR)


def _looks(rows: Sequence[Row]) -> list[tuple[Row, dict[str, Any]]]:
    """Rows of one colour differ in their markers."""
    looks = []
    for index, row in enumerate(rows):
        turn = sum(_colour(other) == _colour(row) for other in rows[:index])
        look = {"color": _colour(row), "marker": MARKERS[turn % len(MARKERS)], "markersize": 3.5}
        width = 2.0 if row.first.is_aligned else 1.0
        looks.append((row, look | {"linewidth": width, "label": _label(row.label)}))
    return looks


def _panel(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure((3.9, height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_title(textwrap.fill(printable(title), 52), loc="left")
    return figure, axes


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    handles, labels = axes.get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    columns = 4 if max(map(len, labels), default=0) < 14 else 2
    below = (0.5, -0.42 / figure.get_figheight())
    options: Any = {"loc": "upper center", "bbox_to_anchor": below, "columnspacing": 1.0}
    axes.legend(distinct.values(), distinct, ncols=columns, **options)
    return figure
