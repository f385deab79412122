"""The hooks that a plugin may implement. Built-ins use the same ones."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from reasoning_bench.contracts.architecture import Architecture
    from reasoning_bench.contracts.defaults import Defaults
    from reasoning_bench.contracts.suite import Suite
    from reasoning_bench.contracts.task import Task

PROJECT = "reasoning_bench"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

REGISTERING_HOOKS = (
    "register_tasks",
    "register_architectures",
    "register_suites",
    "register_trained",
    "register_defaults",
)
TRACKING_HOOKS = ("epoch_finished", "cell_finished")
ALL_HOOKS = (*REGISTERING_HOOKS, *TRACKING_HOOKS)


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
def register_trained() -> Mapping[str, Path] | None:
    """Return trained networks by name. Each is a results folder, with one cell for each task."""


@hookspec(firstresult=True)
def register_defaults(current: "Defaults | None") -> "Defaults | None":
    """Return what the commands take when the user names nothing. The last plugin loaded wins.

    `current` holds the defaults so far, and is None only for the built-ins, which load first.
    """


@hookspec
def epoch_finished(cell: Mapping[str, object], point: Mapping[str, float]) -> None:
    """Take note of a cell's validation, in the main process.

    `cell` has task, architecture, seed and train_size; `point` has step, epoch, loss,
    validation_loss and validation_accuracy.
    """


@hookspec
def cell_finished(cell: Mapping[str, object]) -> None:
    """Take note of a cell as `--json` shows it, a reused or failed one too, in the main process."""
