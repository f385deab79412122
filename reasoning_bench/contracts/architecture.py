"""The base class of architecture plugins, and what they are told about a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, kw_only=True)
class Shape:
    """All that an architecture learns about a task."""

    features: int  # columns of `Batch.nodes`, after encoding
    objects: int  # the most objects in a problem of the training distribution
    outputs: int
    per_node: bool = False
    graph: bool = False
    edge_features: int = 0
    ragged: bool = False  # whether problems differ in their number of objects
    neighbours: float = 1.0  # the mean number of messages that a node receives, at least 1
    columns: Sequence[str] = ()  # a name for each encoded feature
    sort_by: int | None = None  # the encoded feature that the task suggests sorting by
    steps: int | None = None  # the most reasoning steps that a problem needs, if the task says
    ordered: bool = False  # whether the order of the objects carries meaning


class Architecture:
    """Builds a network from a task's shapes.

    Subclass it as a frozen dataclass, whose fields are its parameters. `name` and `build` are
    required; the rest is optional.
    """

    name: ClassVar[str]
    # Built-ins use flat, sets, pairs, relaxation, subsets and attention. None is a family of one.
    family: ClassVar[str | None] = None
    order_invariant: ClassVar[bool] = True  # a claim that `check` tests
    default_lr: ClassVar[float | None] = None  # used where neither task nor user sets `lr`

    def build(self, shape: Shape) -> "torch.nn.Module":
        """A module from a `Batch` to [batch, outputs], or [batch, objects, outputs] per node."""
        raise NotImplementedError("an architecture must define build(shape)")

    def space(self) -> Mapping[str, Sequence[Any]]:
        """The values that `search` may try, for each parameter that it may change."""
        return {}
