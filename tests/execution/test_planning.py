"""Shards, dry runs, trackers, curves and searches."""

import sys
from pathlib import Path

import pytest
from helpers import accuracies

import reasoning_bench as rb
from reasoning_bench.execution import local
from reasoning_bench.planning.curve import default_sizes
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request
from reasoning_bench.plugins.registry import Registry


@pytest.mark.slow
def test_shards_cover_the_plan_once_and_report_as_one(tiny, no_workers):
    options = {"architectures": "tiny:width=4", "seeds": 3, **tiny}
    shards = [rb.run("median", shard=f"{n}/2", out=f"shard{n}", **options).cells for n in (1, 2)]
    assert [len(cells) for cells in shards] == [3, 3]
    whole, merged = rb.run("median", **options), rb.report("shard1", "shard2")
    assert accuracies(merged.cells) == accuracies(whole.cells) and merged.gaps == whole.gaps
    # With everything finished, and counted from zero, a shard is still the same share.
    assert accuracies(rb.run("median", shard="0/2", **options).cells) == accuracies(shards[1])


def test_a_dry_run_estimates_and_writes_nothing(tiny, no_workers):
    results = rb.run(
        "median",
        ["tiny:mode=slow", "tiny:mode=decline"],
        dry_run=True,
        recipe={"steps": 1000},
        **tiny,
    )
    _, slow, declined = results.to_json()["plan"]["cells"]
    assert slow["seconds"] >= 20 and slow["bytes"] > 0 and "for me" in declined["reason"]
    assert "3 cells, 0 done" in str(results) and not Path("runs").exists()


def test_cheap_cells_go_first_and_trackers_hear_of_everything(tiny, capfd, caplog):
    heard = []

    class Tracker:
        @rb.hookimpl
        def epoch_finished(self, cell, point):
            heard.append((cell["architecture"], point["step"]))

        @rb.hookimpl
        def cell_finished(self, cell):
            heard.append((cell["architecture"], cell["status"]))

    class Broken:
        @rb.hookimpl
        def cell_finished(self, cell):
            raise OSError("the server is down")

    tiny |= {
        "plugins": [*tiny["plugins"], Tracker(), Broken()],
        "quiet": False,
        "reference": "tiny:width=2000",
    }
    assert rb.run(
        "median", "tiny:mode=decline", workers=1, recipe={"steps": 500, "batch_size": 2}, **tiny
    ).ok
    big = "tiny:width=2000"
    assert heard == [("tiny:mode=decline", "unsupported"), (big, 250), (big, 500), (big, "done")]
    assert (
        "should take about" in capfd.readouterr().err
        and caplog.text.count("the server is down") == 1
    )


def test_trackers_run_in_the_order_that_they_ask_for():
    heard = []

    def tracker(name, **options):
        def plain(cell):
            heard.append(name)

        def wrapping(cell):
            heard.append(name)
            yield
            raise OSError("the server is down")

        hook = rb.hookimpl(**options)(wrapping if "wrapper" in options else plain)
        return type(name, (), {"cell_finished": staticmethod(hook)})()

    registry = Registry(
        [
            tracker("plain"),
            tracker("first", tryfirst=True),
            tracker("late", trylast=True),
            tracker("around", wrapper=True),
        ]
    )
    for _ in range(2):
        registry.notify("cell_finished", cell={})
    assert heard == ["around", *["first", "plain", "late"] * 2]


def test_workers_follow_the_cores_and_the_memory(monkeypatch):
    monkeypatch.setattr(local, "cores", lambda: 16)
    monkeypatch.setattr(local, "memory", lambda free: 64 * 10**9)
    assert local.default_workers(["cpu"], 1, 0) == 16
    assert local.default_workers(["cpu"], 4, 0) == local.most_workers(["cpu"], 4) == 4
    assert local.default_workers(["cpu"], 1, 20 * 10**9) == 3
    assert local.default_workers(["cuda:0", "cuda:1"], 1, 0) == 2


def test_too_many_cells_are_refused():
    planner = Planner(make_request("subset-sum", None, {"seeds": 10_000}))
    with pytest.raises(rb.InputError, match="110,000 cells; the limit is 100,000"):
        planner.cells([planner.pairer.pairing(planner.prepared_tasks()[0], "mlp")] * 11)


def test_without_ray_the_error_says_how_to_get_it(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(rb.InputError, match="pip install ray"):
        rb.run("median", "tiny", ray="auto", **tiny)


def test_a_curve_gives_every_size_the_same_steps_and_test_set(tiny, no_workers):
    results = rb.curve(
        "median", "tiny:width=4", sizes="400,20,100", target="99%", recipe={"epochs": 1}, **tiny
    )
    assert [cell["train_size"] for cell in results.cells] == [20, 100, 400] * 2
    assert len({(cell["recipe"]["steps"], cell["baseline"]) for cell in results.cells}) == 1
    assert [(one["bound"], one["samples"]) for one in results.samples_needed] == [
        ("more than", 400)
    ] * 2
    assert "more than 400" in str(results) and "more than 400" in str(rb.report())
    assert default_sizes(50_000) == [500, 1000, 2000, 5000, 10_000, 20_000, 50_000]


@pytest.mark.slow
def test_a_bisection_finds_what_the_whole_curve_does_with_fewer_cells(no_workers):
    options = {"preset": "smoke", "quiet": True, "seeds": 2, "target": 0.8}
    options |= {"recipe": {"steps": 150, "train_size": 1000}, "sizes": [2, 5, 10, 100, 300, 1000]}
    found = rb.curve("count:objects=3", "deepsets", bisect=True, **options)
    stored = rb.report().cells
    whole = rb.curve("count:objects=3", "deepsets", **options)
    assert len(stored) == len(found.cells) <= 16 < len(whole.cells)
    assert found.samples_needed == whole.samples_needed
    assert {entry["seeds"] for entry in found.samples_needed} == {2}
    assert "about" in [entry["bound"] for entry in found.samples_needed]


def test_a_bisection_that_misses_the_target_stops_at_the_largest_size(tiny, no_workers):
    results = rb.curve("median", "tiny", bisect=True, target=1, **tiny)
    (cell,) = results.cells
    (needed,) = results.samples_needed
    assert (needed["bound"], needed["samples"]) == ("more than", cell["train_size"])
    with pytest.raises(rb.InputError, match="no --dry-run or --shard"):
        rb.curve("median", "tiny", bisect=True, dry_run=True, **tiny)
