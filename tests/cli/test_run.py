"""The main job, through the real command."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from helpers import ROOT, SMOKE, TINY_RUN, accuracies, cli, cli_json, core, environment, invoke


def test_the_main_job_is_repeatable_stored_and_reused():
    Path("tasks.py").write_text("raise SystemExit('the tasks.py of the user was imported')")
    first = cli_json("run", "--task", "MaxDiff", *SMOKE, "--workers", 2)
    assert [cell["architecture"] for cell in first["cells"]] == [
        "mlp",
        "gnn-min",
        "gnn-max",
        "gnn-sum",
    ]
    contract = {
        "task",
        "seed",
        "train_size",
        "status",
        "reason",
        "reused",
        "device",
        "parameters",
        "seconds",
        "baseline",
    }
    assert first["format"] == 1 and all(
        contract <= cell.keys() and not cell["reused"] for cell in first["cells"]
    )
    scores = accuracies(first["cells"])
    assert (
        scores["mlp", 0]["more-objects"] is None
        and scores["gnn-max", 0]["more-objects"] is not None
    )
    (gap,) = (gap for gap in first["gaps"] if gap["aligned"])
    assert gap["gap"] == pytest.approx(scores["gnn-max", 0]["test"] - scores["mlp", 0]["test"])
    assert gap["low"] < gap["gap"] < gap["high"] and (gap["seeds"], gap["interval"]) == (
        1,
        "problems",
    )

    elsewhere = cli_json("run", "--task", "maxdiff", *SMOKE, "--workers", 1, "--out", "other")
    assert accuracies(elsewhere["cells"]) == scores
    weights = [
        sorted(path.read_bytes() for path in Path(out).rglob("*.safetensors"))
        for out in ("runs", "other")
    ]
    assert len(weights[0]) == 4 and weights[0] == weights[1]

    again = cli("run", "--task", "maxdiff", *SMOKE)
    assert "Reusing 4 finished cells" in again.stderr and "Running" not in again.stderr
    assert (
        "accuracies mean nothing" in again.stdout
        and "Alignment gap on maxdiff: gnn-max" in again.stdout
    )
    assert accuracies(cli_json("report")["cells"]) == scores


@pytest.mark.slow
def test_a_small_gnn_learns_what_an_mlp_does_not():
    recipe = [
        "--set",
        "steps=1200",
        "--set",
        "train_size=3000",
        "--set",
        "test_size=1000",
        "--set",
        "validation_size=500",
    ]
    task, mlp = "maxdiff:objects=12,max_value=20,dimensions=4", "mlp:layers=3,width=64"
    result = cli_json(
        "run",
        "--task",
        task,
        "--arch",
        "gnn-max",
        "--reference",
        mlp,
        *recipe,
        "--set",
        "batch_size=64",
    )
    assert accuracies(result["cells"])["gnn-max", 0]["test"] > 0.9
    assert result["gaps"][0]["low"] > 0.4


@pytest.mark.slow
def test_cells_that_fail_or_decline_leave_the_others_alone(plugins):
    modes = [f"--arch=tiny:mode={mode}" for mode in ("raise", "nan", "decline", "print")]
    result = cli_json("run", *TINY_RUN, *modes, status=1)
    assert [cell["status"] for cell in result["cells"]] == [
        "done",
        "failed",
        "failed",
        "unsupported",
        "done",
    ]
    assert (
        "KeyError: 'no such luck'" in result["cells"][1]["reason"]
        and "tiny.py, line" in result["cells"][1]["reason"]
    )
    assert "NaN" in result["cells"][2]["reason"]
    assert [gap["gap"] is None and bool(gap["reason"]) for gap in result["gaps"]] == [
        True,
        True,
        True,
        False,
    ]
    table = cli("report").stdout
    assert "[bold]not[/bold] for me\\x1b[2J" in table and "\x1b" not in table


def test_bad_input_exits_2_with_one_line():
    done = cli("run", "--task", "maxdif", status=2)
    assert (done.stdout, done.stderr) == (
        "",
        "error: unknown task 'maxdif'. Did you mean 'maxdiff'? "
        "See `reasoning-bench list`, or load your own with --plugin.\n",
    )
    assert "key=value" in cli("run", "--task", "maxdiff", "--set", "steps", status=2).stderr
    assert "no folder" in cli("report", "absent", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["--version"], ["run", "--help"], ["report", str(ROOT / "tests/store/format-1")]],
)
def test_light_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "reasoning_bench", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), check=True)
    assert done.stdout and not [
        line for line in done.stderr.splitlines() if line.endswith(" torch")
    ]


@pytest.mark.slow
@pytest.mark.long
def test_the_whole_matrix_runs(no_workers):
    cells = cli_json("matrix", *SMOKE)["cells"]
    every = set(product(core("tasks"), core("architectures")))
    assert {cell["task"] for cell in cells} == set(core("tasks"))
    assert every <= {(cell["task"], cell["architecture"]) for cell in cells}
    assert all(
        cell["status"] == "done" or (cell["status"] == "unsupported" and cell["reason"])
        for cell in cells
    )
    table = invoke("matrix", *SMOKE)
    assert table.startswith("Did the theory hold?") and "of 7 tasks" in table
    assert "baseline" in table and "n/a: nes on" in invoke("report")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory as Linux counts it")
@pytest.mark.parametrize(
    ("task", "test", "architectures"),
    [
        pytest.param(
            "maxdiff",
            "maxdiff:objects=1000",
            ["gnn-max", "gnn-max:depth=3", "transformer", "gin", "bellman-ford"],
            marks=pytest.mark.long,
        ),
        pytest.param(
            "clrs-floyd-warshall",
            "clrs-floyd-warshall:sizes=256",
            ["triples"],
            marks=pytest.mark.long,
        ),
        (
            "shortest-path",
            "shortest-path:min_nodes=1000,max_nodes=1000",
            ["bellman-ford", "gnn-min"],
        ),
    ],
)
def test_large_problems_are_scored_within_2_gb(task, test, architectures):
    code = f"""
import json, resource, reasoning_bench as rb
recipe = dict(harder_size={3 if "clrs" in task else 24})
options = dict(tests={test!r}, recipe=recipe, preset="smoke", device="cpu", reference="mlp")
cells = rb.run({task!r}, {architectures!r}, **options).cells
print(json.dumps([cells, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))"""
    cells, kilobytes = json.loads(
        subprocess.check_output([sys.executable, "-c", code], env=environment())
    )
    assert [cell["accuracy"][test] is None for cell in cells] == [True] + [False] * len(
        architectures
    )
    assert 100_000 < kilobytes < 2_000_000
