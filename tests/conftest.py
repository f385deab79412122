import gc
import sys

import pytest
import torch
from helpers import MEDIAN, TINY, write
from hypothesis import HealthCheck, settings

from reasoning_bench.execution import local
from reasoning_bench.execution.jobs import perform
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.reporting.stored import FolderCells

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through all of torch


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Every test works in a folder of its own, from which no later test can import."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])  # loading a plugin adds its folder


@pytest.fixture
def plugins():
    return [write("median.py", MEDIAN), write("tiny.py", TINY)]


@pytest.fixture
def tiny(plugins):
    """The options of the quickest possible `rb.run`."""
    return {
        "plugins": plugins,
        "reference": "tiny",
        "preset": "smoke",
        "device": "cpu",
        "quiet": True,
    }


@pytest.fixture
def no_workers(monkeypatch):
    """Jobs run in the test's process, which spares the seconds that a worker takes to start."""

    def run(worker, job, report):
        return perform(job, worker.device, report)

    monkeypatch.setattr(local, "cores", lambda: 1)
    monkeypatch.setattr(local.Worker, "start", lambda worker: None)
    monkeypatch.setattr(local.Worker, "run", run)


@pytest.fixture(autouse=True)
def no_page(request, monkeypatch):
    """Runs in the test's process write no report.html, whose figures take longer than they do."""
    if not request.node.get_closest_marker("page"):
        monkeypatch.setattr(FolderCells, "write_page", lambda *_: None)


@pytest.fixture(scope="session")
def registry():
    return Registry()
