"""What a worker is asked to do, and what it says back. These cross processes and machines."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.plugins.sources import Parcel

# Part of every cell's identity. Raise it when a change to the core alters what training gives.
TRAINING_VERSION = 1


@dataclass(frozen=True)
class Job:
    """`train` a cell, `evaluate` its stored weights on more splits, or `time` a few steps."""

    action: Literal["train", "evaluate", "time"]
    task: Parcel
    architecture: Parcel
    kind: Answer
    recipe: Recipe
    seed: int
    splits: dict[str, Labelled]
    state: bytes | None = None  # to train, a checkpoint to go on from; to evaluate, the weights
    shape: dict[str, Any] | None = None
    encoding: dict[str, Any] | None = None


@dataclass(frozen=True)
class Outcome:
    """The last message of a job."""

    fields: dict[str, Any] = field(default_factory=dict)  # of the cell's record
    weights: bytes | None = None
    crashed: bool = False  # the cause lay outside the cell, so its checkpoint is still good

    @classmethod
    def failure(cls, reason: str, crashed: bool = False) -> "Outcome":
        return cls({"status": "failed", "reason": reason}, crashed=crashed)


Message = tuple[Literal["started", "progress", "validated", "checkpoint", "notice", "outcome"], Any]
