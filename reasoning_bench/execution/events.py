"""What the runner tells whoever listens, always in the main thread."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from reasoning_bench.planning.cells import Cell
from reasoning_bench.reporting.results import Finished
from reasoning_bench.training.messages import Message


@dataclass
class Reusing:
    results: list[Finished]
    folder: Path


@dataclass
class Preparing:
    """Workers have been started for these cells, whose data is now drawn."""

    cells: int
    workers: int
    place: str


@dataclass
class Drawn:
    """What was decided about a task's data as it was drawn."""

    task: str
    notes: list[str]


@dataclass
class Training:
    """Training starts. `costs` are seconds if `timed`, and otherwise only relative."""

    costs: Mapping[Cell, float]
    timed: bool


@dataclass
class WorkerSaid:
    cell: Cell
    message: Message


@dataclass
class HeldElsewhere:
    """Another command is training this cell, so it goes to the back of the queue."""

    cell: Cell


@dataclass
class CellFinished:
    cell: Cell
    result: Finished


class Ended:
    """The runner is done with a list of cells, or was stopped."""


Event = Reusing | Preparing | Drawn | Training | WorkerSaid | HeldElsewhere | CellFinished | Ended
Listener = Callable[[Event], None]
