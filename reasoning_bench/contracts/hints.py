"""What a task tells every architecture about its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from reasoning_bench.contracts.problems import Array
from reasoning_bench.errors import unknown

ColumnEncoding = Literal["standardised", "scaled", "one-hot", "raw"]


@dataclass(frozen=True)
class Column:
    """One input column and how networks see it. Unless `raw`, a constant becomes 1 or 0.

    `scaled` divides without centring, so zero stays zero. With `derive`, the column is not in the
    data but computed from it: [problems, objects, features] -> [problems, objects].
    """

    name: str
    encoding: ColumnEncoding = "standardised"
    derive: Callable[[Array], Array] | None = None

    def __post_init__(self) -> None:
        if self.encoding not in get_args(ColumnEncoding):
            raise unknown("column encoding", self.encoding, get_args(ColumnEncoding))


@dataclass(frozen=True)
class Hints:
    """Optional facts about a task's problems. A column may be given by its name alone."""

    columns: Sequence[Column | str] = ()
    edge_columns: Sequence[Column | str] = ()
    sort_by: str | None = None  # the column by which sorting helps most
    steps: int | None = None  # the most reasoning steps that a problem needs
    # Whether the answer depends on the order of the objects. None, for a fixed data set, means not
    # known: it is read as unordered, unless its problems cast doubt on that.
    ordered: bool | None = False
    context_columns: Sequence[Column | str] = ()
