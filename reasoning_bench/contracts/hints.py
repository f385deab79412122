"""What a task tells every architecture about its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from reasoning_bench.contracts.fields import Array
from reasoning_bench.errors import unknown

ColumnEncoding = Literal["standardised", "scaled", "one-hot", "raw"]


@dataclass(frozen=True)
class Column:
    """One input column and how networks see it.

    Args:
        name: What reports and `Hints.sort_by` call it.
        encoding: "standardised" centres it and divides by its standard deviation. "scaled" divides
            without centring, so that zero stays zero. "one-hot" gives an indicator for each value
            that training shows, and "raw" changes nothing. Unless it is raw, a constant column
            becomes 1, or stays 0.
        derive: For a column that is not in the data, the function that computes it from those that
            are: [problems, objects, features] -> [problems, objects].

    Example:
        >>> colour = rb.Column("colour", "one-hot")
        >>> is_odd = rb.Column("is odd", "raw", derive=lambda nodes: nodes[..., 0] % 2)
        >>> is_odd.derive(np.array([[[3], [4]]])).tolist()
        [[1, 0]]
    """

    name: str
    encoding: ColumnEncoding = "standardised"
    derive: Callable[[Array], Array] | None = None

    def __post_init__(self) -> None:
        if self.encoding not in get_args(ColumnEncoding):
            raise unknown("column encoding", self.encoding, get_args(ColumnEncoding))


@dataclass(frozen=True)
class Hints:
    """Optional facts about a task's inputs, which every architecture is told.

    They are not the intermediate states of an algorithm that CLRS calls hints.

    Args:
        columns: Each column of the nodes, as a `Column`, or by its name alone to standardise it.
        edge_columns: The same for the edges' features.
        sort_by: The name of the column by which sorting helps most.
        steps: The most reasoning steps that a problem needs.
        ordered: Whether the answer depends on the order of the objects. None, for a fixed data
            set, means not known: it is read as unordered, unless its problems cast doubt on that.
        context_columns: The same as `columns`, for the context.

    Example:
        >>> hints = rb.Hints(["value", rb.Column("colour", "one-hot")], sort_by="value")
        >>> hints.ordered
        False
    """

    columns: Sequence[Column | str] = ()
    edge_columns: Sequence[Column | str] = ()
    sort_by: str | None = None
    steps: int | None = None
    ordered: bool | None = False
    context_columns: Sequence[Column | str] = ()


def as_columns(hinted: Sequence[Column | str]) -> list[Column]:
    """Turn each bare name into the `Column` that it stands for."""
    return [Column(hint) if isinstance(hint, str) else hint for hint in hinted]


def all_column_names(hints: Hints) -> list[str]:
    """Name the nodes' columns, with the derived ones."""
    return [column.name for column in as_columns(hints.columns)]


def raw_column_names(hints: Hints) -> list[str]:
    """Name the nodes' columns that are in the data, as opposed to those derived from it."""
    return [column.name for column in as_columns(hints.columns) if column.derive is None]
