"""Named sets of tasks and architectures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Suite:
    """What `matrix --suite NAME` trains. Tasks and architectures are given as specs."""

    name: str
    tasks: Sequence[str]
    architectures: Sequence[str]
    # How often each task counts in the suite's mean. Without weights, a suite has no mean.
    weights: Mapping[str, int] = field(default_factory=dict)
