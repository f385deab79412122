"""The hooks that a plugin may implement. Built-ins use the same ones."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from reasoning_bench.contracts.architecture import Architecture
    from reasoning_bench.contracts.suite import Suite
    from reasoning_bench.contracts.task import Task

PROJECT = "reasoning_bench"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_tasks() -> "Iterable[type[Task]] | None":
    """Return task classes."""


@hookspec
def register_architectures() -> "Iterable[type[Architecture]] | None":
    """Return architecture classes."""


@hookspec
def register_suites() -> "Iterable[Suite] | None":
    """Return suites."""


@hookspec
def epoch_finished(cell: Mapping[str, Any], point: Mapping[str, float]) -> None:
    """Called in the main process after each validation of a cell.

    `cell` has task, architecture, seed and train_size; `point` has step, epoch, loss,
    validation_loss and validation_accuracy.
    """


@hookspec
def cell_finished(cell: Mapping[str, Any]) -> None:
    """Called in the main process with each cell as `--json` shows it, reused or failed ones too."""
