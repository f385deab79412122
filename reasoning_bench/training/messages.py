"""What a worker says about a job. Its last message is an `Outcome`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reasoning_bench.store.record import Behaviour, Point, Split


class Message:
    pass


Send = Callable[[Message], None]


class Started(Message):
    """The worker is ready and has the job, so its time runs from here."""


@dataclass
class Stepped(Message):
    step: int


@dataclass
class Validated(Message):
    point: Point


@dataclass
class Checkpoint(Message):
    state: bytes


@dataclass
class Notice(Message):
    text: str


@dataclass(kw_only=True)
class Outcome(Message):
    """A cell's record takes over those fields of an outcome that it has too."""

    device: str = ""
    hardware: str = ""
    versions: dict[str, str] = field(default_factory=dict)


@dataclass
class Trained(Outcome):
    weights: bytes
    parameters: int
    splits: dict[str, Split]
    shape: dict[str, Any]
    encoding: dict[str, Any]
    tf32: bool
    notes: list[str]
    # A heuristic keeps the defaults.
    seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)
    best_step: int | None = None
    batch_parts: int = 1
    extra_loss: bool = False
    optimiser: str | None = None
    captured: bool = False
    status: str = "done"


@dataclass
class Scored(Outcome):
    splits: dict[str, Split]


@dataclass
class Observed(Outcome):
    behaviour: Behaviour


@dataclass
class Timed(Outcome):
    step_seconds: float
    step_bytes: int


@dataclass
class Declined(Outcome):
    reason: str
    status: str = "unsupported"


@dataclass
class Failed(Outcome):
    reason: str
    crashed: bool = False  # the cause lay outside the cell, so its checkpoint is still good
    in_capture: bool = False  # another worker can run the cell eagerly
    status: str = "failed"
