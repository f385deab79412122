"""Signals, crashes and rival commands, caused for real."""

import json
import signal
from pathlib import Path

import psutil
import pytest
from helpers import TINY_RUN, accuracies, cli, cli_json, invoke, invoke_json, start, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("plugins")]

SLOW = ["run", *TINY_RUN, "--arch", "tiny:mode=slow", "--set", "steps=200", "--workers", "1"]


def gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))


def stored(out):
    cells = [json.loads(path.read_text()) for path in sorted(Path(out).glob("cells/*/*.json"))]
    return [
        (cell["evaluations"], cell["training"]["curve"], cell["weights_sha256"]) for cell in cells
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_goes_on_to_exactly_the_same_numbers(number, no_workers):
    process = start(*SLOW)
    wait_for(lambda: list(Path("runs").rglob("cells/*/*.json")))
    finished = next(Path("runs").rglob("cells/*/*.json")).with_suffix(".checkpoint")
    wait_for(lambda: set(Path("runs").rglob("*.checkpoint")) - {finished})
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    out, err = process.communicate(timeout=30)
    assert workers and wait_for(lambda: gone(workers), 10)
    if number != signal.SIGKILL:
        assert process.returncode == 130 and "Traceback" not in err
        assert "tiny" in out and "Interrupted with 1 cell to go" in out

    assert "resumes from step" in cli(*SLOW).stderr
    Path("cured").touch()
    invoke(*SLOW, "--out", "whole")
    assert stored("runs") == stored("whole") and not list(Path("runs").rglob("*.checkpoint"))


def test_a_sigterm_that_reaches_a_worker_first_fails_no_cell():
    process = start(*SLOW)
    wait_for(lambda: list(Path("runs").rglob("*.checkpoint")))
    for worker in psutil.Process(process.pid).children(recursive=True):
        worker.terminate()
    Path("cured").touch()
    process.communicate(timeout=120)
    assert process.returncode == 0


def test_a_worker_that_is_stuck_in_c_code_dies_with_its_parent():
    process = start("run", *TINY_RUN, "--arch", "tiny:mode=hang")
    wait_for(Path("hanging").exists)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    assert workers and wait_for(lambda: gone(workers), 10)
    process.communicate()


def test_a_dead_worker_fails_its_own_cell_which_is_tried_again(no_workers):
    modes = [f"--arch=tiny:mode={mode}" for mode in ("segfault", "killed", "hang", "last")]
    command = ["run", *TINY_RUN, *modes, "--timeout", "10"]
    cells = cli_json(*command, status=1)["cells"]
    assert [cell["status"] for cell in cells] == ["done", "failed", "failed", "failed", "done"]
    for cell, cause in zip(
        cells[1:4], ("SIGSEGV", "out of memory", "timeout of 10 s"), strict=True
    ):
        assert cause in cell["reason"]
    Path("cured").touch()
    again = invoke_json(*command)["cells"]
    assert [cell["reused"] for cell in again] == [True, False, False, False, True]


def test_two_commands_on_one_folder_train_each_cell_once():
    command = [
        "run",
        *TINY_RUN,
        "--arch",
        "tiny:mode=slow",
        "--seeds",
        "3",
        "--set",
        "steps=100",
        "--workers",
        "1",
        "--json",
    ]
    processes = [start(*command), start(*command)]
    first, second = (
        json.loads(process.communicate(timeout=300)[0])["cells"] for process in processes
    )
    assert [process.returncode for process in processes] == [0, 0]
    assert accuracies(first) == accuracies(second)
    assert [a["reused"] + b["reused"] for a, b in zip(first, second, strict=True)] == [1] * 6
