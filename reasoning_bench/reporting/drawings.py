"""Pictures of problems with their answers: graphs, points in the plane, or rows of objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array, Problem
from reasoning_bench.reporting.problem_text import column_names, number
from reasoning_bench.reporting.text import printable

ANSWER, WRONG, PLAIN, FAINT = "#D55E00", "#0072B2", "#333333", "#BBBBBB"
MARKED = "#F6C9A8"  # the face of an object that the answer picks
KEY = "Orange is the truth. Blue is the prediction, where it is wrong."
MOST_LABELLED = 40  # edges with their features, and rows of a matrix with their entries


@dataclass(frozen=True)
class Panel:
    problem: Problem
    answer: Mapping[str, Array]
    prediction: Mapping[str, Array] | None = None
    title: str = ""


def draw_problems(panels: Sequence[Panel], hints: Hints, kinds: Kinds, title: str = "") -> Figure:
    """One problem below another. An answer per pair is a matrix beside its problem."""
    pairs = [name for name, kind in kinds.items() if kind.per == "pair"]
    width, height = np.max([_extent(one.problem, hints) for one in panels] or [(3.4, 0.5)], axis=0)
    matrix = min(6.0, max([2.0, *(0.19 * len(one.problem.nodes) for one in panels)]))
    height, widths = max(height, matrix * bool(pairs)), [width] + [matrix] * len(pairs)
    figure = Figure((sum(widths), height * max(1, len(panels))))
    if title:
        figure.set_layout_engine("constrained")
        figure.suptitle(printable(title + f"\n{KEY}" * bool(panels)), fontsize=8)
    if panels:
        grid = figure.subplots(len(panels), len(widths), squeeze=False, width_ratios=widths)
        for panel, (axes, *others) in zip(panels, grid, strict=True):
            _Drawing(axes, panel, hints).answers(kinds, dict(zip(pairs, others, strict=True)))
    return figure


def _form(problem: Problem, hints: Hints) -> str:
    if problem.edges is not None:
        return "graph"
    names = column_names(problem, hints)
    plane = {"x", "y"} <= set(names) or (not hints.ordered and names == ["column 0", "column 1"])
    return "plane" if plane else "row"


def _extent(problem: Problem, hints: Hints) -> tuple[float, float]:
    """The inches that a problem needs."""
    size, features = problem.nodes.shape
    if _form(problem, hints) == "row":
        return min(60, max(3.4, 0.34 * size)), max(2.5, 1.2 + 0.17 * features)
    scale = min(4, max(1, size / 10) ** 0.6)
    return 3.4 * scale, 2.5 * scale


class _Drawing:
    def __init__(self, axes: Axes, panel: Panel, hints: Hints) -> None:
        self.axes, self.panel, self.problem = axes, panel, panel.problem
        self.size, self.names = len(panel.problem.nodes), column_names(panel.problem, hints)
        form = _form(self.problem, hints)
        axes.set_axis_off()
        self.places = {"graph": self._graph, "plane": self._plane, "row": self._row}[form]()
        self.bend, self.is_row = 0.6 if form == "row" else 0.15, form == "row"

    def answers(self, kinds: Kinds, matrices: Mapping[str, Axes]) -> None:
        panel, objects = self.panel, np.arange(self.size)
        said = [panel.title] * bool(panel.title)
        picked, mistaken = np.zeros((2, self.size), bool)
        if self.problem.context is not None:
            said.append(f"context: {', '.join(map(number, self.problem.context))}")
        for name, kind in kinds.items():
            truth, predicted = panel.answer[name], (panel.prediction or panel.answer)[name]
            wrong = kind.mistakes(predicted, truth)
            if kind.per == "problem":
                said.append(f"{name}: {_word(kind, truth)}")
                said[-1] += f", predicted {_word(kind, predicted)}" * bool(wrong)
                if kind.width is None:
                    picked |= np.ma.filled(objects == truth, False)
                    mistaken |= wrong & np.ma.filled(objects == predicted, False)
            elif kind.per == "node" and kind.pooled:
                picked, mistaken = picked | (np.ma.filled(truth, 0) == 1), mistaken | wrong
            elif kind.per == "node":
                self._per_node(kind, truth, predicted, wrong)
                mistaken |= wrong
            elif kind.per == "edge":
                self._per_edge(truth, predicted, wrong)
            else:
                _matrix(matrices[name], truth, predicted, wrong, name)
        self.axes.scatter(
            self.places[:, 0],
            self.places[:, 1],
            s=150,
            c=np.where(picked, MARKED, "white"),
            edgecolors=np.where(mistaken, WRONG, np.where(picked, ANSWER, PLAIN)).tolist(),
            linewidths=np.where(mistaken, 2.2, 1).tolist(),
            zorder=3,
        )
        for index, (x, y) in enumerate(self.places):
            self.axes.text(
                x, y, str(index), ha="center", va="center_baseline", fontsize=7, zorder=4
            )
        self.axes.set_title(printable("; ".join(said)), color=ANSWER, fontsize=8)

    def _per_node(self, kind: Answer, truth: Array, predicted: Array, wrong: Array) -> None:
        for node in np.flatnonzero(~np.ma.getmaskarray(truth)).tolist():
            both = (truth[node], ANSWER, 13), (predicted[node], WRONG, 22)
            for value, colour, height in both[: 1 + int(wrong[node])]:
                if kind.width:
                    _label(self.axes, self.places[node], number(value), colour, height)
                elif value != node:
                    faded = self.panel.prediction is not None and not wrong[node]
                    self._arrow(node, value, MARKED if faded else colour, "-|>", self.bend)

    def _per_edge(self, truth: Array, predicted: Array, wrong: Array) -> None:
        for index, (u, v) in enumerate(np.asarray(self.problem.edges)):
            place = 0.3 * self.places[u] + 0.7 * self.places[v]
            _label(self.axes, place, number(truth[index]), ANSWER)
            if wrong[index]:
                self._arrow(u, v, WRONG, "-|>", 0)
                _label(self.axes, place, number(predicted[index]), WRONG, -8)

    def _row(self) -> Array:
        """The objects side by side, each above its columns."""
        axes, columns = self.axes, zip(self.names, self.problem.nodes.T, strict=True)
        for row, (name, values) in enumerate(columns, 1):
            axes.text(-0.7, -row, printable(name), ha="right", va="center", fontsize=7, color=PLAIN)
            for node, value in enumerate(values):
                _label(axes, (node, -row), number(value), PLAIN)
        axes.set(xlim=(-0.6, self.size - 0.4), ylim=(-max(len(self.names), 3) - 0.6, 3.5))
        return np.stack([np.arange(self.size), np.zeros(self.size)], axis=1)

    def _plane(self) -> Array:
        """Any other column is written below its point."""
        names, nodes = self.names, self.problem.nodes.astype(float)
        ends = [names.index(x) for x in "xy"] if "x" in names else [0, 1]
        for place, others in zip(nodes[:, ends], np.delete(nodes, ends, axis=1), strict=True):
            _label(self.axes, place, ", ".join(map(number, others)), PLAIN, -12)
        self.axes.set_aspect("equal")
        self.axes.margins(0.12)
        return nodes[:, ends]

    def _graph(self) -> Array:
        """A ring of nodes. Edges have arrowheads unless they go both ways. Loops are left out."""
        problem, axes = self.problem, self.axes
        assert problem.edges is not None and problem.edge_features is not None
        turns = np.exp(2j * np.pi * (0.25 - np.arange(self.size) / self.size))
        places = self.places = np.stack([turns.real, turns.imag], axis=1)
        edges = set(map(tuple, problem.edges.tolist()))
        if len(edges) > 2 * MOST_LABELLED:
            axes.plot(*places[problem.edges].T, color=FAINT, linewidth=0.3, alpha=0.6, zorder=0)
        else:
            for (u, v), features in zip(problem.edges.tolist(), problem.edge_features, strict=True):
                if (one_way := (v, u) not in edges) or u < v:
                    self._arrow(u, v, FAINT, "-|>" if one_way else "-", 0)
                    text = ", ".join(map(number, features))
                    _label(axes, 0.58 * places[u] + 0.42 * places[v], text, PLAIN)
        texts: list[list[str]] = [[] for _ in places]
        for name, values in zip(self.names, problem.nodes.T, strict=True):
            flag = np.isin(values, (0, 1)).all()
            for node in np.flatnonzero((values != 0) | (not flag)) if np.ptp(values) else ():
                texts[node].append(name.removeprefix("is the ") if flag else number(values[node]))
        for place, own in zip(places, texts, strict=True):
            _label(axes, place * (1.45, 1.27), ", ".join(own[:3]), PLAIN)
        axes.set(xlim=(-1.4, 1.4), ylim=(-1.35, 1.35), aspect="equal")
        return places

    def _arrow(self, source: int, target: int, colour: str, style: str, bend: float) -> None:
        start, end = self.places[source], self.places[target]
        if bend and self.is_row:  # every arc passes above, and none out of the picture
            bend = min(bend, 5 / abs(start[0] - end[0])) * np.sign(start[0] - end[0])
        look = {"arrowstyle": style, "color": colour, "connectionstyle": f"arc3,rad={bend}"}
        look |= {"linestyle": "--"} if colour == WRONG else {}
        order = 1 + (colour in (ANSWER, WRONG))
        properties = look | {"shrinkA": 6, "shrinkB": 6}
        self.axes.annotate("", tuple(end), tuple(start), arrowprops=properties, zorder=order)


def _matrix(axes: Axes, truth: Array, predicted: Array, wrong: Array, name: str) -> None:
    axes.imshow(truth, cmap="Oranges", vmin=0, vmax=3 * max(1, truth.max()))
    places = np.arange(len(truth)), np.arange(len(truth))
    axes.pcolormesh(*places, np.ma.array(wrong, mask=~wrong), cmap=ListedColormap([WRONG]))
    if len(truth) <= MOST_LABELLED / 2:
        for at in np.ndindex(truth.shape):
            _label(
                axes,
                at[::-1],
                number(truth[at]),
                MARKED if wrong[at] else PLAIN,
                3 * int(wrong[at]),
            )
            _label(axes, at[::-1], number(predicted[at]) * int(wrong[at]), "white", -3)
        axes.set(xticks=range(len(truth)), yticks=range(len(truth)))
    axes.tick_params(length=0, labelsize=6)
    axes.spines[:].set_visible(False)
    axes.set_title(printable(name), color=ANSWER, fontsize=8)


def _label(axes: Axes, place: Any, text: str, colour: str, raised: int = 0) -> None:
    look: Any = {"ha": "center", "va": "center", "fontsize": 6.5, "color": colour}
    if text:
        axes.annotate(
            printable(text), tuple(place), (0, raised), textcoords="offset points", **look
        )


def _word(kind: Answer, value: Any) -> str:
    return (
        ("no", "yes")[int(value)] if kind.pooled and not np.ma.is_masked(value) else number(value)
    )
