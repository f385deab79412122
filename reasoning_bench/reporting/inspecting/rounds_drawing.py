"""The picture of a network's rounds: its answer after each, beside the algorithm's state."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.reporting.inspecting.drawings import KEY, Panel, draw_one_output, matrix_inches
from reasoning_bench.reporting.inspecting.layouts import layout_of
from reasoning_bench.reporting.inspecting.pen import FAINT, PLAIN
from reasoning_bench.reporting.inspecting.rounds import SETTLED, Rounds
from reasoning_bench.reporting.text import printable

PLOT_INCHES = 1.8


def draw_rounds(rounds: Rounds, hints: Hints, title: str) -> Figure:
    """Plot the change of the state, and below it draw a row of pictures for each round."""
    layout = layout_of(rounds.problem, hints)
    trace_kinds = rounds.trace_kinds if rounds.trace else {}
    kinds = [*rounds.kinds.values(), *trace_kinds.values()]
    width, height = layout.inches()
    if any(kind.per == "pair" for kind in kinds):
        width = max(width, matrix_inches(layout.size))
        height = max(height, matrix_inches(layout.size))

    shown = rounds.shown()
    heights = [PLOT_INCHES, *[height] * len(shown)]
    figure = Figure((max(6, width * len(kinds)), sum(heights)), layout="constrained")
    figure.suptitle(printable(f"{title}\n{rounds.in_words()}\n{KEY}"), fontsize=8)
    grid = figure.add_gridspec(len(heights), len(kinds), height_ratios=heights)
    _plot_changes(figure.add_subplot(grid[0, :]), rounds)

    for row, number in enumerate(shown, start=1):
        after = rounds.rounds[number - 1]
        answer = Panel(rounds.problem, rounds.truth, after.answer, f"round {number}")
        step = f"step {min(number, len(rounds.trace))}"
        state = Panel(rounds.problem, rounds.true_state(number), after.state or None, step)
        pictures = [(answer, name, kind) for name, kind in rounds.kinds.items()]
        pictures += [(state, name, kind) for name, kind in trace_kinds.items()]
        for column, (panel, name, kind) in enumerate(pictures):
            draw_one_output(figure.add_subplot(grid[row, column]), panel, layout, name, kind)
    return figure


def _plot_changes(axes: Axes, rounds: Rounds) -> None:
    numbers = range(1, len(rounds.rounds) + 1)
    axes.plot(numbers, [100 * after.change for after in rounds.rounds], ".-", color=PLAIN)
    axes.axhline(100 * SETTLED, color=FAINT, linestyle="--")
    axes.set_xlabel("round", fontsize=8)
    axes.set_ylabel("change of the state (%)", fontsize=8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)
