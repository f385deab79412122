from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from helpers import ROOT, built_in, invoke_json
from reasoning_bench.architectures.deepsets import DeepSets

import reasoning_bench as rb
from reasoning_bench.data.task_calls import example_problems

SMOKE = {"preset": "smoke", "device": "cpu", "quiet": True}


@pytest.mark.slow
def test_test_sizes_are_scored_from_stored_weights_and_drawn(no_workers):
    options = {"reference": "mlp:width=8", **SMOKE}
    rb.run("shortest-path", "bellman-ford", **options)
    results = rb.run("shortest-path", "bellman-ford", test_sizes="100, 12", **options)
    flat, aligned = results.cells
    assert aligned["reused"] and list(aligned["accuracy"])[-2:] == ["size-12", "size-100"]
    assert flat["unscored"]["size-100"]["status"] == "unsupported"
    found = rb.inspect("shortest-path", "bellman-ford", split="size-100")
    assert set(found.problems.sizes) == {100} and found.accuracy == aligned["accuracy"]["size-100"]
    assert set(rb.dataset("shortest-path", "size-7", preset="smoke").problems.sizes) == {7}
    pictures = {path.stem.partition("path-")[2]: path for path in results.save("f.svg")}
    assert {"size", "size-exact", "extrapolation"} <= pictures.keys()
    assert "training sizes" in pictures["size"].read_text()
    assert "size-100" not in pictures["extrapolation"].read_text()


@pytest.mark.parametrize("name", built_in("tasks"))
def test_a_resized_task_has_that_size(name):
    if (task := rb.task(name).resized(10)) is None:
        assert name == "clrs-segments"
    else:
        assert set(example_problems(task, 10).problems.sizes) == {10 + (name == "clrs-optimal-bst")}


@pytest.mark.parametrize(
    ("task", "sizes", "cause"),
    [
        ("clrs-segments", [9], "no test sizes for clrs-segments"),
        ("subset-sum", [100], "at size 100: objects"),
        ("clrs-bfs", [2], "at size 2: sizes"),
        ("count", "8,x", "test sizes"),
    ],
)
def test_sizes_that_a_task_does_not_have_are_refused(task, sizes, cause):
    with pytest.raises(rb.InputError, match=cause):
        rb.run(task, test_sizes=sizes, **SMOKE)


def test_the_larger_sets_of_maxdiff_have_the_answers_of_training():
    usual, larger = (
        rb.dataset("maxdiff", x, recipe={"train_size": 9}) for x in ("test", "size-99")
    )
    assert larger.answers.mean() == pytest.approx(usual.answers.mean(), abs=0.5)


@dataclass(frozen=True)
class Mine(DeepSets):
    name = "mine"

    def ablations(self):
        return {"its sum": replace(self, pooling="max"), "what it lacks anyway": self}


@pytest.mark.page
def test_an_ablation_finds_the_part_that_matters_and_leaves_other_tables_alone(no_workers):
    options = {"recipe": {"steps": 150, "lr": 0.01}, **SMOKE}
    results = rb.ablate("count", Mine(pooling="sum", head=0), **options)
    whole, without = results.cells
    assert (without["ablated"], without["architecture_parameters"]["pooling"]) == ("its sum", "max")
    assert without["recipe"] == whole["recipe"] and results.gaps[0]["high"] < 0
    assert "clearly falls without its sum" in str(results)
    assert "clearly falls without its sum" in str(rb.report("runs/ablations"))
    assert not Path("runs/cells").exists()
    with pytest.raises(rb.InputError, match=r"no cells in runs.*the folder `ablations`"):
        rb.report()
    page = Path("runs/ablations/report.html").read_text()
    assert "without its sum" in page and 'class="heat"' not in page


def test_an_ablation_says_when_a_part_does_harm(no_workers):
    options = {"recipe": {"steps": 150, "lr": 0.01}, **SMOKE}
    results = rb.ablate("count", "deepsets:pooling=max,head=0", **options)
    assert "rises without max pooling" in " ".join(str(results).split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    [
        "maxdiff",
        "subset-sum",
        "count",
        "shortest-path",
        pytest.param("clrs-dfs", marks=pytest.mark.long),
    ],
)
def test_each_aligned_network_can_be_ablated(task, no_workers):
    results = rb.ablate(task, recipe={"steps": 2, "harder_size": 2}, **SMOKE)
    assert results.ok and len({cell["identity"] for cell in results.cells}) >= 3
    assert {cell["status"] for cell in results.cells} == {"done"}


@pytest.mark.slow
@pytest.mark.page
def test_ablate_is_a_command(no_workers):
    found = invoke_json("ablate", "--task", "count", "--arch", "deepsets", "--preset", "smoke")
    assert found["cells"][1]["architecture"] == "deepsets without sum pooling"
    assert Path("runs/ablations/report.html").exists()


@pytest.mark.parametrize(
    ("named", "cause"), [("mlp", "no part to take away"), (["nes", "mlp"], "name one architecture")]
)
def test_what_cannot_be_ablated_is_refused(named, cause):
    with pytest.raises(rb.InputError, match=cause):
        rb.ablate("subset-sum", named, **SMOKE)


def test_the_papers_config_builds_the_papers_networks(no_workers):
    sizes = {"steps": 2, "batch_size": 4, "train_size": 8, "validation_size": 4, "test_size": 4}
    results = rb.run(config=ROOT / "docs/examples/paper.yaml", recipe=sizes, **SMOKE)
    first, further, head = 9 * 256 + 2 * 257 * 256, 513 * 256 + 2 * 257 * 256, 257 * (768 + 201)
    assert [x["parameters"] for x in results.cells] == [
        first + (layers - 1) * further + head for layers in (1, 2, 3, 4, 7)
    ]
