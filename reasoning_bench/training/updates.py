"""What a job says while it runs."""

from collections.abc import Callable
from dataclasses import dataclass

from reasoning_bench.store.record import Point


@dataclass(frozen=True)
class Update:
    """News from a running job. Only the field that is new is set."""

    step: int | None = None  # the steps taken so far; 0 says that the job has started
    validation: Point | None = None
    checkpoint: bytes | None = None
    notice: str | None = None
    split: str | None = None  # the harder split that is drawn and scored from now on
    member: int | None = None  # which cell of a mixture the news is about


Report = Callable[[Update], None]
