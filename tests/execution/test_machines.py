"""The machines that users have, made up from files and stand-ins."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch
from helpers import COMMAND, ROOT, TINY, environment, wait_for, write

import reasoning_bench as rb
from reasoning_bench import machine
from reasoning_bench.execution import dataset_cache, local, ray_executor, workers
from reasoning_bench.execution.jobs import Outcome, perform
from reasoning_bench.execution.ray_executor import RayExecutor
from reasoning_bench.training import device
from reasoning_bench.training.cell import train_cell
from reasoning_bench.training.evaluate import largest_batch

NESTED = {
    "job/cpu.max": "200000 100000",
    "job/memory.max": "3000000",
    "job/step/cpu.max": "max 100000",
}
FIRST_VERSION = {
    "cpu,cpuacct/job/cpu.cfs_quota_us": "200000",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
    "memory/job/memory.limit_in_bytes": "3000000",
}


@pytest.fixture
def large_host(monkeypatch):
    monkeypatch.setattr(machine.psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    monkeypatch.setattr(machine, "CGROUPS", Path("groups"))
    monkeypatch.setattr(machine, "MEMBERSHIP", Path("membership"))
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)


@pytest.mark.parametrize(
    ("membership", "files"),
    [("0::/job/step", NESTED), ("4:memory:/job\n3:cpu,cpuacct:/job", FIRST_VERSION)],
)
def test_the_limits_of_a_cgroup_are_seen(large_host, membership, files):
    assert machine.cores() == 64
    write("membership", membership)
    for name, text in files.items():
        write(f"groups/{name}", text)
    assert (machine.cores(), machine.memory(), machine.memory(free=True)) == (
        2,
        3_000_000,
        3_000_000,
    )


def test_free_memory_leaves_out_what_the_cgroup_holds_but_for_cached_files(large_host):
    write("membership", "0::/job")
    write("groups/job/memory.max", "3000000")
    write("groups/job/memory.current", "2500000")
    write("groups/job/memory.stat", "anon 2000000\ninactive_file 400000\nactive_file 100000")
    assert (machine.memory(), machine.memory(free=True)) == (3_000_000, 1_000_000)


def test_a_larger_card_scores_larger_batches(monkeypatch):
    card = SimpleNamespace(total_memory=80 * 2**30)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    assert largest_batch(torch.device("cuda"))[0] == 5 * 2**30


def test_the_next_data_is_drawn_while_a_card_trains(tiny, monkeypatch, no_workers):
    drawn, seen_by_first_job = [], []
    draw = dataset_cache.draw

    def on_a_card(worker, job, report):
        if job.function is train_cell and not seen_by_first_job:
            seen_by_first_job.extend(wait_for(lambda: len(drawn) > 1 and list(drawn), 20))
        return perform(job, "cpu", report)

    monkeypatch.setattr(workers, "resolve", lambda wanted: ["cuda:0"])
    monkeypatch.setattr(local.Worker, "run", on_a_card)
    monkeypatch.setattr(dataset_cache, "draw", lambda *x: drawn.append(x[2]) or draw(*x))
    assert rb.run("median", "tiny", seeds=3, **tiny).ok
    assert seen_by_first_job == [0, 1] and drawn == [0, 1, 2]


def test_an_empty_ray_cluster_is_asked_for_gpus_only_if_workers_are_given(monkeypatch):
    ray = MagicMock(**{"cluster_resources.return_value": {}, "nodes.return_value": []})
    monkeypatch.setattr(ray_executor, "_import_ray", lambda address: ray)
    with pytest.raises(rb.InputError, match=r"has no GPU.*give --workers"):
        ray_executor.RayExecutor("auto", "cuda", None, 1, None)
    assert len(ray_executor.RayExecutor("auto", "cuda", 4, 1, None).slots) == 4
    assert ray.remote.call_args.kwargs["num_gpus"] == 1


def test_slurms_grant_is_seen(large_host, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")
    assert machine.cores() == 2


def test_auto_means_cuda_or_else_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    Path(write("bin/nvidia-smi", "#!/bin/sh\necho 'GPU 0: Tesla K80 (UUID: 1)'")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert (device.resolve("auto"), device.resolve("mps")) == (["cpu"], ["mps"])
    assert "Tesla K80, but torch" in caplog.text and "pytorch.org" in caplog.text


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_card_on_which_one_operation_fails_is_not_used(tiny, monkeypatch, caplog, no_workers):
    monkeypatch.setattr(workers, "resolve", lambda wanted: ["cuda:0"])
    (cell,) = rb.run("median", "tiny", **tiny | {"device": "auto"}).cells
    assert (cell["status"], cell["device"]) == (
        "done",
        "cpu",
    ) and "cannot use the device cuda:0" in caplog.text
    with pytest.raises(rb.InputError, match=r"cannot use the device cuda:0.*pytorch\.org"):
        rb.run("median", "tiny", **tiny | {"device": "cuda"})


@pytest.mark.slow
def test_after_a_failed_capture_another_worker_trains_eagerly(tiny, monkeypatch, caplog):
    processes, next_message = [], local.Worker._next_message

    def breaking(worker, process, *rest):
        message = next_message(worker, process, *rest)
        if jobs[-1].function is train_cell:
            processes.append(process.pid)
            if jobs[-1].recipe.capture:
                return Outcome("failed", reason="invalidated", crashed=True, in_capture=True)
        return message

    jobs, run = [], local.Worker.run
    monkeypatch.setattr(
        local.Worker,
        "run",
        lambda worker, job, report: jobs.append(job) or run(worker, job, report),
    )
    monkeypatch.setattr(local.Worker, "_next_message", breaking)
    (cell,) = rb.run("median", "tiny", **tiny).cells
    assert (cell["status"], cell["captured"], cell["tf32"]) == ("done", False, False)
    assert len(set(processes)) == 2 and "its capture failed" in caplog.text


def test_a_worker_passes_on_a_plugins_warnings_and_not_a_librarys(tiny, caplog, capfd):
    noisy = """import warnings
        warnings.warn("mine")
        warnings.warn_explicit("theirs", UserWarning, torch.__file__, 1)
        clock.CHECK"""
    write("tiny.py", TINY.replace("clock.CHECK", noisy))
    rb.run("median", "tiny", **tiny)
    assert (
        "UserWarning: mine" in caplog.text and "theirs" not in caplog.text + capfd.readouterr().err
    )


@pytest.mark.slow
def test_a_damaged_kernel_is_compiled_again():
    code = "import torch, reasoning_bench as rb\n"
    code += "print(rb.nn.pool(torch.ones(1, 2, 1), torch.ones(1, 2) > 0, 'sum').item())"
    env = environment(NUMBA_CACHE_DIR="cache")
    for ending in ("nbc", "nbi", ""):
        assert subprocess.check_output([sys.executable, "-c", code], env=env) == b"2.0\n"
        if ending:
            next(Path("cache").rglob(f"*.{ending}")).write_bytes(b"")


def test_ctrl_c_while_the_command_is_imported_gives_no_traceback():
    write(
        "first/typer.py", f"import os, time\nos.kill(os.getpid(), {signal.SIGINT})\ntime.sleep(60)"
    )
    env = environment() | {"PYTHONPATH": f"first{os.pathsep}{ROOT}"}
    done = subprocess.run([*COMMAND, "list"], env=env, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_full_standard_output_is_a_clear_error():
    with open("/dev/full", "w") as full:
        command = [*COMMAND, "report", ROOT / "tests/store/format-1"]
        done = subprocess.run(
            command, env=environment(), stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, done.stderr) == (
        2,
        b"error: cannot write to standard output: No space left on device\n",
    )


def test_on_ray_a_cell_takes_a_whole_card(monkeypatch):
    ray = MagicMock()
    ray.cluster_resources.return_value = resources = {"CPU": 32, "GPU": 4}
    ray.nodes.return_value = [{"Alive": True, "Resources": resources}]
    monkeypatch.setitem(sys.modules, "ray", ray)
    assert len(RayExecutor("auto", "auto", None, 1, None).slots) == 4
    assert ray.remote.call_args.kwargs["num_gpus"] == 1
