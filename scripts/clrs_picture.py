"""The picture of a study of `triples` on CLRS-30, beside the published scores."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from reasoning_bench.tasks.clrs.suite import register_suites

import reasoning_bench as rb


@dataclass(frozen=True)
class Series:
    """How the picture of CLRS-30 shows one model."""

    label: str
    marker: str
    colour: str
    marker_size: int = 5


# By the model's name, in the order in which they are drawn.
CLRS_SERIES = {
    "Triplet-GMPNN": Series("Triplet-GMPNN", "s", "#999999"),
    "G-ForgetNet": Series("G-ForgetNet", "^", "#56B4E9"),
    "triples": Series("triples, in one configuration", "o", "#D55E00"),
    "GeneralBlock": Series("cold-attention's general block, in one configuration", "_", "k", 10),
}


def clrs_picture(study: Path) -> Figure:
    """Plot each task's score beside the published ones, the hardest for Triplet-GMPNN last."""
    (suite,) = register_suites()
    scores = clrs_scores(study)
    tasks = sorted(suite.tasks, key=lambda task: scores[task]["Triplet-GMPNN"], reverse=True)
    weights = [suite.weights[task] for task in tasks]

    figure = Figure((7, 2.2))
    axes = figure.add_axes((0, 0, 1, 1))
    for model, series in CLRS_SERIES.items():
        points = [100 * scores[task][model] for task in tasks]
        points.append(fmean(points, weights))
        axes.plot(
            points,
            series.marker,
            color=series.colour,
            markersize=series.marker_size,
            label=series.label,
        )

    labels = [clrs_label(task, suite.weights[task]) for task in tasks]
    labels.append(f"mean of {sum(weights)}")
    axes.set_xticks(range(len(labels)), labels, rotation=55, ha="right")
    axes.axvline(len(tasks) - 0.5, color="black", linewidth=0.5)  # sets the mean apart
    axes.set(ylim=(-3, 103), ylabel="score at size 64 (%)")
    axes.grid(axis="x", alpha=0.2)
    axes.legend(loc="lower left")
    return figure


def clrs_scores(study: Path) -> dict[str, dict[str, float]]:
    """Collect, by task and then by model, the published scores and those in a study of triples."""
    seeds_by_task: dict[str, list[float]] = {}
    for cell in rb.report(study).cells:
        seeds_by_task.setdefault(cell["task"], []).append(cell["accuracy"]["more-objects"])

    scores = {}
    for task, seeds in seeds_by_task.items():
        published = {score.model: score.accuracy for score in rb.task(task).published}
        scores[task] = {"triples": fmean(seeds), **published}
    return scores


def clrs_label(task: str, weight: int) -> str:
    """Name a task as the suite's table does."""
    name = task.removeprefix("clrs-")
    if weight > 1:
        return f"{name} ×{weight}"
    return name
