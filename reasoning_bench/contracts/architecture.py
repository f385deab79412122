"""The base class of architecture plugins, and what they are told about a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from reasoning_bench.contracts import first_release
from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.validation import Validation
from reasoning_bench.errors import Unsupported

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, kw_only=True)
class Shape:
    """All that an architecture learns about a task.

    Args:
        features: The columns of `Batch.nodes`, after encoding.
        objects: The most objects in a problem of the training distribution. A test problem may
            have more.
        outputs: The number of scores for one `simple` answer. It is 1 for any other.
        per_node: Whether a `simple` answer is given for each node, and not for the problem.
        graph: Whether problems have edges.
        edge_features: The columns of `Batch.edge_features`, after encoding.
        ragged: Whether problems differ in their number of objects.
        neighbours: The mean number of messages that a node receives, and at least 1.
        columns: A name for each encoded feature.
        sort_by: The index of the encoded feature that the task suggests sorting by, if any.
        steps: The most reasoning steps that a problem needs, if the task says.
        ordered: Whether the order of the objects carries meaning.
        positions: Whether batches have `positions`, as those of an ordered task do.
        context: The columns of `Batch.context`, after encoding.
        parallel_edges: Whether a graph has two edges with the same source and target.
        answers: Each output's kind, by name.
        described: What `describe` gives for each part.

    Example:
        >>> shape = rb.Shape(features=3, objects=10, outputs=5, context=2)
        >>> shape.inputs, shape.pooled
        (5, True)
    """

    features: int
    objects: int
    outputs: int
    per_node: bool = False
    graph: bool = False
    edge_features: int = 0
    ragged: bool = False
    neighbours: float = 1.0
    columns: Sequence[str] = ()
    sort_by: int | None = None
    steps: int | None = None
    ordered: bool = False
    positions: bool = False
    context: int = 0
    parallel_edges: bool = False
    answers: Kinds = field(default_factory=dict, hash=False)
    described: Mapping[str, Sequence[Feature]] = field(default_factory=dict, hash=False, repr=False)

    def describe(self, part: Literal["nodes", "edges", "context", "answers"]) -> Sequence[Feature]:
        """Say what encoded numbers mean, for a network that works in the task's own units.

        Args:
            part: The features of the nodes, the edges or the context, or the continuous answers.

        Returns:
            A `Feature` for each, in order. A shape that comes from no task has them all unencoded.
        """
        if part in self.described:
            return self.described[part]
        if part == "answers":
            return [Feature(name) for name, kind in self.answers.items() if kind.continuous]
        widths = {"nodes": self.features, "edges": self.edge_features, "context": self.context}
        return [Feature(f"column {index}", index) for index in range(widths[part])]

    @property
    def inputs(self) -> int:
        """Count the columns of `Batch.inputs()`."""
        return self.features + int(self.positions) + self.context

    @property
    def simple(self) -> bool:
        """Tell whether the answer is one unnamed class, number or mask per problem or per node."""
        return first_release.is_simple(self.answers)

    @property
    def pooled(self) -> bool:
        """Tell whether all outputs can be read from one vector per problem."""
        if self.simple:
            return not self.per_node
        return not any(kind.score_axes for kind in self.answers.values())


class Architecture:
    """Builds a network from a task's shapes.

    Subclass it as a frozen dataclass, whose fields are its parameters. `name` and `build` are
    required; the rest is optional.

    Attributes:
        name: What a spec calls it, as in `--arch NAME`.
        version: A built-in is identified by its name, version and parameters, and its version is
            raised when it trains differently. A user's architecture is identified by its source
            and behaviour, so it needs none.
        family: The kind of structure that it has, for the gap to another family. Built-ins use
            flat, sets, pairs, relaxation, subsets and attention. None is a family of one.
        order_invariant: Whether the order of the objects makes no difference to it. `check` tests
            this claim.
        default_lr: The learning rate where neither the task nor the user sets one.
        muon_lr: The rate in its place if the optimiser is Muon, which bears a higher one.
        values_before: For each parameter that is newer than some stored cells, the value with which
            the network is as it was then. Their weights are loaded with it.

    Example:
        >>> from dataclasses import dataclass
        >>> class Network(torch.nn.Module):
        ...     def __init__(self, shape, width):
        ...         super().__init__()
        ...         self.encoder = rb.nn.MLP(shape.inputs, width, width)
        ...         self.decoder = rb.nn.Decoder(shape, width)
        ...
        ...     def forward(self, batch):
        ...         return self.decoder(self.encoder(batch.inputs()), batch)
        >>> @dataclass(frozen=True)
        ... class Pointwise(rb.Architecture):
        ...     name = "pointwise"
        ...     width: int = 16
        ...
        ...     def build(self, shape):
        ...         return Network(shape, self.width)
        >>> network = Pointwise().build(rb.Shape(features=1, objects=4, outputs=3))
        >>> network(rb.Batch(torch.rand(2, 4, 1), torch.ones(2, 4, dtype=torch.bool))).shape
        torch.Size([2, 3])
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    family: ClassVar[str | None] = None
    order_invariant: ClassVar[bool] = True
    default_lr: ClassVar[float | None] = None
    muon_lr: ClassVar[float | None] = None
    values_before: ClassVar[Mapping[str, object]] = {}

    def build(self, shape: Shape) -> "torch.nn.Module":
        """Make an untrained network.

        Args:
            shape: The task's inputs and outputs.

        Returns:
            A module from a `Batch` to scores, as `rb.nn.Decoder` gives them. For a simple answer
            they are [batch, outputs], or [batch, objects, outputs] per node. To add a loss term of
            its own, the module returns the pair of its scores and that scalar. A third entry may
            hold auxiliary scores, which are trained on the same answers and never scored.

        Raises:
            Unsupported: To decline the task, which tables then show as "n/a".
        """
        raise NotImplementedError("an architecture must define build(shape)")

    def optimiser(self, model: "torch.nn.Module", lr: float) -> "torch.optim.Optimizer | None":
        """Make an optimiser in place of the recipe's.

        Args:
            model: The network that `build` made.
            lr: The peak learning rate.

        Returns:
            An optimiser, whose learning rates then follow the recipe's schedule. None keeps the
            recipe's own.
        """
        return None

    def round_weights(self, model: "torch.nn.Module", validation: Validation) -> None:
        """Simplify a trained network in place, before it is tested and stored.

        Args:
            model: The network, with the weights that did best in training.
            validation: Scores the network after a change. No test data is within its reach.
        """

    def explain_weights(self, model: "torch.nn.Module") -> Sequence[str]:
        """Say what a trained network computes, for `inspect`.

        Args:
            model: The network, with its stored weights.

        Returns:
            A few lines of plain text, or none.
        """
        return []

    def write_program(self, model: "torch.nn.Module") -> str:
        """Write a trained network as Python, for `Predictor.program`.

        Args:
            model: The network, with its stored weights.

        Returns:
            Source that defines `solve(problem)`, and needs only NumPy and SciPy.

        Raises:
            Unsupported: If the network has no such form.
        """
        raise Unsupported(f"{self.name} cannot be written as a program")

    def ablations(self) -> Mapping[str, "Architecture"]:
        """Name the parts that `ablate` takes away.

        Returns:
            For each part, the architecture without it: `{"the norm": replace(self, norm=False)}`.
        """
        return {}

    def space(self) -> Mapping[str, Sequence[Any]]:
        """List what `search` may try.

        Returns:
            The values of each parameter that it may change: `{"width": [32, 64]}`.
        """
        return {}
