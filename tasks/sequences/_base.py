"""What the tasks on sequences share."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

Array = NDArray[Any]
Length = Annotated[int, rb.Range(1, 10_000)]


@dataclass(frozen=True)
class Sequences(rb.Task):
    aligned = "lstm"
    reference = "transformer"
    headline = "more-objects"

    min_length: Length = 1
    max_length: Length = 40

    def __post_init__(self) -> None:
        if self.min_length > self.max_length:
            raise rb.InputError(
                f"min_length={self.min_length} is above max_length={self.max_length}"
            )

    def symbols(self, rng: np.random.Generator, count: int, kinds: int) -> rb.Problems:
        """Uniformly random symbols, with zeros for padding."""
        lengths = rng.integers(self.min_length, self.max_length + 1, (count, 1))
        symbols = rng.integers(0, kinds, (count, self.max_length))
        return rb.Problems(
            (symbols * (np.arange(self.max_length) < lengths))[..., None], lengths[:, 0]
        )

    def hints(self) -> rb.Hints:
        return rb.Hints([rb.Column("symbol", "one-hot")], ordered=True)

    def held_out(self) -> Self:
        """Short sequences are so few that holding any out would take them all from training."""
        return replace(self, min_length=max(self.min_length, self.max_length * 3 // 4))

    def harder(self) -> dict[str, rb.Task]:
        longest = min(10_000, 5 * self.max_length)
        shortest = min(longest - 1, self.max_length + 1)
        return {"more-objects": replace(self, min_length=shortest, max_length=longest)}

    def resized(self, objects: int) -> rb.Task:
        return replace(self, min_length=objects, max_length=objects)

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        sizes = {"train_size": 50_000, "validation_size": 1_000, "test_size": 1_000}
        return sizes | {"batch_size": 64, "steps": 4_000 if preset == "quick" else 16_000}
