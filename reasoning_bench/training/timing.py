"""Timing a few steps, from which a cell's cost is estimated."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice

import torch
from torch import nn

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.tracing import fit_tracing
from reasoning_bench.training.batches import FixedSet
from reasoning_bench.training.capture import Replayed
from reasoning_bench.training.device_split import on_device
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.memory_guard import MemoryGuard
from reasoning_bench.training.network import build
from reasoning_bench.training.norms import TrainingMode
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.preflight import preflight
from reasoning_bench.training.schedule import learning_rate
from reasoning_bench.training.step import Step
from reasoning_bench.training.traces import TaskTraces

MOST_STEPS = 10
ENOUGH_SECONDS = 0.2


@dataclass(frozen=True)
class StepCost:
    """What one training step takes, and what scoring takes."""

    seconds: float
    bytes: int
    scoring_seconds: dict[str, float]  # for one problem of each harder split


def time_steps(
    task: Task,
    architecture: Architecture,
    recipe: Recipe,
    examples: Labelled,
    harder_examples: Mapping[str, Labelled],
    device: torch.device,
) -> StepCost:
    """Train on some example problems for a moment, and return what a step costs."""
    hints = task.hints()
    encoding = Encoding.fit(examples, hints)
    shape = encoding.shape({"train": examples}, hints)
    tracing = fit_tracing(task, examples.problems, recipe)
    data = on_device(
        examples, encoding, hints, device, TaskTraces(task, tracing, device).in_training
    )
    new_network = partial(build, architecture, shape, 0, device, tracing)
    model = new_network()
    found = preflight(model, new_network, data, recipe)
    scoring_seconds = {}
    for name, split in harder_examples.items():
        scoring_seconds[name] = _seconds_per_problem(model, split, encoding, hints, device)
    if found.is_heuristic:
        return StepCost(0.0, 0, scoring_seconds)

    optimiser = make_optimiser(model, recipe, architecture.optimiser(model, recipe.lr))
    replayed = Replayed(Step(model, optimiser, recipe.batch_size), recipe, found.side_effect)
    step = MemoryGuard(replayed, found.parts)
    source = FixedSet(data, list(found.parts), seed=0)
    minibatches = list(islice(source.minibatches(), min(MOST_STEPS, recipe.steps)))
    mode = TrainingMode(model)

    def take_step(number: int) -> None:
        mode.set(freeze_norms=not minibatches[number].bucket.typical)
        loss = step(minibatches[number], learning_rate(recipe, number, device))
        loss.of_answers.item()  # waits for the device

    if replayed.is_on:  # these steps make the recordings, which is not to be timed
        for number in range(len(minibatches)):
            take_step(number)
    start = time.perf_counter()
    for number in range(len(minibatches)):
        take_step(number)
        seconds = time.perf_counter() - start
        if seconds > ENOUGH_SECONDS and not replayed.is_on:
            break
    return StepCost(seconds / (number + 1), found.step_bytes, scoring_seconds)


def _seconds_per_problem(
    model: nn.Module, examples: Labelled, encoding: Encoding, hints: Hints, device: torch.device
) -> float:
    """Time the answers to some problems. A split that it declines or fails on costs nothing."""
    try:
        # A single problem goes first, as a network that never stops may need minutes for them all.
        for count in (1, len(examples)):
            evaluator = Evaluator(examples.problems[:count], encoding, hints, model, device)
            start = time.perf_counter()
            evaluator.evaluate(model)
            seconds = time.perf_counter() - start
            if seconds > ENOUGH_SECONDS / 2:
                break
    except Exception:  # scoring the split will give the reason
        return 0.0
    return seconds / count
