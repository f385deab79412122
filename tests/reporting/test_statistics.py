"""Estimates against known answers, and intervals against their promised coverage."""

from itertools import product

import numpy as np
import pytest
from helpers import ROOT
from reporting.made_up import cell, results
from scipy import stats
from scipy.special import expit, logit

import reasoning_bench as rb
from reasoning_bench.reporting.summaries.statistics import (
    Needed,
    across_seeds,
    crossing,
    of_differences,
    of_scores,
    over_seeds,
    ratio,
    t_interval,
    weighted_mean,
)
from reasoning_bench.store.evaluation import Outcomes
from scripts.interval_coverage import (
    ANSWERS,
    FRACTIONAL,
    alike,
    coverage,
    gap_interval,
    score_interval,
    steady_lead_found,
)

SIZES = [100, 1000, 10_000, 100_000]
each_fractional_kind = pytest.mark.parametrize("kind", FRACTIONAL, ids=lambda kind: kind.name)


@pytest.mark.parametrize("truths", [[0.5, 0.9, 0.7], [1, 0.99, 0.9] * 8])
def test_the_interval_of_a_suites_mean_covers_the_truth(truths):
    rng = np.random.default_rng(0)
    weights = [4, 1, 2] * (len(truths) // 3)
    is_right = rng.random((1000, len(truths), 128)) < np.array(truths)[:, None]
    intervals = []
    for tasks in is_right.astype(int):
        estimates = [of_scores(scores, among=len(tasks)) for scores in tasks]
        intervals.append(over_seeds([weighted_mean(estimates, weights)]))
    assert 0.93 < coverage(intervals, np.average(truths, weights=weights)) < 0.975


def test_the_t_interval_is_scipys():
    values = [0.3, 0.5, 0.45]
    found = t_interval(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("wins", "losses", "problems"), [(0.3, 0.1, 200), (0.9, 0.002, 500), (0.02, 0.01, 1000)]
)
def test_the_paired_interval_covers_the_truth(wins, losses, problems):
    rng = np.random.default_rng(0)
    runs = rng.choice([1, -1, 0], (2000, problems), p=[wins, losses, 1 - wins - losses])
    intervals = [gap_interval([differences]) for differences in runs]
    assert 0.93 < coverage(intervals, wins - losses) < 0.97


@pytest.mark.parametrize("seeds", [1, 2, 5])
@pytest.mark.parametrize("value", [0, 1])
def test_an_interval_has_a_width_and_stays_in_range(seeds, value):
    score = over_seeds([of_scores(np.full(10, value))] * seeds)
    assert 0 <= score.low <= value <= score.high <= 1
    assert score.high - score.low > 0.1
    for difference in (value, -value):
        gap = gap_interval([np.full(10, difference)] * seeds)
        assert -1 <= gap.low <= difference <= gap.high <= 1
        assert gap.high - gap.low > 0.1


@pytest.mark.parametrize("seeds", [1, 2, 3, 5])
@pytest.mark.parametrize("problems", [10, 100, 5000])
def test_equal_models_are_seldom_called_different(seeds, problems):
    """Training varies by `spread` on the logit scale, which one seed cannot show."""
    rng = np.random.default_rng(0)
    runs = 400
    spreads = [0] if seeds == 1 else [0, 0.5]
    for accuracy, spread in product((0.5, 0.9, 0.99, 0.9999), spreads):
        probabilities = expit(logit(accuracy) + rng.normal(0, spread, (runs, 2, seeds, 1)))
        is_right = rng.random((runs, 2, seeds, problems), np.float32) < probabilities
        intervals = [gap_interval(first - second) for first, second in is_right.astype(np.int8)]
        # 5%, and two and a half standard errors of the simulation.
        assert 1 - coverage(intervals, 0) < 0.078


@each_fractional_kind
@pytest.mark.parametrize(("seeds", "problems"), [(1, 16), (1, 128), (2, 128), (3, 128)])
def test_equal_models_with_fractional_scores_are_seldom_called_different(kind, seeds, problems):
    first, second = kind.draw(np.random.default_rng(0), (2, 400, seeds, problems))
    intervals = [gap_interval(differences, grain=1 / ANSWERS) for differences in first - second]
    assert 1 - coverage(intervals, 0) < 0.078


@each_fractional_kind
@pytest.mark.parametrize("seeds", [1, 3])
def test_fractional_scores_and_their_gaps_to_a_steady_rival_are_covered(kind, seeds):
    """Against a rival whose score never varies, the differences keep all the skew of the scores."""
    runs = kind.draw(np.random.default_rng(0), (500, seeds, 128))
    gaps = [gap_interval(scores - kind.truth, grain=1 / ANSWERS) for scores in runs]
    assert coverage(gaps, 0) > 0.93

    means = [score_interval(scores, grain=1 / ANSWERS) for scores in runs]
    assert coverage(means, kind.truth) > 0.93


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_steady_lead_of_half_a_point_on_128_problems_is_found(seeds):
    assert steady_lead_found(seeds, runs=400) > 0.95


@pytest.mark.parametrize("seeds", [1, 2, 3])
def test_a_lead_of_half_a_point_on_every_problem_is_found(seeds):
    assert gap_interval([np.full(128, 0.005)] * seeds, grain=1 / 200).low > 0.003


def test_the_interval_of_the_gap_between_two_suite_means_covers_the_truth():
    rng = np.random.default_rng(0)
    weights = [4, 1, 2, 1]
    intervals = []
    for _ in range(500):
        estimates = []
        for kind in FRACTIONAL:
            differences = kind.draw(rng, 128) - alike(rng, 128)
            estimates.append(of_differences(differences, among=len(weights), grain=1 / ANSWERS))
        intervals.append(over_seeds([weighted_mean(estimates, weights)], floor=-1))
    truth = np.average([kind.truth for kind in FRACTIONAL], weights=weights) - 0.9
    assert 0.93 < coverage(intervals, truth) < 0.98


def test_a_tasks_own_scale_is_fractional_and_its_verdicts_are_yes_or_no():
    def gap_of_a_perfect_model(rivals_score):
        cells = [cell("mlp", 0.5), cell("gnn", 0.5)]
        for record, score in zip(cells, (rivals_score, 1.0), strict=True):
            judged = Outcomes.of_scores(np.full(128, score), np.ones(128, bool))
            record.evaluations["test"].judged = judged
        return results(*cells).gaps[0]

    assert gap_of_a_perfect_model(0.995)["low"] > 0.004
    assert gap_of_a_perfect_model(1.0)["low"] < -0.01


def test_the_stored_clrs_cells_show_their_gaps():
    studies = sorted((ROOT / "tests/store/studies-of-0.2.0").glob("clrs-*.jsonl"))
    found = rb.report(*studies, reference="gnn-recurrent")
    (gap,) = (gap for gap in found.gaps if gap["task"] == "clrs-bellman-ford")
    # A plain paired interval is from -1.68 to -1.05 points.
    assert -0.0180 < gap["low"] < -0.0168
    assert -0.0105 < gap["high"] < -0.0093

    means = {mean["architecture"]: mean for mean in found.to_json()["suites"]}
    (lead,) = means["triples"]["gaps"]
    assert (lead["against"], lead["tasks"], lead["seeds"]) == ("gnn-recurrent", 24, 1)
    assert 0.23 < lead["low"] < lead["gap"] < lead["high"] < 0.24
    assert f"{100 * lead['low']:.1f} to {100 * lead['high']:.1f}" in str(found)
    assert "24 tasks and 1 seed that it shares with gnn-recurrent" in str(found)


def test_seeds_that_share_their_test_problems_are_not_taken_as_independent():
    rng = np.random.default_rng(0)
    runs = rng.integers(0, 2, (1000, 200)) - rng.integers(0, 2, (1000, 200))

    def false_claims(shared):
        intervals = [gap_interval([differences] * 5, shared) for differences in runs]
        return 1 - coverage(intervals, 0)

    # Five seeds on the same problems are worth as much as one.
    of_one_seed = 1 - coverage([gap_interval([differences]) for differences in runs], 0)
    assert false_claims(shared=1) == of_one_seed < 0.06
    assert false_claims(shared=0) > 0.2


def test_a_true_gap_is_found():
    rng = np.random.default_rng(0)
    seeds = []
    for _ in range(3):
        better = rng.random(1000) < 0.9
        worse = rng.random(1000) < 0.8
        seeds.append(better.astype(int) - worse)
    gap = gap_interval(seeds)
    assert 0.03 < gap.low < 0.1 < gap.high < 0.17


@pytest.mark.parametrize(
    ("accuracies", "expected"),
    [
        ([0.1, 0.8, 1.0, 1.0], ("about", 10**3.5)),
        ([0.1, 0.9, 1.0, 1.0], ("about", 1000)),
        ([0.95, 0.95, 0.85, 0.95], ("about", 10**4.5)),  # the last crossing counts
        ([0.1, 0.95, 0.95, 0.89], ("more than", 100_000)),
        ([0.1, 0.3, 0.6, 0.89], ("more than", 100_000)),
        ([0.9, 0.95, 1.0, 1.0], ("at most", 100)),
    ],
)
def test_crossings(accuracies, expected):
    found = crossing(SIZES, accuracies, 0.9)
    assert (found.bound, found.samples) == (expected[0], pytest.approx(expected[1]))


@pytest.mark.parametrize("seeds", [3, 10])
def test_the_interval_of_samples_needed_covers_the_truth(seeds):
    rng = np.random.default_rng(0)
    sizes = [100 * 2**doublings for doublings in range(10)]
    truth = 3000

    def one_seed():
        log_needed = np.log(truth) + rng.normal(0, 0.3)
        accuracies = 0.9 + 0.03 * (np.log(sizes) - log_needed) + rng.normal(0, 0.002, 10)
        return crossing(sizes, accuracies.tolist(), 0.9)

    def one_study():
        return across_seeds([one_seed() for _ in range(seeds)])

    assert 0.93 < coverage([one_study() for _ in range(1000)], truth) < 0.97


def test_a_bound_stays_a_bound():
    about = Needed("about", 100)
    above = Needed("more than", 10_000)
    below = Needed("at most", 10)
    assert across_seeds([about, above]) == Needed("more than", pytest.approx(1000))
    assert across_seeds([above, below]).samples is None
    assert ratio(above, about) == (100, "at least")
    assert ratio(about, below) == (10, "at least")
    assert ratio(about, above) == (0.01, "at most")
    assert ratio(about, Needed("about", 50)) == (2, "about")
    assert ratio(above, above) == (None, "unknown")
