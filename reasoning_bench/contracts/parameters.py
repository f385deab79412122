"""Bounds for the parameters of plugins."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotated_types import Ge, GroupedMetadata, Le


@dataclass(frozen=True)
class Range(GroupedMetadata):
    """Inclusive bounds of a numeric parameter: `objects: Annotated[int, rb.Range(2, 100)] = 25`."""

    low: float
    high: float

    def __iter__(self) -> Iterator[Ge | Le]:
        return iter((Ge(self.low), Le(self.high)))
