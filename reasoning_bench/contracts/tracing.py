"""How a network is trained on a task's traces. It is stored with the cell."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.feature import Feature

HEADROOM = 2  # a network may take this many times the steps that training would lead one to expect


@dataclass(frozen=True, kw_only=True)
class Tracing:
    """The recipe's keys on traces, and what the training set's traces are like.

    Args:
        kinds: The kind of each variable of the algorithm's state, by name.
        units: How each continuous variable is standardised.
        fed: Whether a round sees the state that the last one predicted.
        weight: The weight of the loss on the states.
        teacher_forcing: The chance that a round in training is fed the true state.
        true_steps: Whether the network is told the number of steps outside training too.
        objects: The size of the largest problem among those that were looked at.
        longest: The most steps that any of them took.
        growth: The power of the size by which the steps are taken to grow.
    """

    kinds: Kinds
    units: Mapping[str, Feature]
    fed: bool
    weight: float
    teacher_forcing: float
    true_steps: bool
    objects: int
    longest: int
    growth: float

    def most_rounds(self, objects: int) -> int:
        """Limit the rounds of a network that does not stop by itself."""
        times_larger = max(1, objects / self.objects)
        expected = self.longest * times_larger**self.growth
        # A deep problem can take a step for each object, where training had only shallow ones.
        return math.ceil(HEADROOM * max(expected, objects))

    def to_json(self) -> dict[str, Any]:
        """Describe it as a cell stores it."""
        stored = asdict(self)
        stored["kinds"] = {name: kind.to_json() for name, kind in self.kinds.items()}
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Tracing":
        """Undo `to_json`."""
        kinds = {name: Answer.from_json(kind) for name, kind in stored["kinds"].items()}
        units = {name: Feature(**unit) for name, unit in stored["units"].items()}
        return cls(**{**stored, "kinds": kinds, "units": units})
