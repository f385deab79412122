"""A picture of one problem with its answer: a graph, points in the plane, or a row of objects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reasoning_bench.contracts.answers import UNNAMED, Kinds
from reasoning_bench.contracts.problems import Array, Problem
from reasoning_bench.reporting.text import printable

ANSWER, PLAIN, FAINT = "#D55E00", "#333333", "#BBBBBB"
MARKED = "#F6C9A8"  # the face of an object that the answer picks


def draw_problem(
    problem: Problem, columns: Sequence[str], kinds: Kinds, answer: Mapping[str, Array]
) -> Figure:
    """The answer is in orange. One per pair is a matrix beside the problem."""
    size, pairs = len(problem.nodes), [name for name, kind in kinds.items() if kind.per == "pair"]
    figure = Figure((3.4 + 2 * len(pairs), 2.5))
    axes, *others = figure.subplots(
        1, 1 + len(pairs), squeeze=False, width_ratios=[3.4] + [2] * len(pairs)
    )[0]
    axes.set_axis_off()
    names = [
        *columns,
        *(f"column {index}" for index in range(len(columns), problem.nodes.shape[1])),
    ]
    bend = 0.15 if problem.edges is not None else 0.6
    if problem.edges is not None:
        places = _graph(axes, problem, names)
    elif names[:2] == ["x", "y"] and problem.nodes.shape[1] == 2:
        places = problem.nodes.astype(float)
        axes.set_aspect("equal")
        axes.margins(0.12)
    else:
        places = _row(axes, problem, names)

    marked, said = np.zeros(size, bool), []
    if problem.context is not None:
        said.append(f"context: {', '.join(map(_number, problem.context))}")
    for name, kind in kinds.items():
        values, points = answer[name], kind.width is None
        if kind.per == "problem":
            said.append(f"{name}: {('no', 'yes')[int(values)] if kind.pooled else _number(values)}")
            marked |= points & (np.arange(size) == values)
        elif kind.per == "node" and kind.pooled:
            marked |= np.ma.filled(values, 0) == 1
        elif kind.per == "node":
            for node in np.flatnonzero(~np.ma.getmaskarray(values)):
                if not points:
                    _label(axes, places[node], _number(values[node]), ANSWER, -13)
                elif values[node] != node:
                    _arrow(axes, places[node], places[values[node]], ANSWER, "-|>", bend)
        elif kind.per == "edge":
            for ends, value in zip(places[np.asarray(problem.edges)], values, strict=True):
                _label(axes, 0.3 * ends[0] + 0.7 * ends[1], _number(value), ANSWER)
        else:
            _matrix(others[pairs.index(name)], values, "answer" if name == UNNAMED else name)
    axes.scatter(
        *places.T,
        s=150,
        c=np.where(marked, MARKED, "white"),
        edgecolors=np.where(marked, ANSWER, PLAIN),
        zorder=3,
    )
    for number, (x, y) in enumerate(places):
        axes.text(x, y, str(number), ha="center", va="center_baseline", fontsize=7, zorder=4)
    axes.set_title(printable("; ".join(said)), color=ANSWER, fontsize=8)
    return figure


def _row(axes: Axes, problem: Problem, names: Sequence[str]) -> Array:
    """The objects side by side, each above its columns."""
    size, features = problem.nodes.shape
    for row, (name, values) in enumerate(zip(names, problem.nodes.T, strict=False), 1):
        axes.text(-0.7, -row, printable(name), ha="right", va="center", fontsize=7, color=PLAIN)
        for node, value in enumerate(values):
            _label(axes, (node, -row), _number(value), PLAIN)
    axes.set(xlim=(-0.6, size - 0.4), ylim=(-max(features, 3) - 0.6, 3.5))
    return np.stack([np.arange(size), np.zeros(size)], axis=1)


def _graph(axes: Axes, problem: Problem, names: Sequence[str]) -> Array:
    """The nodes in a ring. Edges have arrowheads unless they go both ways; loops are left out."""
    assert problem.edges is not None and problem.edge_features is not None
    turns = np.exp(2j * np.pi * (0.25 - np.arange(len(problem.nodes)) / len(problem.nodes)))
    places, edges = (
        np.stack([turns.real, turns.imag], axis=1),
        set(map(tuple, problem.edges.tolist())),
    )
    for (u, v), features in zip(problem.edges.tolist(), problem.edge_features, strict=True):
        if (one_way := (v, u) not in edges) or u < v:
            _arrow(axes, places[u], places[v], FAINT, "-|>" if one_way else "-", 0)
            _label(
                axes, 0.58 * places[u] + 0.42 * places[v], ", ".join(map(_number, features)), PLAIN
            )
    for name, values in zip(names, problem.nodes.T, strict=False):
        for node in np.flatnonzero(values) if np.ptp(values) else ():
            _label(
                axes,
                places[node] * (1.45, 1.27),
                name.removeprefix("is the ") if values.max() == 1 else _number(values[node]),
                PLAIN,
            )
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.35, 1.35), aspect="equal")
    return places


def _matrix(axes: Axes, values: Array, name: str) -> None:
    axes.imshow(values, cmap="Oranges", vmin=0, vmax=3 * max(1, values.max()))
    for row, column in np.ndindex(values.shape):
        _label(axes, (column, row), _number(values[row, column]), PLAIN)
    axes.set(xticks=range(len(values)), yticks=range(len(values)))
    axes.tick_params(length=0, labelsize=6)
    axes.spines[:].set_visible(False)
    axes.set_title(printable(name), color=ANSWER, fontsize=8)


def _arrow(axes: Axes, start: Array, end: Array, colour: str, style: str, bend: float) -> None:
    bend *= 1 if bend < 0.5 or start[0] > end[0] else -1  # in a row, every arc passes above
    look = {"arrowstyle": style, "color": colour, "connectionstyle": f"arc3,rad={bend}"}
    axes.annotate(
        "", tuple(end), tuple(start), arrowprops=look | {"shrinkA": 6, "shrinkB": 6}, zorder=1
    )


def _label(axes: Axes, place: Any, text: str, colour: str, lower: int = 0) -> None:
    look: Any = {"ha": "center", "va": "center", "fontsize": 6.5, "color": colour}
    axes.annotate(printable(text), tuple(place), (0, lower), textcoords="offset points", **look)


def _number(value: Any) -> str:
    return "" if value is np.ma.masked else f"{round(float(value), 2):g}"
