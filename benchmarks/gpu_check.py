"""Check what only a GPU can show, and end with a table for a bug report.

    make gpu-check [ARGS="--device cuda:1 --only agreement"]

Each check runs in a process of its own, so that this one holds no CUDA context and a crash spoils
one row only. With `--device cpu`, the checks can be rehearsed without a GPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import metadata
from itertools import chain
from pathlib import Path
from unittest import mock

import torch
from reasoning_bench.architectures.deepsets import DeepSets

import reasoning_bench as rb
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.nn.ops.trials import DIFFERS, FAILS, TRIALS
from reasoning_bench.store.folder import Folder
from reasoning_bench.training.device import hardware, prepare, resolve, try_device

MOST_SECONDS = 460  # for all the checks
LOSS_TOLERANCE = 0.03  # TF32 keeps three digits of each product
SHORT = {"steps": 10, "lr": 0.001, "validations": 1}
# `triples` is given options with which it draws no random numbers, as the devices' streams differ.
WITHOUT_CHANCE = "triples:values=true,comparisons=true,settle=false"
SHORT_RUNS = {
    "maxdiff:objects=6": ["mlp", "deepsets", "gnn-max", "gnn-sum", "transformer", WITHOUT_CHANCE],
    "shortest-path": ["bellman-ford", "gnn-recurrent", "gin", "paths"],
}


class Failed(Exception):
    """A check has found a fault."""


def require(holds, fault):
    """Fail the check unless something holds."""
    if not holds:
        raise Failed(fault)


def train(task, architectures, device, **options):
    """Train some cells from nothing, and give their stored records by architecture."""
    with tempfile.TemporaryDirectory() as out:
        rb.run(task, architectures, reference="none", device=device, out=out, quiet=True, **options)
        records = {record.labels.architecture: record for record in Folder(Path(out)).records()}
    for label, record in records.items():
        require(record.status == "done", f"{label} is {record.status}: {record.reason}")
    return records


def how_it_ran(record):
    """Say how long a cell trained and on which kernels. Fail if a GPU did not run it as meant."""
    training = record.training
    if record.machine.device != "cpu":
        require(training.captured and training.tf32, "the step was not captured, or not with TF32")
    return f"trained in {training.seconds:.0f} s; {about_kernels(training.kernels)}"


def about_kernels(used):
    """Say what ran for each operation. Fail if any kernels were ruled out."""
    parts = []
    for name, verdicts in used.items():
        parts.append(f"{name}: {' and '.join(sorted(verdicts))}")
        require(DIFFERS not in verdicts and FAILS not in verdicts, parts[-1])
    return "; ".join(parts) or "no Triton"


def versions(device):
    """Name the card and the libraries."""
    card = torch.device(resolve(device)[0])
    try_device(card)
    triton = next((found.version for found in metadata.distributions(name="triton")), "absent")
    return f"{hardware(card)}, torch {torch.__version__}, triton {triton}, ours {rb.__version__}"


def kernels(device):
    """The Triton kernels pass their trials on several tiles of objects, with padding."""
    card = prepare(resolve(device)[0], Recipe())
    with card:
        mask = torch.arange(37) < torch.tensor([[37], [20], [1]])
        h = torch.randn(3, 37, 5)
        for aggregation in ("min", "sum"):
            rb.nn.MessageLayer(5, 64, aggregation, depth=3)(h, rb.Batch(h, mask))
        z = torch.randn(3, 37, 37, 32)
        rb.nn.TripleRound(32)(z, z, mask, torch.randn(64))
        edges = torch.randint(37, (3, 90, 2))
        costs = torch.rand(3, 90)
        rb.nn.best_paths(torch.rand(3, 2, 37), costs, edges, costs > 0.2, "max")
    return about_kernels(TRIALS.used)


def main_job(device):
    """`gnn-max` learns `maxdiff`, and on the same kernels does so again to the last bit."""
    first = train("maxdiff", ["gnn-max"], device)["gnn-max"]
    accuracy = first.evaluations["test"].accuracy
    require(accuracy >= 0.99, f"its accuracy is {accuracy:.1%}")
    second = train("maxdiff", ["gnn-max"], device)["gnn-max"]
    is_same = first.weights_sha256 == second.weights_sha256
    verdicts = set(chain(*first.training.kernels.values(), *second.training.kernels.values()))
    require(is_same or len(verdicts) > 1, "two runs on the same kernels give other weights")
    return f"{accuracy:.1%}; repeats exactly: {is_same}; {how_it_ran(first)}"


def clrs(device):
    """`triples` learns to sort, and scores at four times the training size."""
    record = train("clrs-sorting", ["triples"], device)["triples"]
    score = record.evaluations["more-objects"].accuracy
    require(score >= 0.99, f"its score at size 64 is {score:.1%}")
    return f"{score:.1%} at size 64; {how_it_ran(record)}"


def agreement(device):
    """The CPU, the eager step and its replay give each network the same losses."""
    largest = 0.0
    for task, architectures in SHORT_RUNS.items():
        with mock.patch.dict(os.environ, REASONING_BENCH_FUSED="0"):  # spares the CPU's compiling
            on_cpu = train(task, architectures, "cpu", preset="smoke", recipe=SHORT)
        for capture in (False, True):
            recipe = SHORT | {"capture": capture}
            on_card = train(task, architectures, device, preset="smoke", recipe=recipe)
            for label, record in on_card.items():
                expected = on_cpu[label].training.curve[0].loss
                difference = abs(record.training.curve[0].loss / expected - 1)
                fault = f"{label} with capture={capture} is {difference:.1%} off"
                require(difference <= LOSS_TOLERANCE, fault)
                largest = max(largest, difference)
                if capture and label != "gin":  # whose PyG layers read values back
                    how_it_ran(record)
    return f"the losses differ by at most {largest:.2%}"


@dataclass(frozen=True)
class BreaksItsCapture(DeepSets):
    """Deep Sets that reads a value back while it is being captured, and only then."""

    name = "breaks-its-capture"

    def build(self, shape):
        """Build the network."""

        def read_back(model, inputs):
            nodes = inputs[0].nodes
            if nodes.is_cuda and torch.cuda.is_current_stream_capturing():
                nodes.sum().item()

        model = super().build(shape)
        model.register_forward_pre_hook(read_back)
        return model


def recovery(device):
    """A cell whose capture fails goes on eagerly in a new worker."""
    records = train("maxdiff:objects=6", [BreaksItsCapture()], device, preset="smoke", recipe=SHORT)
    require(not records[BreaksItsCapture.name].training.captured, "it was captured after all")
    return "it finished eagerly"


def speed(device):
    """Time a step of `gnn-max` against PyG's."""
    # Imported here, as PyG takes seconds to load.
    from benchmarks.rivals import Workload
    from benchmarks.step import seconds_per_step

    card = prepare(resolve(device)[0], Recipe())
    workload = Workload("gnn-max", device=card)
    steps = {"ours": workload.ours(), "pyg": workload.pyg()}
    ours, theirs = (float(step()) for step in steps.values())
    require(abs(ours / theirs - 1) < LOSS_TOLERANCE, f"the losses are {ours} and {theirs}")
    ours, theirs = seconds_per_step(steps, card, 3).values()
    return f"{1e3 * ours:.2f} ms a step, against {1e3 * theirs:.2f} ms in PyG"


