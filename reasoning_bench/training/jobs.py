"""What a worker is asked to do. Jobs cross processes and machines."""

from dataclasses import dataclass

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.store.record import Record


@dataclass(frozen=True)
class Job:
    task: PackedPlugin
    architecture: PackedPlugin
    kind: Answer
    recipe: Recipe
    seed: int
    splits: dict[str, Labelled]


@dataclass(frozen=True)
class TrainingJob(Job):
    checkpoint: bytes | None  # to go on from


@dataclass(frozen=True)
class ScoringJob(Job):
    """Score a stored cell on more splits."""

    record: Record
    weights: bytes


class TimingJob(Job):
    """Time a few steps."""
