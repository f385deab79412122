"""The verdict on the theory, from cells with chosen scores."""

import pytest
from reporting.made_up import cell, results, split


def verdict(*cells):
    (entry,) = results(*cells).theory
    return entry


@pytest.mark.parametrize(
    ("aligned", "rival", "expected"),
    [
        (0.99, 0.60, "held"),
        (0.60, 0.99, "did not hold"),
        (0.99, 0.99, "tied"),
        (1.00, 0.992, "tied"),  # significant, but less than a point
    ],
)
def test_the_score_is_set_against_the_best_rival_and_not_the_reference(aligned, rival, expected):
    entry = verdict(cell("mlp", 0.1), cell("gnn", aligned), cell("other", rival))
    assert (entry["verdict"], entry["score"]["rival"]) == (expected, "other")
    assert entry["samples"] is entry["shifts"] is None


def test_a_gap_that_the_seeds_disagree_on_is_a_tie():
    rival = [cell("mlp", score, seed) for seed, score in enumerate([0.5, 0.95, 0.8])]
    entry = verdict(*rival, *(cell("gnn", 0.9, seed) for seed in range(3)))
    assert entry["score"]["gap"] == pytest.approx(0.15) and entry["verdict"] == "tied"


def curve(name, *scores):
    sized = zip([10, 100, 1000], scores, strict=True)
    return [cell(name, score, size=size) for size, score in sized if score]


def test_samples_decide_where_scores_tie_and_have_a_best_rival_of_their_own():
    aligned = curve("gnn", 0.5, 0.9, 1.0)
    slow = curve("mlp", 0.1, 0.1, 1.0)
    held = verdict(*aligned, *slow)
    assert (held["verdict"], held["samples"]["rival"]) == ("held", "mlp")

    quick = curve("other", 0.95, 0.95, 0.999)
    lost = verdict(*aligned, *slow, *quick)
    assert (lost["score"]["rival"], lost["samples"]["rival"]) == ("mlp", "other")
    assert lost["verdict"] == "did not hold"


def test_ahead_in_score_and_behind_in_samples_is_mixed():
    assert verdict(*curve("gnn", 0.1, 0.1, 1.0), *curve("mlp", 0.92, 0.92, 0.92))["verdict"] == (
        "mixed"
    )


def test_samples_do_not_count_unless_the_best_in_score_has_a_curve():
    cells = [*curve("gnn", 0.5, 0.9, 1.0), *curve("mlp", 0.1, 0.1, 0.2), cell("other", 1.0)]
    entry = verdict(*cells)
    assert entry["samples"] is None and entry["verdict"] == "tied"


def shifted(name, *exact, seed=0, test=1.0):
    more = {}
    for shift, share in zip(["deeper", "larger"], exact, strict=True):
        more[shift] = split(share, exact=share, shift=True)
    record = cell(name, test, seed, more=more)
    record.evaluations["test"].exact = test
    record.splits_to_pass = ["test", *more]
    return record


def test_a_shift_counts_if_every_seed_passes_it():
    rival = [shifted("mlp", 1, 0, seed=seed) for seed in (0, 1)]
    both = verdict(*rival, shifted("gnn", 1, 1), shifted("gnn", 1, 1, seed=1))
    one = verdict(*rival, shifted("gnn", 1, 1), shifted("gnn", 1, 0.9, seed=1))
    assert (both["verdict"], both["shifts"]["passed"], both["shifts"]["total"]) == ("held", 2, 2)
    assert (one["verdict"], one["shifts"]["passed"]) == ("tied", 1)


def test_shifts_do_not_count_unless_the_best_in_score_was_scored_on_them():
    entry = verdict(shifted("mlp", 0, 0, test=0.1), shifted("gnn", 1, 1), cell("other", 1.0))
    assert entry["shifts"] is None and entry["verdict"] == "tied"


def test_a_shift_on_which_a_rival_crashed_is_left_out():
    rival = shifted("mlp", 1, 1)
    del rival.evaluations["larger"]
    entry = verdict(rival, shifted("gnn", 1, 1))
    assert (entry["verdict"], entry["shifts"]["total"]) == ("tied", 1)


def test_answers_from_elsewhere_are_no_rival():
    oracle = cell("oracle", 1.0)
    oracle.spec.training_version = None
    assert verdict(cell("mlp", 0.1), cell("gnn", 0.9), oracle)["verdict"] == "held"


def test_a_run_counts_the_curves_and_shifts_that_its_folder_holds():
    asked = [cell("mlp", 1.0), cell("gnn", 1.0)]
    stored = [shifted("mlp", 0, 0), shifted("gnn", 1, 1)]
    stored += [*curve("gnn", 0.5, 0.9, None), *curve("mlp", 0.1, 0.1, None)]
    for record in stored[2:]:
        record.identity += str(record.spec.recipe["train_size"])
    (entry,) = results(*asked, stored=stored).theory
    assert entry["samples"]["standing"] == entry["shifts"]["standing"] == "ahead"


def test_a_task_without_a_verdict_is_named_and_an_interrupted_run_has_none():
    cells = [cell("mlp", 0.1), cell("gnn", 0.9), cell("mlp", 0.9, task="u", task_name="u")]
    assert "There is no verdict on u" in str(results(*cells))
    assert results(*cells, unfinished=1).theory == []


def test_there_is_no_verdict_without_the_aligned_network_or_without_a_rival():
    assert results(cell("mlp", 0.1), cell("other", 0.9)).theory == []
    assert results(cell("gnn", 0.9)).theory == []


def two_tasks(**options):
    other = {"task": "u", "task_name": "u"}
    cells = [
        cell("mlp", 0.1),
        cell("gnn", 0.9),
        cell("mlp", 0.9, **other),
        cell("gnn", 0.9, **other),
    ]
    return results(*cells, **options)


def test_a_matrix_opens_with_the_verdicts_and_leaves_its_detail_to_a_report():
    brief = str(two_tasks())
    whole = str(two_tasks(in_report=True))
    for text in (brief, whole):
        assert text.startswith("Did the theory hold?")
        assert "The theory held on 1 of 2 tasks. On 1, a rival tied." in text
    assert "its parameters" in whole and "its parameters" not in brief
    assert "`reasoning-bench report` adds" in brief


def test_the_page_opens_with_the_verdicts_and_then_says_what_alignment_is():
    (path,) = two_tasks().save("page.html")
    page = path.read_text()
    assert page.index("Did the theory hold?") < page.index("A network aligns") < page.index('heat"')
