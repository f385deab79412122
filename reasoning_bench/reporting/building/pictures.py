"""Which figures a comparison gets."""

import re
from functools import partial
from typing import TYPE_CHECKING

from reasoning_bench.data.example import Example, example_from_text
from reasoning_bench.errors import InputError
from reasoning_bench.reporting.document import Picture
from reasoning_bench.reporting.figures import plots
from reasoning_bench.reporting.figures.heat_map import heat_map
from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.reporting.wording.caveats import closing_remarks
from reasoning_bench.reporting.wording.marks import shows_exact

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEAT_MAP = "heat-map"


def all_pictures(summary: Summary) -> dict[str, Picture]:
    """List the heat map and each task's figures, by names that can stand in a file's name."""
    comparisons = summary.main_comparisons
    overview = Picture(HEAT_MAP, partial(heat_map, comparisons, closing_remarks(summary)))
    pictures = {HEAT_MAP: overview}
    for number, comparison in enumerate(comparisons, start=1):
        task = re.sub(r"[^a-z0-9-]", "-", comparison.task_name)
        for picture in pictures_of(comparison, summary.curves_through(comparison)):
            pictures[f"{number}-{task}-{picture.name}"] = picture
    return pictures


def example_pictures(comparison: Comparison) -> list[Picture]:
    """Give the picture of one of the task's problems, if its cells carry one."""
    text = comparison.newest.labels.about.example
    if not text:
        return []
    try:
        example = example_from_text(text)
    except InputError:  # its kind of answer is a plugin's own, and that plugin is not loaded
        return []
    return [Picture("problem", partial(_draw_example, example))]


def _draw_example(example: Example) -> "Figure":
    # It imports matplotlib, which printing does without.
    from reasoning_bench.reporting.inspecting.drawings import Panel, draw_problems

    return draw_problems([Panel(example.problem, example.answer)], example.hints, example.kinds)


def pictures_of(comparison: Comparison, curves: Curves | None) -> list[Picture]:
    """List the figures for which a comparison has data. A name becomes part of a file's name."""
    if not any(row.done for row in comparison.rows):
        return []
    sized_splits = list(comparison.sized.values())
    pictures = [Picture("accuracy", partial(plots.bars, comparison))]
    if any(row.validation_steps for row in comparison.rows):
        pictures.append(Picture("learning", partial(plots.learning, comparison)))
    if sized_splits:
        pictures.append(Picture("size", partial(plots.by_size, comparison)))
    if shows_exact(comparison, sized_splits):
        pictures.append(Picture("size-exact", partial(plots.by_size, comparison, exact=True)))
    if len(comparison.harder) > len(sized_splits):
        pictures.append(Picture("extrapolation", partial(plots.extrapolation, comparison)))
    if curves is not None:
        pictures.append(curve_picture(curves))
    return pictures


def curve_picture(curves: Curves) -> Picture:
    """Give the figure of a task's sample curves."""
    return Picture("samples", partial(plots.samples, curves))
