"""What the runner knows of the places where jobs run."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from reasoning_bench.training.jobs import Job
from reasoning_bench.training.messages import Message


class Slot(Protocol):
    """A place in which one job runs at a time."""

    def run(self, job: Job) -> Iterator[Message]:
        """Yield the job's messages. The last is its outcome, whatever happens to the worker."""


class Executor(Protocol):
    description: str
    starts_quickly: bool  # whether a job is cheap enough to start that timing each pairing pays

    @property
    def slots(self) -> Sequence[Slot]: ...

    def close(self) -> None:
        """Stop all work at once. It may be called while jobs run in other threads."""
