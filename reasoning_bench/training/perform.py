"""One job from start to finish, inside a worker."""

import platform
import time
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import torch

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.task import Task
from reasoning_bench.errors import Unsupported, describe
from reasoning_bench.store.record import ORDINARY, Split
from reasoning_bench.training.behaviour import observe
from reasoning_bench.training.capture import CaptureFailed
from reasoning_bench.training.device import hardware, prepare
from reasoning_bench.training.jobs import CellJob, Job, ObservingJob, ScoringJob, TrainingJob
from reasoning_bench.training.loop import Training
from reasoning_bench.training.memory import is_out_of_memory
from reasoning_bench.training.messages import (
    Declined,
    Failed,
    Notice,
    Observed,
    Outcome,
    Scored,
    Send,
    Timed,
    Trained,
)
from reasoning_bench.training.network import shape_from_json, shape_to_json, to_bytes
from reasoning_bench.training.setup import set_up
from reasoning_bench.training.stored_model import score_stored
from reasoning_bench.version import VERSION

TIMING_STEPS, TIMING_SECONDS = 10, 0.2


def perform(job: Job, device_name: str, send: Send) -> Outcome:
    """Whatever the plugins raise becomes the outcome's reason."""
    machine, outcome = "", Outcome()
    try:
        device = prepare(device_name, job.recipe)
        machine = hardware(device)
        match job:
            case ObservingJob():
                outcome = Observed(observe(job.architecture.open(), job.shape))
            case ScoringJob():
                outcome = Scored({name: _score(job, name, device) for name in job.splits})
            case CellJob():
                outcome = _train(job, device, send)
            case _:
                torch.ones(2, device=device).sum().item()
    except Unsupported as reason:
        outcome = Declined(str(reason) or "it gave no reason")
    except CaptureFailed as reason:
        outcome = Failed(str(reason), crashed=True, in_capture=True)
    except (Exception, SystemExit) as error:
        passing = isinstance(error, MemoryError | torch.AcceleratorError) or is_out_of_memory(error)
        outcome = Failed(describe(error), crashed=passing)
    return replace(outcome, device=device_name, hardware=machine, versions=_versions())


def _train(job: CellJob, device: torch.device, send: Send) -> Outcome:
    task: Task = job.task.open()
    architecture: Architecture = job.architecture.open()
    hints, splits, recipe = task.hints(), job.splits, job.recipe
    if isinstance(job, TrainingJob) and (planned := job.behaviour):
        now = observe(architecture, shape_from_json(planned.shape, splits["train"].kinds))
        if not planned.matches(now):
            raise RuntimeError("the network has changed since the command began; run it again")
    setup = set_up(architecture, hints, splits, recipe, job.seed, device)
    encoding, shape, probed, training = setup.encoding, setup.shape, setup.probed, setup.training
    if not isinstance(job, TrainingJob):
        return Timed(_step_seconds(training) if training else 0.0, probed.step_bytes)
    model, facts = setup.model, _run(training, job, send) if training else {}
    scores = {name: setup.evaluators[name].score(model).stored(task) for name in ORDINARY}
    scores["test"].notes = encoding.unseen(splits["test"].problems, hints)
    blind = f"Order matters here, but {architecture.name} does not read batch.positions."
    untrained = f"{architecture.name} has no parameters, so it is scored without training."
    is_blind = shape.ordered and architecture.order_invariant and not probed.reads_positions
    return Trained(
        weights=to_bytes(model.state_dict()),
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        splits=scores,
        shape=shape_to_json(shape),
        encoding=encoding.to_json(),
        tf32=recipe.tf32 and device.type == "cuda",
        notes=[blind] * is_blind + [untrained] * probed.heuristic,
        **facts,
    )


def _run(training: Training, job: TrainingJob, send: Send) -> dict[str, Any]:
    """Train, and return what a record says about that."""
    if job.checkpoint is not None:
        training.load(job.checkpoint)
        send(Notice(f"resumes from step {training.done:,}"))
    training.run(send)
    step = training.step
    return {
        "seconds": training.seconds,
        "curve": training.curve,
        "best_step": training.best_point().step,
        "batch_parts": max(training.parts),
        "extra_loss": step.has_extra_loss,
        "optimiser": type(step.optimiser).__name__ if step.optimiser else None,
        "captured": training.capture,
    }


def _score(job: ScoringJob, name: str, device: torch.device) -> Split:
    split, task = job.splits[name], job.tasks[name].open()
    try:
        plugins = job.task.open(), job.architecture.open()
        score, notes = score_stored(job.record, job.weights, *plugins, split, task, device)
        return score.stored(task).model_copy(update={"notes": notes})
    except Exception as error:
        failed = not isinstance(error, Unsupported)
        reason = describe(error) if failed else str(error)
        return Split(baseline=split.baseline(), problems=len(split), reason=reason, failed=failed)


def _step_seconds(training: Training) -> float:
    """Where steps are captured, a first pass does that, and the second is timed."""
    count = min(TIMING_STEPS, training.recipe.steps)
    for _ in range(1 + training.capture):
        times = [time.perf_counter()]
        for _ in training.steps(0, count):
            training.step.loss_sum.item()
            times.append(time.perf_counter())
            if times[-1] - times[0] > TIMING_SECONDS and not training.capture:
                break
    return (times[-1] - times[0]) / (len(times) - 1)


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "torch_geometric", "numpy", "numba")}
    return {"reasoning-bench": VERSION, "python": platform.python_version(), **libraries}
