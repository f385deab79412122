"""Start a figure, and turn it into a file. It uses no pyplot, so it needs no screen."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reasoning_bench.errors import unknown
from reasoning_bench.files import write_atomically
from reasoning_bench.reporting.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ENDINGS = (".png", ".svg", ".pdf")
PLOT_WIDTH = 3.9  # inches
STYLE: Any = {  # matplotlib's type for these keys is not public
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


def render(draw: Callable[[], Figure], file_format: str, dpi: int = 200) -> bytes:
    """Draw a figure in the project's style, as the content of an svg, pdf or png file."""
    import matplotlib

    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(buffer, format=file_format, dpi=dpi, bbox_inches="tight")
    return buffer.getvalue()


def drawn(draw: Callable[[], Figure]) -> Figure:
    """Draw a figure in the project's style, for a user to change or to show."""
    import matplotlib

    with matplotlib.rc_context(STYLE):
        return draw()


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Draw a figure into a file, in the format that its ending names."""
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise unknown("file ending", ending, ENDINGS)
    write_atomically(path, render(draw, ending.removeprefix(".")))


def new_figure(width: float, height: float) -> tuple[Figure, Axes]:
    """Start a figure whose axes have this size in inches. Labels and legends lie outside them."""
    from matplotlib.figure import Figure

    figure = Figure((width, height))
    return figure, figure.add_axes((0, 0, 1, 1))


def new_plot(title: str, height: float = 2.2) -> tuple[Figure, Axes]:
    """Start a figure of the usual width, with a title."""
    figure, axes = new_figure(PLOT_WIDTH, height)
    axes.set_title(textwrap.fill(printable(title), 52), loc="left")
    return figure, axes


def add_legend(figure: Figure, axes: Axes) -> None:
    """Put a legend below the axes, with each label once, in as many columns as fit."""
    handles, labels = axes.get_legend_handles_labels()
    by_label = dict(zip(labels, handles, strict=True))
    longest = max(map(len, labels), default=1)
    columns = max(1, min(4, 56 // longest))
    axes.legend(
        by_label.values(),
        by_label.keys(),
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.42 / figure.get_figheight()),
        columnspacing=1.0,
    )


def wrapped(label: str, width: int = 44) -> str:
    """Wrap a label and never cut it, as two variants may differ only in their last value."""
    breakable = printable(label).replace(",", ",\t")  # a place to break, which is then taken out
    lines = textwrap.wrap(breakable, width, expand_tabs=False, replace_whitespace=False)
    return "\n".join(lines).replace("\t", "")
