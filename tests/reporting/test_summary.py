"""The rules of a fair comparison that concern reporting, on made-up cells."""

import pytest
from reporting.made_up import cell, results, split


def test_the_headline_is_the_aligned_architecture_even_when_it_loses():
    text = str(results(cell("mlp", 0.5), cell("gnn", 0.3), cell("other", 0.9)))
    assert "gnn, the aligned architecture, scores 20.0 points below mlp" in text
    assert "against the theory" in text


def test_an_aligned_architecture_that_is_the_reference_is_set_against_its_best_rival():
    cells = [cell(name, score, reference="gnn") for name, score in (("gnn", 0.9), ("mlp", 0.5))]
    shown = " ".join(str(results(*cells)).split())
    assert "and the reference, scores 40.0 points above its best rival, mlp" in shown
    assert "No gap" not in shown
    assert "No gap to measure" in str(results(cells[0]))


def test_a_tasks_own_metric_is_named_in_place_of_accuracy():
    cells = [cell("mlp", 0.5), cell("gnn", 0.9)]
    for record in cells:
        for evaluation in record.evaluations.values():
            evaluation.metric = "tour ratio"
    found = results(*cells)
    assert found.cells[0]["metrics"]["test"]["metric"] == "tour ratio"
    paths = [*found.save("r.md"), *found.save("r.tex"), *found.save("r.svg")]
    for text in (str(found), *(path.read_text() for path in paths)):
        assert "tour ratio" in text.lower()
        assert "accuracy" not in text.lower()
    beside_another = results(*cells, cell("mlp", 0.1, task="u", task_name="u"))
    assert "The score on t is: tour ratio." in str(beside_another)


def test_the_headline_is_the_declared_network_and_not_its_best_variant():
    same = {"aligned": "gnn:layers=1", "is_aligned": True, "architecture_name": "gnn"}
    cells = cell("gnn", 0.6, **same), cell("gnn:width=64", 0.9, **same)
    assert "gnn, the aligned architecture, scores 10.0" in str(results(cell("mlp", 0.5), *cells))


def test_without_an_aligned_one_validation_picks_and_the_text_says_so():
    rivals = [cell("a", 0.9, validation=0.5), cell("b", 0.6, validation=0.7)]
    assert "b, the best on validation" in str(results(cell("mlp", 0.1), *rivals))


def test_seeds_are_paired_and_a_failed_one_is_shown():
    cells = [cell("mlp", 0.1 * (seed + 1), seed) for seed in range(3)]
    cells += [
        cell("gnn", 0.6, 0),
        cell("gnn", 0.7, 1),
        cell("gnn", 0, 2, status="failed", reason="it broke"),
    ]
    found = results(*cells)
    (gap,) = found.gaps
    assert gap["low"] + 0.02 < gap["gap"] == pytest.approx(0.5)
    assert (gap["seeds"], gap["interval"]) == (2, "seeds")
    assert "[2]" in gap["reason"]
    assert "!65.0" in str(found)
    assert "failed: gnn on t, seed 2: it broke" in str(found)
    assert not found.ok


@pytest.mark.parametrize("difference", [{"data": "other"}, {"steps": 99}, {"task_version": "2"}])
def test_cells_of_other_data_recipes_or_versions_are_never_paired(difference):
    (gap,) = results(cell("mlp", 0.1), cell("gnn", 0.9, **difference)).gaps
    assert gap["gap"] is gap["low"] is gap["high"] is None
    assert gap["reason"]


def test_a_cell_that_was_still_improving_is_marked():
    found = results(cell("mlp", 0.5, earlier=0.49), cell("gnn", 0.7, earlier=0.5))
    assert [entry["improving"] for entry in found.cells] == [False, True]
    assert "^70.0" in str(found)


def test_a_matrix_shows_the_best_rival_of_another_family():
    cells = [
        cell("mlp", 0.1),
        cell("gnn", 0.9),
        cell("twin", 0.95, family="gnn"),
        cell("sets", 0.8),
    ]
    shown = " ".join(str(results(*cells, cell("mlp", 0.1, task="u", task_name="u"))).split())
    assert "mlp the reference +80.0" in shown
    assert "twin the best rival -5.0" in shown
    assert "sets the best of another family +10.0" in shown


@pytest.mark.parametrize("strong", ["gin", "sets"])
def test_of_rivals_that_tie_on_validation_the_strongest_is_the_best(strong):
    rivals = [
        cell(name, 1.0, more={"big": split(0.9 if name == strong else 0.1)})
        for name in ("gin", "sets")
    ]
    behind = cell("behind", 1.0, validation=0.99, more={"big": split(1.0)})
    found = results(cell("mlp", 0.1), cell("gnn", 1.0), behind, *rivals)
    assert f"its best rival, {strong}" in " ".join(str(found).split())


def test_the_ratio_of_samples_is_rounded_so_that_it_stays_true():
    cells = [cell("mlp", 0.1, size=size) for size in (100, 1000, 3999)]
    cells += [
        cell("gnn", score, size=size) for size, score in ((100, 0.8), (1000, 1.0), (3999, 1.0))
    ]
    assert "gnn needs at least 12× fewer samples than mlp." in str(results(*cells, target=0.9))


def test_curves_that_cross_together_need_about_as_many_samples():
    scores = {100: 0.1, 1000: 0.8, 4000: 1.0}
    cells = [cell(name, scores[size], size=size) for name in ("mlp", "gnn") for size in scores]
    assert "gnn needs about as many samples as mlp." in str(results(*cells, target=0.9))


def test_a_size_that_a_bisection_skipped_on_some_seeds_says_how_many_it_has():
    cells = [cell("gnn", 1.0, seed, size=4000) for seed in (0, 1)]
    cells += [cell("gnn", 0.1, seed, size=100) for seed in (0, 1)]
    cells += [cell("gnn", 0.5, seed=0, size=1000)]
    text = " ".join(str(results(*cells, target=0.9)).split())
    assert "gnn 10.0 50.0 n=1 100.0 about" in text
    assert text.count("n= its seeds") == 1


def test_a_curve_whose_rows_differ_in_seeds_explains_the_count_once():
    cells = [cell(name, 1.0, seed, size=4000) for name in ("gnn", "mlp") for seed in (0, 1)]
    cells += [cell("gnn", 0.5, seed, size=100) for seed in (0, 1)]
    cells += [cell("mlp", 0.1, seed=0, size=100)]
    text = " ".join(str(results(*cells, target=0.9)).split())
    assert "mlp 10.0 n=1" in text
    assert text.count("n= ") == 1


def test_a_bisected_curve_gives_the_tuned_values_once():
    cells = [cell("mlp", 0.1, size=4000, suggested={"layers": 2})]
    cells += [cell("gnn", 1.0, size=size, suggested={"layers": 3}) for size in (100, 1000, 4000)]
    text = str(results(*cells, target=0.9))
    assert text.count("gnn has layers=3") == 1
    assert text.count("mlp has layers=2") == 1
