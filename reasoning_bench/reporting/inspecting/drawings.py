"""Pictures of problems with their answers, each drawn as its kind's `drawing` says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array, Problem
from reasoning_bench.reporting.inspecting.layouts import Layout, layout_of
from reasoning_bench.reporting.inspecting.pen import (
    ANSWER,
    MARKED,
    PLAIN,
    WRONG,
    draw_arrow,
    draw_label,
)
from reasoning_bench.reporting.inspecting.problem_text import number
from reasoning_bench.reporting.text import printable

KEY = "Orange is the truth. Blue is the prediction, where it differs."
MOST_LABELLED_ROWS = 20  # of a matrix; a larger one is drawn without its entries


@dataclass(frozen=True)
class Panel:
    """One problem to draw, with its true answer and perhaps a prediction, each by output."""

    problem: Problem
    answer: Mapping[str, Array]
    prediction: Mapping[str, Array] | None = None
    title: str = ""


@dataclass(frozen=True)
class _Output:
    """One output of one problem. `wrong` says where the prediction differs from the truth."""

    name: str
    kind: Answer
    truth: Array
    predicted: Array
    wrong: Array


def draw_problems(panels: Sequence[Panel], hints: Hints, kinds: Kinds, title: str = "") -> Figure:
    """Draw one problem below another. An answer per pair is a matrix beside its problem."""
    if not panels:
        return _titled_figure(3.4, 0.5, title)

    layouts = [layout_of(panel.problem, hints) for panel in panels]
    width, height = np.max([layout.inches() for layout in layouts], axis=0)
    widths = [width]
    pair_outputs = [name for name, kind in kinds.items() if kind.per == "pair"]
    if pair_outputs:
        most_objects = max(layout.size for layout in layouts)
        matrix_side = matrix_inches(most_objects)
        widths += [matrix_side] * len(pair_outputs)
        height = max(height, matrix_side)

    if title:
        title += f"\n{KEY}"
    figure = _titled_figure(sum(widths), height * len(panels), title)
    grid = figure.subplots(len(panels), len(widths), squeeze=False, width_ratios=widths)
    for panel, layout, (axes, *beside) in zip(panels, layouts, grid, strict=True):
        matrix_axes = dict(zip(pair_outputs, beside, strict=True))
        _Drawing(axes, panel, layout).draw(kinds, matrix_axes)
    return figure


def draw_one_output(axes: Axes, panel: Panel, layout: Layout, name: str, kind: Answer) -> None:
    """Draw a problem with just one output, or for an answer per pair only its matrix."""
    if kind.per == "pair":
        _draw_matrix(axes, _output_of(panel, name, kind))
    else:
        _Drawing(axes, panel, layout).draw({name: kind}, {})
    if kind.per != "problem":  # which has its name and its value in the title
        axes.set_title(printable(f"{panel.title}; {name}"), color=ANSWER, fontsize=8)


def matrix_inches(objects: int) -> float:
    """Choose the side of the matrix of an answer per pair."""
    return min(6.0, max(2.0, 0.19 * objects))


def _output_of(panel: Panel, name: str, kind: Answer) -> _Output:
    truth = panel.answer[name]
    predicted = (panel.prediction or panel.answer)[name]
    return _Output(name, kind, truth, predicted, kind.mistakes(predicted, truth))


def _titled_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height))
    if title:
        figure.set_layout_engine("constrained")
        figure.suptitle(printable(title), fontsize=8)
    return figure


class _Drawing:
    """The picture of one panel. Its outputs add to the title, and mark objects, as they come."""

    def __init__(self, axes: Axes, panel: Panel, layout: Layout) -> None:
        self.axes = axes
        self.panel = panel
        self.layout = layout
        self.title_parts: list[str] = []
        self.picked = np.zeros(layout.size, bool)  # the objects that a true answer picks
        self.mistaken = np.zeros(layout.size, bool)  # and those at which a prediction is wrong

    def draw(self, kinds: Kinds, matrix_axes: Mapping[str, Axes]) -> None:
        """Draw the inputs, then each output, and the objects on top."""
        panel = self.panel
        self.axes.set_axis_off()
        self.layout.draw_inputs(self.axes)
        if panel.title:
            self.title_parts.append(panel.title)
        if panel.problem.context is not None:
            self.title_parts.append(f"context: {', '.join(map(number, panel.problem.context))}")

        for name, kind in kinds.items():
            output = _output_of(panel, name, kind)
            if kind.per == "problem":
                self._per_problem(output)
            elif kind.per == "node":
                self._per_node(output)
            elif kind.per == "edge":
                self._per_edge(output)
            else:
                _draw_matrix(matrix_axes[name], output)

        self._draw_objects()
        self.axes.set_title(printable("; ".join(self.title_parts)), color=ANSWER, fontsize=8)

    def _per_problem(self, output: _Output) -> None:
        text = f"{output.name}: {_in_words(output.kind, output.truth)}"
        if output.wrong:
            text += f", predicted {_in_words(output.kind, output.predicted)}"
        self.title_parts.append(text)
        if output.kind.points:
            objects = np.arange(self.layout.size)
            self.picked |= np.ma.filled(objects == output.truth, False)
            self.mistaken |= output.wrong & np.ma.filled(objects == output.predicted, False)

    def _per_node(self, output: _Output) -> None:
        self.mistaken |= output.wrong
        if output.kind.drawing == "highlight":
            self.picked |= np.ma.filled(output.truth, 0) == 1
            return
        is_scored = ~np.ma.getmaskarray(output.truth)
        for node in np.flatnonzero(is_scored).tolist():
            if output.kind.drawing == "arrow":
                self._node_arrows(output, node)
            else:
                self._node_values(output, node)

    def _node_values(self, output: _Output, node: int) -> None:
        place = self.layout.places[node]
        draw_label(self.axes, place, number(output.truth[node]), ANSWER, raised=13)
        if output.wrong[node]:
            draw_label(self.axes, place, number(output.predicted[node]), WRONG, raised=22)

    def _node_arrows(self, output: _Output, node: int) -> None:
        if output.wrong[node]:
            self._pointer(node, int(output.truth[node]), ANSWER)
            self._pointer(node, int(output.predicted[node]), WRONG)
        elif self.panel.prediction is None:
            self._pointer(node, int(output.truth[node]), ANSWER)
        else:  # what was predicted rightly is faded, so that the mistakes stand out
            self._pointer(node, int(output.truth[node]), MARKED)

    def _pointer(self, source: int, target: int, colour: str) -> None:
        """Draw an arrow, unless the object points to itself."""
        if source != target:
            places = self.layout.places
            bend = self.layout.bend(source, target)
            draw_arrow(self.axes, places[source], places[target], colour, bend=bend)

    def _per_edge(self, output: _Output) -> None:
        for index, (source, target) in enumerate(np.asarray(self.panel.problem.edges)):
            start = self.layout.places[source]
            end = self.layout.places[target]
            place = 0.3 * start + 0.7 * end
            draw_label(self.axes, place, number(output.truth[index]), ANSWER)
            if output.wrong[index]:
                draw_arrow(self.axes, start, end, WRONG)
                draw_label(self.axes, place, number(output.predicted[index]), WRONG, raised=-8)

    def _draw_objects(self) -> None:
        """Draw each object as a circle around its index."""
        places = self.layout.places
        faces = np.where(self.picked, MARKED, "white")
        rims = np.select([self.mistaken, self.picked], [WRONG, ANSWER], default=PLAIN)
        rim_widths = np.where(self.mistaken, 2.2, 1)
        self.axes.scatter(
            places[:, 0],
            places[:, 1],
            s=150,
            c=faces,
            edgecolors=rims.tolist(),
            linewidths=rim_widths.tolist(),
            zorder=3,
        )
        for index, (x, y) in enumerate(places):
            label = str(index)
            self.axes.text(x, y, label, ha="center", va="center_baseline", fontsize=7, zorder=4)


def _draw_matrix(axes: Axes, output: _Output) -> None:
    """Draw an answer per pair. A wrong entry is blue, with the truth above the prediction."""
    truth = output.truth
    objects = np.arange(len(truth))
    axes.imshow(truth, cmap="Oranges", vmin=0, vmax=3 * max(1, truth.max()))
    only_wrong = np.ma.array(output.wrong, mask=~output.wrong)
    axes.pcolormesh(objects, objects, only_wrong, cmap=ListedColormap([WRONG]))

    if len(truth) <= MOST_LABELLED_ROWS:
        for y, x in np.ndindex(truth.shape):
            if output.wrong[y, x]:
                draw_label(axes, (x, y), number(truth[y, x]), MARKED, raised=3)
                draw_label(axes, (x, y), number(output.predicted[y, x]), "white", raised=-3)
            else:
                draw_label(axes, (x, y), number(truth[y, x]), PLAIN)
        axes.set(xticks=objects, yticks=objects)
    axes.tick_params(length=0, labelsize=6)
    axes.spines[:].set_visible(False)
    axes.set_title(printable(output.name), color=ANSWER, fontsize=8)


def _in_words(kind: Answer, value: Array) -> str:
    """Write the answer to a whole problem. One that would be a highlight is a yes or a no."""
    if kind.drawing == "highlight" and not np.ma.is_masked(value):
        return "yes" if value else "no"
    return number(value)
