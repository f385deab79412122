"""One job from start to finish, inside a worker."""

import platform
import random
import time
from collections.abc import Callable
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
from reasoning_bench.store.record import pack
from reasoning_bench.training.device import hardware, prepare
from reasoning_bench.training.evaluate import Examiner
from reasoning_bench.training.jobs import Job, Message, Outcome
from reasoning_bench.training.loop import Training, to_bytes
from reasoning_bench.training.memory import footprint, within_memory
from reasoning_bench.version import VERSION

TRAINING_SCORED = 5_000  # training accuracy is that of this many of the first problems
TIMING_SECONDS = 0.2


def perform(job: Job, device_name: str, send: Callable[[Message], None]) -> Outcome:
    """Whatever the plugins raise becomes the outcome's reason."""
    facts: dict[str, Any] = {}
    try:
        device = prepare(device_name, job.recipe.threads)
        if job.action == "evaluate":
            return _evaluate(job, device)
        facts = {"device": device_name, "hardware": hardware(device), "versions": _versions()}
        outcome = _train(job, device, send)
    except Unsupported as reason:
        outcome = Outcome({"status": "unsupported", "reason": str(reason) or "it gave no reason"})
    except (Exception, SystemExit) as error:
        passing = isinstance(error, MemoryError | torch.OutOfMemoryError | torch.AcceleratorError)
        outcome = Outcome.failure(describe(error), crashed=passing)
    return replace(outcome, fields=facts | outcome.fields)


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


def _train(job: Job, device: torch.device, send: Callable[[Message], None]) -> Outcome:
    hints, splits = job.task.open().hints(), job.splits
    encoding = Encoding.fit(splits["train"], job.kind, hints)
    shape = encoding.shape(splits, hints)
    model = build(job.architecture.open(), shape, job.seed).to(device)
    train, validation, test = (
        Examiner(splits[name], encoding, hints, device) for name in ("train", "validation", "test")
    )
    training = Training(model, train.data, validation, job.recipe, job.seed)
    if job.action == "time":
        return _time(training)
    if job.state is not None:
        training.load(job.state)
        send(("notice", f"resumes from step {training.done:,}"))
    training.run(send)

    sample = Examiner(splits["train"].take(slice(TRAINING_SCORED)), encoding, hints, device)
    best, score = training.best_point(), test.score(model)
    fields = {
        "status": "done",
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "seconds": training.seconds,
        "splits": {
            "train": _entry(job, sample.split, sample.score(model).accuracy),
            "validation": _entry(job, validation.split, best["validation_accuracy"]),
            "test": _entry(job, test.split, score.accuracy),
        },
        "right": pack(score.right),
        "asked": pack(score.asked),
        "curve": training.curve,
        "best_step": best["step"],
        "batch_parts": training.step.parts,
        "shape": asdict(shape),
        "encoding": encoding.to_json(),
    }
    return Outcome(fields, to_bytes(model.state_dict()))


def _evaluate(job: Job, device: torch.device) -> Outcome:
    assert job.shape and job.encoding and job.state
    hints, encoding = job.task.open().hints(), Encoding.from_json(job.encoding)
    model = restore(job.architecture.open(), job.shape, job.state).to(device)
    scores = {}
    for name, split in job.splits.items():
        try:
            accuracy = Examiner(split, encoding, hints, device).score(model).accuracy
            scores[name] = _entry(job, split, accuracy)
        except Unsupported as reason:
            scores[name] = _entry(job, split, None) | {"reason": str(reason)}
        except Exception as error:  # without a key, the split is tried again on the next run
            scores[name] = _entry(job, split, None) | {"reason": describe(error), "key": None}
    return Outcome({"splits": scores})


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
    return Outcome({"step_seconds": float(np.median(times)), "step_bytes": memory})


def _entry(job: Job, split: Labelled, accuracy: float | None) -> dict[str, Any]:
    constant = baseline(job.kind, split.answers, split.problems.mask)
    return {"accuracy": accuracy, "baseline": constant, "problems": len(split)}


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "torch_geometric", "numpy", "numba")}
    return {"reasoning-bench": VERSION, "python": platform.python_version(), **libraries}
