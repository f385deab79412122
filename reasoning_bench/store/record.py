"""What is stored about one cell: a spec, a training and its evaluations.

docs/format.md describes each field.
"""

import math
from pathlib import Path
from typing import Any

from pydantic import Field

from reasoning_bench.store.base import FORMAT, Stored
from reasoning_bench.store.evaluation import ORDINARY, Evaluation, Status
from reasoning_bench.store.labels import Labels
from reasoning_bench.store.spec import CellSpec

PASS_MARK = 0.99  # the share of a split's problems that must be wholly right


class Point(Stored):
    """One validation during training."""

    step: int
    epoch: float
    loss: float
    validation_loss: float
    validation_accuracy: float


class Training(Stored):
    """How a network was trained, and what is needed to build it again."""

    parameters: int
    shape: dict[str, Any]
    encoding: dict[str, Any]
    tracing: dict[str, Any] | None = None  # if it was trained on traces
    notes: list[str] = []
    tf32: bool | None = None

    # A network without parameters takes no step, and keeps these defaults.
    seconds: float = 0.0
    curve: list[Point] = []
    best_step: int | None = None
    extra_loss: bool = False
    optimiser: str | None = None  # the name of the architecture's own
    batch_parts: int = 1  # more if memory was short; batch norms then saw only a part at a time
    captured: bool | None = False
    kernels: dict[str, list[str]] = {}  # what a GPU ran for each operation that has Triton kernels


class Machine(Stored):
    """Where a cell was made."""

    device: str = ""
    hardware: str = ""
    versions: dict[str, str] = {}


class Record(Stored):
    """One cell. Once it is done, only its evaluations and its splits to pass ever change."""

    format: int = FORMAT
    identity: str  # its name: the key that its spec had in the release which stored it
    # In formats 1 and 2, a hash of all that the seeds of its pairing had in common.
    earlier_variant: str | None = None
    spec: CellSpec
    status: Status = "failed"
    reason: str | None = None
    training: Training | None = None  # None if it failed, declined or was trained elsewhere
    evaluations: dict[str, Evaluation] = {}  # by the name of the split
    # The test split, the task's harder splits and its shifts, once a shift has been asked for.
    splits_to_pass: list[str] = []
    weights_sha256: str | None = None
    shared_sha256: str | None = None  # of the weights that it shares with the rest of its mixture

    command: str = ""
    finished: str = ""  # ISO 8601, in UTC
    machine: Machine = Machine()

    # The file has those of the run that made the cell. A later run's manifest replaces them.
    labels: Labels
    asked: str = ""  # when the run that gave the labels began

    # These say how a command came by the record, and are not stored.
    path: Path = Field(default=Path(), exclude=True)
    reused: bool = Field(default=False, exclude=True)

    def check_whole(self) -> None:
        """Raise `ValueError` if it lacks something that its status promises."""
        if not {"train_size", "steps", "batch_size"} <= self.spec.recipe.keys():
            raise ValueError("its recipe is incomplete")
        if self.elsewhere:
            has_outcomes = [bool(evaluation.outcomes) for evaluation in self.evaluations.values()]
            if not has_outcomes or not all(has_outcomes):
                raise ValueError("it was made elsewhere, but lacks its outcomes")
        elif self.status == "done":
            if self.training is None:
                raise ValueError("it is marked done, but lacks its training")
            if any(self.accuracy(name) is None for name in ORDINARY):
                raise ValueError("it is marked done, but lacks a score")
            if not self.evaluations["test"].outcomes:
                raise ValueError("it is marked done, but lacks its outcomes")
            if self.training.parameters and not (self.training.curve or self.spec.start):
                raise ValueError("it is marked done, but lacks its curve")

    @property
    def elsewhere(self) -> bool:
        """Tell whether it holds predictions that were handed in, and no model."""
        return self.spec.training_version is None

    @property
    def failed(self) -> bool:
        """Tell whether training failed, or scoring one of its splits did."""
        if self.status == "failed":
            return True
        return any(evaluation.failed for evaluation in self.evaluations.values())

    @property
    def parameters(self) -> int | None:
        """Count the model's parameters, if there is a model."""
        return self.training.parameters if self.training else None

    @property
    def seconds(self) -> float:
        """Give the time that training and validation took."""
        return self.training.seconds if self.training else 0.0

    @property
    def curve(self) -> list[Point]:
        """List the validations during training."""
        return self.training.curve if self.training else []

    @property
    def training_notes(self) -> list[str]:
        """List what was noted about the data and the network."""
        return self.training.notes if self.training else []

    @property
    def still_improving(self) -> bool:
        """Tell whether validation accuracy clearly rose in the last fifth of training.

        Clearly means by a point and by two standard errors. A cell that ended at 99% or more has
        no room to go on.
        """
        last_fifth = 0.8 * self.spec.recipe["steps"]
        early = [point for point in self.curve if point.step <= last_fifth]
        if not early:
            return False
        best = self.accuracy("validation") or 0.0
        rise = best - max(point.validation_accuracy for point in early)
        error = math.sqrt(2 * best * (1 - best) / self.evaluations["validation"].problems)
        return best < 0.99 and rise > max(0.01, 2 * error)

    @property
    def learnt(self) -> bool | None:
        """Tell whether it has learnt the algorithm. None if a split to pass has no score."""
        if self.first_failure is not None:
            return False
        is_passed = [self.passes(split) for split in self.splits_to_pass]
        if is_passed and all(is_passed):
            return True
        return None

    @property
    def first_failure(self) -> str | None:
        """Name the first split to pass that it declined, or on which its exact is too low."""
        for split in self.splits_to_pass:
            if self.passes(split) is False:
                return split
        return None

    def passes(self, split: str) -> bool | None:
        """Tell whether it passes a split. A crash, which says nothing about it, gives None."""
        evaluation = self.evaluations.get(split)
        if self.status == "unsupported" or (evaluation and evaluation.status == "unsupported"):
            return False
        if evaluation is None or evaluation.exact is None:
            return None
        return evaluation.exact >= PASS_MARK

    def accuracy(self, split: str) -> float | None:
        """Give the score on a split, or None if it has none."""
        if split not in self.evaluations:
            return None
        return self.evaluations[split].accuracy
