"""What a cell will cost, from the time of a few steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reasoning_bench.data.draw import PROBE_PROBLEMS, SPLITS, memory_needed
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.experiments.local import WORKER_BYTES
from reasoning_bench.experiments.plan import Cell, Pairing

FORWARD_SHARE = 1 / 3  # of a training step's time


@dataclass(frozen=True)
class Estimate:
    seconds: float
    bytes: int
    problem: str | None  # why the architecture declined or failed when it was timed


def example_splits(cell: Cell) -> dict[str, Labelled]:
    return dict.fromkeys(SPLITS, cell.pairing.subject.example.take(slice(PROBE_PROBLEMS)))


def estimate_of(pairing: Pairing, timed: Mapping[str, Any]) -> Estimate:
    recipe, subject = pairing.recipe, pairing.subject
    scored = recipe.validations * recipe.validation_size + 2 * recipe.test_size
    scored += len(subject.harder) * recipe.harder_size
    steps = recipe.steps + FORWARD_SHARE * scored / recipe.batch_size
    problems = recipe.train_size + recipe.validation_size + recipe.test_size
    memory = WORKER_BYTES + memory_needed(subject.task.name, subject.example, problems)
    seconds = steps * timed.get("step_seconds", 0.0)
    return Estimate(seconds, memory + timed.get("step_bytes", 0), timed.get("reason"))
