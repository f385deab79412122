"""Simulate how often our intervals hold the truth, and write the table of docs/alignment.md.

python -m scripts.interval_coverage
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.reporting.summaries.statistics import (
    NORMAL_QUANTILE,
    Interval,
    of_differences,
    of_scores,
    over_seeds,
)
from reasoning_bench.reporting.text import percent
from scripts.results_page import DOCS, filled, markdown_table

PAGE = DOCS / "alignment.md"
RUNS = 2000
PROBLEMS = 128
ANSWERS = 64  # in a problem with a fractional score
HEADINGS = (
    "Scores",
    "Gap of equal models",
    "The same, 3 seeds",
    "Gap to a constant rival",
    "Score",
    "Score, by a plain normal interval",
    "Width of the first, against a plain one",
)

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Scores:
    """A way to draw the scores of problems, with their true mean."""

    name: str
    draw: Callable[[np.random.Generator, Shape], Array]
    truth: float
    grain: float = 1 / ANSWERS


def yes_or_no(rng: np.random.Generator, shape: Shape) -> Array:
    """Draw problems that are either right or wrong."""
    return rng.binomial(1, 0.9, shape)


def alike(rng: np.random.Generator, shape: Shape) -> Array:
    """Draw problems whose answers all have the same chance to be right."""
    return rng.binomial(ANSWERS, 0.9, shape) / ANSWERS


def widely_spread(rng: np.random.Generator, shape: Shape) -> Array:
    """Draw problems that each have a chance of their own."""
    chances = rng.beta(2, 0.3, shape)
    return rng.binomial(ANSWERS, chances) / ANSWERS


def long_tailed(rng: np.random.Generator, shape: Shape) -> Array:
    """Draw perfect problems, and a tenth that mostly lose a little."""
    is_flawed = rng.random(shape) < 0.1
    losses = rng.exponential(0.15, shape).clip(0, 1)
    return 1 - is_flawed * losses


def far_off(share: float) -> Scores:
    """Describe perfect problems, and a share of them that lose from 0.2 to all of their score."""

    def draw(rng: np.random.Generator, shape: Shape) -> Array:
        is_flawed = rng.random(shape) < share
        losses = rng.uniform(0.2, 1, shape)
        return 1 - is_flawed * losses

    return Scores(f"{share:.0%} far off, the rest perfect", draw, truth=1 - 0.6 * share)


# Our intervals are meant to hold the truth 95% of the time on these.
FRACTIONAL = (
    Scores("each answer 90% right", alike, truth=0.9),
    Scores("widely spread", widely_spread, truth=2 / 2.3),
    Scores("10% in a long tail, the rest perfect", long_tailed, truth=0.985),
    far_off(0.03),
)
SIMULATED = (
    Scores("yes or no, 90% right", yes_or_no, truth=0.9, grain=1),
    *FRACTIONAL,
    far_off(0.01),
)


def gap_interval(seeds: Array, shared: float = 0, grain: float = 1) -> Interval:
    """Give our interval of a gap, from each seed's differences between two models."""
    estimates = [of_differences(differences, shared, grain=grain) for differences in seeds]
    return over_seeds(estimates, floor=-1)


def score_interval(seeds: Array, grain: float) -> Interval:
    """Give our interval of a score, from each seed's scores."""
    return over_seeds([of_scores(scores, grain=grain) for scores in seeds])


def plain_interval(values: Array) -> Interval:
    """Give the textbook's normal interval of a mean."""
    mean = values.mean()
    margin = NORMAL_QUANTILE * values.std(ddof=1) / np.sqrt(values.size)
    return Interval(mean, mean - margin, mean + margin)


def coverage(intervals: Sequence[Interval], truth: float) -> float:
    """Give the share of the intervals that hold the truth."""
    return float(np.mean([interval.low <= truth <= interval.high for interval in intervals]))


def mean_width(intervals: Sequence[Interval]) -> float:
    """Give the mean distance between the ends of the intervals."""
    return float(np.mean([interval.high - interval.low for interval in intervals]))


def table_line(scores: Scores) -> list[str]:
    """Simulate two equal models, and say how each kind of interval did."""
    rng = np.random.default_rng(0)
    model, rival = scores.draw(rng, (2, RUNS, 3, PROBLEMS))
    differences = model - rival
    grain = scores.grain

    # A run has three seeds, and `run[:1]` keeps the first.
    gaps = [gap_interval(run[:1], grain=grain) for run in differences]
    gaps_of_three = [gap_interval(run, grain=grain) for run in differences]
    gaps_to_constant = [gap_interval(run[:1] - scores.truth, grain=grain) for run in model]
    means = [score_interval(run[:1], grain) for run in model]
    plain_means = [plain_interval(run[:1]) for run in model]
    plain_gaps = [plain_interval(run[:1]) for run in differences]
    return [
        scores.name,
        percent(coverage(gaps, 0)),
        percent(coverage(gaps_of_three, 0)),
        percent(coverage(gaps_to_constant, 0)),
        percent(coverage(means, scores.truth)),
        percent(coverage(plain_means, scores.truth)),
        f"{mean_width(gaps) / mean_width(plain_gaps):.2f}",
    ]


def steady_lead_found(seeds: int, runs: int = RUNS) -> float:
    """Give the share of runs that find a lead of half a point, of one answer at a time."""
    rng = np.random.default_rng(0)
    has_one_more_right = rng.random((runs, seeds, PROBLEMS)) < 0.005 * ANSWERS
    differences = has_one_more_right / ANSWERS
    gaps = [gap_interval(run, grain=1 / ANSWERS) for run in differences]
    return float(np.mean([gap.low > 0 for gap in gaps]))


def page() -> str:
    """Return the page with the simulations' figures written afresh."""
    table = markdown_table([HEADINGS, *map(table_line, SIMULATED)])
    one, two, three = (percent(steady_lead_found(seeds), 0) for seeds in (1, 2, 3))
    lead = (
        "A steady lead of half a point, which is one more right answer in a third of the problems, "
        f"was found in {one}% of the runs with one seed, in {two}% with two, "
        f"and in {three}% with three."
    )
    return filled(PAGE.read_text(), {"coverage": f"{table}\n\n{lead}"})


if __name__ == "__main__":
    PAGE.write_text(page())