IN_ORDER = (versions, kernels, main_job, clrs, agreement, recovery, speed)
CHECKS = {check.__name__: check for check in IN_ORDER}


def run_here(name, device):
    """Run one check, and print its outcome as the last line."""
    try:
        outcome = ["ok", CHECKS[name](device)]
    except (Failed, rb.InputError) as fault:
        outcome = ["FAILED", str(fault)]
    print(json.dumps(outcome))


def run_apart(name, device, seconds):
    """Run one check in a new process, and give its status and its finding."""
    command = [sys.executable, __file__, "--device", device, "--here", name]
    try:
        process = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return "out of time", f"run it alone with --only {name}"
    if process.returncode != 0:
        return "FAILED", f"it crashed with status {process.returncode}; see above"
    return json.loads(process.stdout.splitlines()[-1])


def main():
    """Run the checks, print the table, and exit with 1 unless all have passed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--only", action="append", choices=CHECKS, help="run only this check")
    parser.add_argument("--here", choices=CHECKS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        run_here(arguments.here, arguments.device)
        return

    deadline = time.monotonic() + MOST_SECONDS
    lines = ["| check | status | seconds | finding |", "|---|---|--:|---|"]
    statuses = []
    for name in dict.fromkeys(["versions", *(arguments.only or CHECKS)]):
        print(f"{name}: {CHECKS[name].__doc__}", flush=True)
        start = time.monotonic()
        status, finding = run_apart(name, arguments.device, deadline - start)
        lines.append(f"| {name} | {status} | {time.monotonic() - start:.0f} | {finding} |")
        statuses.append(status)
        if statuses[0] != "ok":  # there is no card to check
            break
    print("", *lines, sep="\n")
    sys.exit(int(set(statuses) != {"ok"}))


if __name__ == "__main__":
    main()
