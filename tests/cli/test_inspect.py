from pathlib import Path

import numpy as np
import pytest
from helpers import built_in, cli_json, invoke

import reasoning_bench as rb
from reasoning_bench.reporting.inspecting.pen import WRONG

SMOKE = {"preset": "smoke", "device": "cpu", "quiet": True, "reference": "none"}


@pytest.mark.slow
def test_it_shows_the_smallest_wrong_problems_with_the_truth():
    split = rb.dataset("shortest-path", "test", preset="smoke")
    sizes, predictions = split.problems.sizes, split.answers.astype(float)
    predictions[sizes >= 15, 1] += 7
    rb.score("shortest-path", predictions, "mine", preset="smoke")
    asked = ["inspect", "--task", "shortest-path", "--arch", "mine"]
    found = cli_json(*asked)
    assert sorted(found["wrong"]) == np.flatnonzero(sizes >= 15).tolist()
    assert [len(one["nodes"]) for one in found["mistakes"]] == [15] * 3
    assert {one["low"]: one["accuracy"] for one in found["by_size"]} == pytest.approx(
        {size: 1 - (size >= 15) / size for size in range(8, 17)}
    )
    wrong = sum(one["answers"] * (1 - one["accuracy"]) for one in found["by_answer"])
    assert wrong == pytest.approx((sizes >= 15).sum())
    truth, shown = found["mistakes"][0]["answer"][1], invoke(*asked, "--to", "wrong.svg")
    assert f"node 1 should be {truth:g}, not {truth + 7:g}" in shown
    assert WRONG.lower() in Path("wrong.svg").read_text()


@pytest.mark.parametrize("task", ["clrs-prim", "clrs-lcs", "clrs-convex-hull", "clrs-max-subarray"])
def test_it_agrees_with_the_stored_cell_and_draws_its_mistakes(task, no_workers):
    (cell,) = rb.run(task, "gnn-max", **SMOKE).cells
    assert rb.inspect(task, "gnn-max").accuracy == cell["accuracy"]["more-objects"]
    found = rb.inspect(task, "gnn-max", split="test", count=1)
    assert found.exact == cell["metrics"]["test"]["exact"]
    assert len(found.wrong) == round((1 - found.exact) * len(found.problems))
    assert WRONG.lower() in found.save("wrong.svg").read_text()
    assert max(map(len, str(found).splitlines())) <= 100


@pytest.mark.slow
def test_values_without_weights_can_be_changed(no_workers):
    rb.run("shortest-path", "bellman-ford", **SMOKE)
    stored, changed = (rb.inspect("shortest-path", f"bellman-ford{x}") for x in ("", ":rounds=1"))
    assert not np.allclose(stored.predictions, changed.predictions)
    assert "with rounds=1" in str(changed)
    for architecture, options, cause in [
        ("bellman-ford:channels=8", {}, "needs other weights"),
        ("gnn-max", {}, r"there are bellman-ford \(seed 0\)"),
        ("bellman-ford", {"seed": 4}, "with seed 4"),
        ("bellman-ford", {"split": "tests"}, "Did you mean 'test'"),
    ]:
        with pytest.raises(rb.InputError, match=cause):
            rb.inspect("shortest-path", architecture, **options)


def test_list_shows_a_sample_in_a_few_lines():
    pages = invoke("list", *built_in("tasks")).split("A sample problem:\n")[1:]
    lengths = [len(page.partition("\n\n")[0].splitlines()) for page in pages]
    assert len(lengths) == len(built_in("tasks")) and 2 <= min(lengths) <= max(lengths) <= 16
