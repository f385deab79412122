"""What a worker is asked to do. Jobs cross processes and machines."""

from dataclasses import dataclass

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.store.record import Behaviour, Record


@dataclass(frozen=True)
class Job:
    """By itself: try one operation on the device."""

    recipe: Recipe


@dataclass(frozen=True)
class ObservingJob(Job):
    """Find an architecture's behaviour."""

    architecture: PackedPlugin
    shape: Shape


@dataclass(frozen=True)
class CellJob(Job):
    """By itself: time a few steps."""

    task: PackedPlugin
    architecture: PackedPlugin
    seed: int
    splits: dict[str, Labelled]


@dataclass(frozen=True)
class TrainingJob(CellJob):
    checkpoint: bytes | None  # to go on from
    behaviour: Behaviour | None  # under which the result will be stored


@dataclass(frozen=True)
class ScoringJob(CellJob):
    """Score a stored cell on more splits."""

    record: Record
    weights: bytes
    tasks: dict[str, PackedPlugin]  # of each split
