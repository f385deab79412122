"""Bounds for the parameters of plugins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """Inclusive bounds of a numeric parameter: `objects: Annotated[int, rb.Range(2, 100)] = 25`."""

    low: float
    high: float
