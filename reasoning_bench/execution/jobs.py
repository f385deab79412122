"""A job is a function and its arguments. It crosses processes and machines, and has an outcome."""

import inspect
import platform
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Generic, Protocol, TypeVar

import torch

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.errors import Unsupported, describe
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.store.evaluation import Status
from reasoning_bench.store.record import Machine
from reasoning_bench.training.cuda_graph import CaptureFailed
from reasoning_bench.training.device import hardware, prepare
from reasoning_bench.training.memory import is_out_of_memory
from reasoning_bench.training.updates import Report
from reasoning_bench.version import VERSION

T = TypeVar("T")
LIBRARIES = ("torch", "torch_geometric", "numpy", "numba")


@dataclass(frozen=True)
class Job(Generic[T]):
    """A call to make in a worker.

    The worker opens any argument that is a `PackedPlugin`, and makes the call of any that is a
    `Job`, in a list too. It also passes `recipe`, its `device` and `report` to a function that has
    parameters of those names.
    """

    function: Callable[..., T]
    recipe: Recipe  # it sets the worker's threads and precision
    arguments: Mapping[str, object] = field(default_factory=dict)

    def resumed(self, checkpoint: bytes | None) -> "Job[T]":
        """Return the same job, to go on from a checkpoint."""
        return replace(self, arguments={**self.arguments, "checkpoint": checkpoint})


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a job returned, or why it did not."""

    status: Status
    result: T | None = None
    reason: str | None = None
    crashed: bool = False  # the cause lay outside the cell, so its checkpoint is still good
    in_capture: bool = False  # another worker can run the cell eagerly
    machine: Machine = field(default_factory=Machine)


class Slot(Protocol):
    """A place in which one job runs at a time."""

    def run(self, job: Job[T], report: Report) -> Outcome[T]:
        """Run a job and pass its updates on. There is an outcome even if the worker dies."""


class Executor(Protocol):
    """Slots on this machine, or on a cluster."""

    description: str
    starts_quickly: bool  # whether a job is cheap enough to start that timing each pairing pays

    @property
    def slots(self) -> Sequence[Slot]:
        """List the places in which jobs can run at the same time."""

    def close(self) -> None:
        """Stop all work at once. It may be called while jobs run in other threads."""


def perform(job: Job[T], device_name: str, report: Report) -> Outcome[T]:
    """Make a job's call in this process. Whatever it raises becomes the outcome's reason."""
    machine = Machine(device=device_name, versions=_versions())
    try:
        device = prepare(device_name, job.recipe)
        machine.hardware = hardware(device)
        result = _call(job, device, report)
    except Unsupported as reason:
        return Outcome("unsupported", reason=str(reason) or "it gave no reason", machine=machine)
    except CaptureFailed as reason:
        return Outcome("failed", reason=str(reason), crashed=True, in_capture=True, machine=machine)
    except (Exception, SystemExit) as error:
        crashed = isinstance(error, MemoryError | torch.AcceleratorError) or is_out_of_memory(error)
        return Outcome("failed", reason=describe(error), crashed=crashed, machine=machine)
    return Outcome("done", result, machine=machine)


def _call(job: Job[T], device: torch.device, report: Report) -> T:
    offered = {"recipe": job.recipe, "device": device, "report": report}
    parameters = inspect.signature(job.function).parameters
    arguments = {name: value for name, value in offered.items() if name in parameters}
    for name, value in job.arguments.items():
        arguments[name] = _opened(value, device, report)
    return job.function(**arguments)


def _opened(argument: object, device: torch.device, report: Report) -> object:
    if isinstance(argument, PackedPlugin):
        return argument.open()
    if isinstance(argument, Job):
        return _call(argument, device, report)
    if isinstance(argument, list):
        return [_opened(entry, device, report) for entry in argument]
    return argument


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"reasoning-bench": VERSION, "python": platform.python_version(), **libraries}
