"""One job from start to finish, inside a worker."""

import platform
import random
import time
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import safetensors.torch
import torch

from reasoning_bench.contracts.answers import baseline
from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.data.draw import stream
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import Unsupported, describe
from reasoning_bench.store.record import Split, pack
from reasoning_bench.training.device import hardware, prepare
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.jobs import Job, ScoringJob, TrainingJob
from reasoning_bench.training.loop import Training, to_bytes
from reasoning_bench.training.memory import footprint, within_memory
from reasoning_bench.training.messages import (
    Declined,
    Failed,
    Notice,
    Outcome,
    Scored,
    Send,
    Timed,
    Trained,
)
from reasoning_bench.version import VERSION

TRAINING_SCORED = 5_000  # training accuracy is that of this many of the first problems
TIMING_SECONDS = 0.2


def perform(job: Job, device_name: str, send: Send) -> Outcome:
    """Whatever the plugins raise becomes the outcome's reason."""
    machine, outcome = "", Outcome()
    try:
        device = prepare(device_name, job.recipe.threads)
        machine = hardware(device)
        outcome = _score(job, device) if isinstance(job, ScoringJob) else _train(job, device, send)
    except Unsupported as reason:
        outcome = Declined(str(reason) or "it gave no reason")
    except (Exception, SystemExit) as error:
        passing = isinstance(error, MemoryError | torch.OutOfMemoryError | torch.AcceleratorError)
        outcome = Failed(describe(error), crashed=passing)
    return replace(outcome, device=device_name, hardware=machine, versions=_versions())


def build(architecture: Architecture, shape: Shape, seed: int = 0) -> torch.nn.Module:
    """The network, with every global generator seeded, whichever of them a plugin draws from."""
    number = int(stream(seed, "weights").integers(2**32))
    torch.manual_seed(number)
    np.random.seed(number)
    random.seed(number)
    with within_memory():
        model: object = architecture.build(shape)
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"build() must return a torch.nn.Module, not {type(model).__name__}")
    return model


def restore(architecture: Architecture, shape: dict[str, Any], weights: bytes) -> torch.nn.Module:
    """The network of a stored cell."""
    model = build(architecture, Shape(**shape))
    model.load_state_dict(safetensors.torch.load(weights))
    return model.eval()


def _train(job: Job, device: torch.device, send: Send) -> Outcome:
    hints, splits = job.task.open().hints(), job.splits
    encoding = Encoding.fit(splits["train"], job.kind, hints)
    shape = encoding.shape(splits, hints)
    model = build(job.architecture.open(), shape, job.seed).to(device)
    train, validation, test = (
        Evaluator(splits[name], encoding, hints, device) for name in ("train", "validation", "test")
    )
    training = Training(model, train.data, validation, job.recipe, job.seed)
    if not isinstance(job, TrainingJob):
        return _time(training)
    if job.checkpoint is not None:
        training.load(job.checkpoint)
        send(Notice(f"resumes from step {training.done:,}"))
    training.run(send)

    sample = Evaluator(splits["train"].take(slice(TRAINING_SCORED)), encoding, hints, device)
    best, score = training.best_point(), test.score(model)
    scores = {
        "train": _entry(job, sample.split, sample.score(model).accuracy),
        "validation": _entry(job, validation.split, best.validation_accuracy),
        "test": _entry(job, test.split, score.accuracy),
    }
    return Trained(
        weights=to_bytes(model.state_dict()),
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        seconds=training.seconds,
        splits=scores,
        right=pack(score.right),
        asked=pack(score.asked),
        curve=training.curve,
        best_step=best.step,
        batch_parts=training.step.parts,
        shape=asdict(shape),
        encoding=encoding.to_json(),
    )


def _score(job: ScoringJob, device: torch.device) -> Scored:
    assert job.record.shape and job.record.encoding
    hints, encoding = job.task.open().hints(), Encoding.from_json(job.record.encoding)
    model = restore(job.architecture.open(), job.record.shape, job.weights).to(device)
    scores = {}
    for name, split in job.splits.items():
        try:
            accuracy = Evaluator(split, encoding, hints, device).score(model).accuracy
            scores[name] = _entry(job, split, accuracy)
        except Unsupported as reason:
            scores[name] = _entry(job, split, None, reason=str(reason))
        except Exception as error:  # without a key, the split is tried again on the next run
            scores[name] = _entry(job, split, None, reason=describe(error), key=None)
    return Scored(scores)


def _time(training: Training) -> Outcome:
    step, recipe = training.step, training.recipe
    memory = footprint(training.model, step.data).training * recipe.batch_size // step.parts
    step.rows.copy_(torch.from_numpy(training.batches.rows(0, 1)[0]))
    training.model.train()
    step()  # the first step compiles and imports
    times: list[float] = []
    while sum(times) < TIMING_SECONDS and len(times) < 10:
        start = time.perf_counter()
        step()
        step.loss_sum.item()
        times.append(time.perf_counter() - start)
    return Timed(float(np.median(times)), memory)


def _entry(job: Job, split: Labelled, accuracy: float | None, **more: Any) -> Split:
    constant = baseline(job.kind, split.answers, split.problems.mask)
    return Split(accuracy=accuracy, baseline=constant, problems=len(split), **more)


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "torch_geometric", "numpy", "numba")}
    return {"reasoning-bench": VERSION, "python": platform.python_version(), **libraries}
