"""The figures. They use matplotlib's objects and not pyplot, so they need no screen."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from reasoning_bench.reporting.curves import Curves
from reasoning_bench.reporting.statistics import Interval
from reasoning_bench.reporting.summary import Comparison, Row, row_labels, titles
from reasoning_bench.reporting.text import percent, printable
from reasoning_bench.reporting.wording import legend, short_label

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
MARKERS, DASHES, SHADES = "os^DvPX", ("-", "--", "-."), (0, 0.45, -0.5, 0.25)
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
    pitch = max(0.38, 0.15 * max(_label(x).count("\n") + 1 for x in labels))
    figure = Figure((0.8 * len(comparisons) + 0.4, pitch * (len(labels) + 1) + 0.4))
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
    columns = [_label(title, 10) for title in titles(comparisons, with_split=True)]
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
    labels = [_label(short_label(comparison, row)) + " *" * row.first.is_aligned for row in rows]
    height = (0.27 + 0.13 * max((x.count("\n") for x in labels), default=0)) * len(rows) + 0.5
    figure, axes = _panel(f"{comparison.task}: {split} accuracy", height)
    for y, row in enumerate(rows):
        found = row.interval(split)
        assert found
        axes.barh(
            y,
            100 * found.value,
            0.7,
            color=FAMILY_COLOURS.get(row.first.family, OTHER_COLOUR),
            alpha=0.45,
        )
        span = [100 * found.low, 100 * found.high]
        axes.plot(span, [y, y], color="black", linewidth=1, label="95% interval")
        seeds = [100 * (cell.accuracy(split) or 0) for cell in row.done[:MOST_DOTS]]
        axes.plot(seeds, [y] * len(seeds), "o", color="black", markersize=2.5, label="seed")
        if published := row.published():
            look: Any = {"markerfacecolor": "none", "markersize": 6, "label": "published"}
            axes.plot(100 * published.accuracy, y, "D", color="#D55E00", **look)
        axes.text(111, y, percent(found.value), ha="right", va="center", fontsize=8)
    axes.axvline(100 * (comparison.baseline(split) or 0), **_BASELINE)
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlim=(0, 111), ylim=(len(rows) - 0.4, -0.6), xlabel="%", xticks=range(0, 101, 20))
    axes.spines["bottom"].set_bounds(0, 100)
    return _with_legend(figure, axes)


def learning(comparison: Comparison) -> Figure:
    figure, axes = _panel(f"{comparison.task}: validation accuracy in training", 2.2)
    for row, look in (one for one in _looks(comparison.rows) if one[0].first.curve):
        steps = [point.step for point in row.first.curve]
        scores = [[point.validation_accuracy for point in cell.curve] for cell in row.done]
        axes.plot(steps, 100 * np.mean(scores, axis=0), **look)
    axes.axhline(100 * (comparison.baseline("validation") or 0), **_BASELINE)
    axes.set(xlim=(0, None), ylim=(0, 103), xlabel="steps", ylabel="%")
    return _with_legend(figure, axes)


def extrapolation(comparison: Comparison) -> Figure:
    """A group of dots for each split that is not one of the test sizes."""
    splits = ["test", *(x for x in comparison.harder if x not in comparison.sized.values())]
    looks = _looks(comparison.rows)
    height = len(splits) * max(0.5, 0.11 * (len(looks) + 2))
    figure, axes = _panel(f"{comparison.task}: score on harder splits", height)
    for index, (row, look) in enumerate(looks):
        places = np.arange(len(splits)) + 0.8 * ((index + 0.5) / len(looks) - 0.5)
        scores = np.array([row.accuracy(split) for split in splits], float)
        look.update(linestyle="none", markersize=5)
        axes.plot(100 * scores, places, **look)
        for place, split in zip(places, splits, strict=True):
            if found := row.interval(split):
                axes.hlines(place, 100 * found.low, 100 * found.high, look["color"], linewidth=0.8)
    for y, split in enumerate(splits):
        axes.axhspan(y - 0.5, y + 0.5, color="black", alpha=0.05 * (y % 2), linewidth=0)
        if (baseline := comparison.baseline(split)) is not None:
            axes.plot([100 * baseline] * 2, [y - 0.45, y + 0.45], **_BASELINE)
    axes.set_yticks(range(len(splits)), [_label(split, 18) for split in splits])
    axes.set(xlim=(-3, 103), ylim=(len(splits) - 0.5, -0.5), xlabel="%")
    return _with_legend(figure, axes)


def by_size(comparison: Comparison, exact: bool = False) -> Figure:
    """The score, or exact, against the number of objects."""
    sized, measure = comparison.sized, Row.exact_interval if exact else Row.interval
    figure, axes = _panel(f"{comparison.task}: {'exact' if exact else 'score'} by size", 2.2)
    for row, look in _looks(comparison.rows):
        _line_with_band(axes, {size: measure(row, name) for size, name in sized.items()}, look)
    if not exact:
        baselines = np.array([comparison.baseline(name) for name in sized.values()], float)
        axes.plot(list(sized), 100 * baselines, **_BASELINE)
    trained = [x.sizes for row in comparison.rows for x in row.splits("train") if x.sizes]
    if trained:  # a little wider, so that a single size shows
        ends = np.min(trained) / 1.03, np.max(trained) * 1.03
        axes.axvspan(*ends, color="black", alpha=0.08, linewidth=0, label="training sizes")
    axes.set(xscale="log", ylim=(-3, 103), xlabel="objects", ylabel="%")
    ticks = [min(sized)]
    for size in sized:  # only as many as can be read
        ticks += [size] * (size / ticks[-1] > (max(sized) / min(sized)) ** (1 / 9))
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.minorticks_off()
    return _with_legend(figure, axes)


def samples(curves: Curves) -> Figure:
    figure, axes = _panel(f"{curves.points[0].task}: test accuracy by samples", 2.2)
    newest = {row.label: row for point in curves.points for row in point.rows if row.done}
    for row, look in _looks(list(newest.values())):
        rows = [r for point in curves.points for r in point.rows if r.label == row.label]
        _line_with_band(axes, {r.first.recipe["train_size"]: r.interval() for r in rows}, look)
    axes.axhline(100 * curves.target, color="black", linewidth=0.8, linestyle="--", label="target")
    axes.axhline(100 * (curves.points[0].baseline("test") or 0), **_BASELINE)
    axes.set(xscale="log", ylim=(0, 103), xlabel="training samples", ylabel="%")
    axes.set_xticks(curves.sizes)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()
    return _with_legend(figure, axes)


_BASELINE: Any = {"color": "black", "linewidth": 0.8, "linestyle": ":", "label": "baseline"}


def _line_with_band(axes: Axes, points: Mapping[int, Interval | None], look: Any) -> None:
    if found := [(x, 100 * y.value, 100 * y.low, 100 * y.high) for x, y in points.items() if y]:
        places, values, lows, highs = zip(*found, strict=True)
        axes.plot(places, values, **look)
        axes.fill_between(places, lows, highs, color=look["color"], alpha=0.15, linewidth=0)


def _label(text: str, width: int = 44) -> str:
    """Wrapped and never cut, as two variants may differ only in their last value."""
    spaced = printable(text).replace(",", ",\t")  # a place to break, which is then taken out
    lines = textwrap.wrap(spaced, width, expand_tabs=False, replace_whitespace=False)
    return "\n".join(lines).replace("\t", "")


def _looks(rows: Sequence[Row]) -> list[tuple[Row, dict[str, Any]]]:
    """A family shares a hue, and its finished rows differ in shade, marker and dashes."""
    looks, turns = [], Counter[str]()
    for row in (row for row in rows if row.done):
        hue = FAMILY_COLOURS.get(row.first.family, OTHER_COLOUR)
        turn, turns[hue] = turns[hue], turns[hue] + 1
        paler = SHADES[turn % len(SHADES)]
        look = {
            "color": tuple(x + paler * (1 - x if paler > 0 else x) for x in to_rgb(hue)),
            "marker": MARKERS[turn % len(MARKERS)],
            "linestyle": DASHES[turn % len(DASHES)],
            "linewidth": 2.0 if row.first.is_aligned else 1.0,
        }
        looks.append((row, look | {"markersize": 3.5, "label": _label(row.label)}))
    return looks


def _panel(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure((3.9, height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_title(textwrap.fill(printable(title), 52), loc="left")
    return figure, axes


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    handles, labels = axes.get_legend_handles_labels()
    distinct = dict(zip(labels, handles, strict=True))
    columns = max(1, min(4, 56 // max(map(len, labels), default=1)))
    below = (0.5, -0.42 / figure.get_figheight())
    options: Any = {"loc": "upper center", "bbox_to_anchor": below, "columnspacing": 1.0}
    axes.legend(distinct.values(), distinct, ncols=columns, **options)
    return figure
