"""A suite's mean is over one budget, and no later run changes a stored comparison."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from reporting.made_up import cell, results

import reasoning_bench as rb
from reasoning_bench.reporting.stored import FolderCells

pytestmark = pytest.mark.usefixtures("no_workers")


@dataclass(frozen=True)
class Largest(rb.Task):
    name = "largest"
    reference = "deepsets"
    headline = "more-objects"
    objects: int = 4

    def answer(self):
        return rb.Classes(4)

    def sample(self, rng, count):
        values = rng.random((count, self.objects))
        return rb.Problems(values[..., None]), (4 * values.max(1) ** self.objects).astype(int)

    def harder(self):
        return {"more-objects": replace(self, objects=6)}

    def recipe(self, preset):
        return {"steps": 4, "train_size": 64}


@dataclass(frozen=True)
class Longer(Largest):
    name = "longer"

    def recipe(self, preset):
        return {"steps": 6, "train_size": 64}


class Duo:
    @rb.hookimpl
    def register_tasks(self):
        return [Largest, Longer]

    @rb.hookimpl
    def register_suites(self):
        weights = {"largest": 1, "longer": 2}
        return [rb.Suite("duo", list(weights), ["deepsets", RIVAL], weights)]


RIVAL = "deepsets:width=4"
OPTIONS = {"plugins": [Duo()], "preset": "smoke", "device": "cpu", "quiet": True}
LATER = {
    "no reference": lambda: rb.run("largest", RIVAL, reference="none", **OPTIONS),
    "another reference": lambda: rb.run("largest", "deepsets", reference=RIVAL, **OPTIONS),
    "fewer seeds": lambda: rb.run("largest", RIVAL, seeds=[1], **OPTIONS),
    "another spelling": lambda: rb.run("largest:objects=4", "deepsets:width=04", **OPTIONS),
    "fewer steps": lambda: rb.run("largest", RIVAL, recipe={"steps": 2}, **OPTIONS),
    "its own steps": lambda: rb.run("largest", RIVAL, recipe={"steps": 4}, **OPTIONS),
    "another rate": lambda: rb.run("largest", RIVAL, recipe={"lr": 0.3}, **OPTIONS),
    "a curve": lambda: rb.curve("largest", RIVAL, sizes=[32, 64, 128], seeds=[2], **OPTIONS),
    "a search": lambda: rb.search("largest", "deepsets", trials=1, seeds=1, **OPTIONS),
}


def headline_gaps(report):
    keys = ("task", "architecture", "reference", "split", "seeds", "gap", "low", "high")
    return {tuple(gap[key] for key in keys) for gap in report.gaps}


def means(report):
    keys = ("architecture", "mean", "low", "high", "seeds", "complete", "reference")
    return {tuple(mean[key] for key in keys) for mean in report.to_json()["suites"]}


@pytest.mark.slow
def test_no_later_run_changes_a_stored_suite():
    stored = rb.matrix(suite="duo", seeds=2, **OPTIONS)
    for name, run_later in LATER.items():
        run_later()
        report = rb.report()
        assert means(stored) <= means(report), name
        assert headline_gaps(stored) <= headline_gaps(report), name
        assert "set_aside" not in report.to_json(), name
        assert str(report).count("duo: score (%) on more-objects, with 64 samples, 4 to 6") == 1

    report.save("study.jsonl")
    assert means(rb.report("study.jsonl")) == means(report)
    assert headline_gaps(rb.report("study.jsonl")) == headline_gaps(report)


def test_each_budget_has_a_mean_of_its_own_whatever_the_order():
    rb.run("largest", RIVAL, recipe={"steps": 2}, **OPTIONS)
    rb.curve("longer", RIVAL, sizes=[16, 32], **OPTIONS)
    rb.run("largest", RIVAL, **OPTIONS)
    assert "suites" not in rb.report().to_json()

    usual = rb.matrix(suite="duo", **OPTIONS)
    short = rb.matrix(suite="duo", recipe={"steps": 2}, **OPTIONS)
    report = rb.report()
    assert means(report) == means(usual) | means(short)
    budgets = [mean["overrides"] for mean in report.to_json()["suites"]]
    assert budgets == [{"steps": 2}, {"steps": 2}, {}, {}]


@pytest.mark.parametrize(
    ("command", "times"),
    [("mine.py", ["1", "1"]), ("reasoning-bench matrix --suite s", ["1", "2"])],
)
def test_cells_of_an_earlier_format_keep_their_mean_beside_a_try(command, times):
    def of_task(task, score, steps, **fields):
        suite = {"name": "s", "weights": {"a": 1, "b": 1}}
        names = {"task": task, "task_name": task, "identity": f"{task} {steps}"}
        return cell("mlp", score, steps=steps, suite=suite, **names, **fields)

    cells = [
        of_task("a", 0.1, 2, used="0", command="reasoning-bench run --set steps=2"),
        of_task("a", 0.9, 100, used=times[0], command=command),
        of_task("b", 0.7, 200, used=times[1], command=command),
        of_task("b", 0.1, 3, used="3", command="mine.py"),
    ]
    for record in cells:
        results(record).save(f"{record.identity}.jsonl")
    (mean,) = rb.report(*Path().glob("*.jsonl")).to_json()["suites"]
    assert mean["mean"] == pytest.approx(0.8)


def test_a_search_has_a_table_of_its_own_and_speaks_of_the_headline_split():
    rb.run("largest", RIVAL, **OPTIONS)
    found = rb.search("largest", "deepsets", trials=1, seeds=1, **OPTIONS)
    (winner,) = found.cells
    score = winner["accuracy"]["more-objects"]
    assert (found.best["split"], found.best["score"]) == ("more-objects", score)
    assert f"Winner, with {100 * score:.1f}% on more-objects" in str(found)

    report = rb.report()
    assert {(cell["seed"], cell["searched"]) for cell in report.cells} == {
        (0, False),
        (10_000, True),
    }
    assert "largest (search): accuracy" in str(report)
    assert "largest: accuracy" in str(report)


def test_a_later_row_keeps_its_own_reference_and_a_report_can_choose_one():
    rb.run("largest", RIVAL, **OPTIONS)
    rb.run("largest", "deepsets:width=2", reference=RIVAL, **OPTIONS)
    references = {gap["architecture"]: gap["reference"] for gap in rb.report().gaps}
    assert references == {RIVAL: "deepsets", "deepsets:width=2": RIVAL}
    assert f"] to {RIVAL}" in str(rb.report())
    assert [gap["reference"] for gap in rb.report(reference=RIVAL).gaps] == [RIVAL] * 2
    with pytest.raises(rb.InputError, match="unknown reference 'lstm'"):
        rb.report(reference="lstm")


@pytest.mark.page
def test_a_page_of_the_users_own_is_not_replaced(caplog):
    rb.run("largest", "deepsets", **OPTIONS)
    page = Path("runs/report.html")
    page.write_text("<p>mine</p>")
    FolderCells(Path("runs")).write_page()
    assert page.read_text() == "<p>mine</p>"
    assert "is not a report" in caplog.text
