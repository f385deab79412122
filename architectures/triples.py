"""A recurrence over a third object: `d[i, j] = best over k of d[i, k], d[k, j]`.

Floyd-Warshall, transitive closure and the dynamic programmes over intervals all have this form. A
round can double the length of what a pair knows about, so a logarithm of rounds is often enough.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._rounds_or_paths import RoundsOrPaths
from ._shared import Growth, HeadLayers, Rounds, Space, Width, accept_old_names, growing_rounds
from .paths.architecture import Paths

Channels = Annotated[int, rb.Range(0, 256)]

PROBLEMS = 512  # of the validation split, on which each gate is tried both ways

# Where each part of the weights stored by version 0.2.0 belongs.
OLD_NAMES = {
    "encode": "encoder.embed",
    "first": "encoder.to_state",
    "start": "encoder.to_inputs",
    "round": "processor.round",
    "beside": "encoder.diagonal_gains",
    "head": "decoder.head",
}


@dataclass(frozen=True)
class Triples(rb.Architecture):
    """Keeps a state on every ordered pair, and updates it through every third object.

    An input that is neither on nor off is offered behind a learnt gate, if the task allows it.

    Args:
        width: The width of a pair's state.
        per_doubling: The rounds that are added for twice the objects.
        per_object: The rounds that are added for each object beyond the largest training problem.
        extra_rounds: The rounds that a problem of any size gets.
        products: The number of channels of products over a third object.
        counts: The number of yes-or-no tests whose counts over a row are compared.
        comparisons: Whether a pair sees which of any two of its objects' columns is greater.
        values: Whether a pair sees the columns themselves.
        directions: Whether a pair sees the difference of its objects, scaled to a length of 1.
        ranks: Whether a pair sees its edges' ranks in the graph, in place of their weights.
        indices: Whether an object's index takes part in the comparisons. It needs an ordered task.
        ranges: Whether a pair sees each column's sum from one object to the other. It needs an
            ordered task.
        diagonals: Whether (i, j) reads (i - 1, j - 1) and (i + 1, j + 1) in each round. It needs
            an ordered task, on which it is on by default.
        head: The number of hidden layers in the decoder.
        peaks: Whether a pair sees if its range's sum is the largest. It needs an ordered task.
        turns: Whether a pair sees if any object lies to the left of the line through it, and if any
            lies to the right. It needs points in a plane.
        settle: Whether the rounds go on until nothing changes.
        paths: Whether the network `paths` is trained beside the rounds where it can be, and
            answers in their place if it is right on the validation split.
    """

    name = "triples"
    version = 2
    family = "triples"
    default_lr = 0.005
    muon_lr = 0.025
    values_before: ClassVar = dict.fromkeys(["peaks", "turns", "settle", "paths"], False)

    width: Width = 32
    per_doubling: Growth = 1
    per_object: Growth = 0
    extra_rounds: Rounds = 2
    products: Channels = 16
    counts: Channels = 16
    comparisons: bool | None = None
    values: bool | None = None
    directions: bool | None = False
    ranks: bool = False
    indices: bool | None = None
    ranges: bool | None = None
    diagonals: bool | None = None
    head: HeadLayers = 1
    peaks: bool | None = None
    turns: bool | None = None
    settle: bool = True
    paths: bool = True

    def build(self, shape: rb.Shape) -> nn.Module:
        """Build the network, or decline if an option needs an order that the task lacks."""
        if (self.indices or self.ranges or self.peaks or self.diagonals) and not shape.ordered:
            raise rb.Unsupported("indices, ranges, peaks and diagonals need objects in an order")
        return Network(self, shape)

    def round_weights(self, model: nn.Module, validation: rb.Validation) -> None:
        """Let `paths` answer if it is right, and otherwise decide on each gate."""
        assert isinstance(model, Network)
        model.try_paths(validation)
        if model.chosen_paths() is None and model.encoder.gates is not None:
            model.encoder.gates.revise(lambda: validation.score(model, PROBLEMS))

    def explain_weights(self, model: nn.Module) -> Sequence[str]:
        """Give the lines of `paths` if that answers, or else name the inputs that it chose."""
        assert isinstance(model, Network)
        if paths := model.chosen_paths():
            return ["Its part `paths` answers.", *Paths().explain_weights(paths)]
        if model.encoder.gates is None:
            return []
        chosen = ", ".join(model.encoder.gates.open_names()) or "none"
        return [f"Its rounds answer. Of the inputs that it may choose, it reads: {chosen}."]

    def write_program(self, model: nn.Module) -> str:
        """Give the program of `paths` if that answers."""
        assert isinstance(model, Network)
        if paths := model.chosen_paths():
            return Paths().write_program(paths)
        raise rb.Unsupported("the rounds of triples cannot be written as a program")

    def ablations(self) -> dict[str, rb.Architecture]:
        """Switch off each part in turn."""
        return {
            "products": replace(self, products=0),
            "counts": replace(self, counts=0),
            "comparisons": replace(self, comparisons=False),
            "values": replace(self, values=False),
            "directions": replace(self, directions=False),
            "ranks": replace(self, ranks=False),
            "indices": replace(self, indices=False),
            "ranges": replace(self, ranges=False),
            "peaks": replace(self, peaks=False),
            "turns": replace(self, turns=False),
            "diagonals": replace(self, diagonals=False),
            "rounds per object": replace(self, per_object=0),
            "settling": replace(self, settle=False),
            "paths": replace(self, paths=False),
        }

    def space(self) -> Space:
        """List the values that `search` may try."""
        return {"products": [0, 16], "counts": [0, 16], "values": [True, False]}


class Network(RoundsOrPaths):
    """Encodes every pair, repeats the processor's round, and decodes the pairs' states."""

    encoder: "Encoder"

    def __init__(self, options: Triples, shape: rb.Shape) -> None:
        encoder = Encoder(options, shape)
        processor = Processor(options)
        decoder = rb.nn.PairDecoder(shape, options.width, options.head)
        rounds = growing_rounds(
            shape, options.extra_rounds, options.per_doubling, options.per_object
        )
        super().__init__(encoder, processor, decoder, rounds, options.settle)
        accept_old_names(self, OLD_NAMES)
        self.add_paths(shape, options.paths)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, nn.Parameter]]:
        """List the parameters with the diagonal gains first, as in every stored training.

        Clipping adds up the gradients in this order, so another would round differently.
        """
        named = super().named_parameters(prefix, recurse, remove_duplicate)
        return iter(sorted(named, key=lambda item: not item[0].endswith("diagonal_gains")))


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoded(rb.nn.Encoded):
    """The encoded pairs, and how much each reads of its neighbours along the diagonal."""

    diagonal_gains: Tensor | None = None


class Encoder(rb.nn.PairEncoder):
    """Encodes the pairs, and holds the gains of their diagonal neighbours.

    Those neighbours carry a match from one letter to the next, and are noise in a graph. So the
    gains belong to the task, and not to a processor that several tasks may share.
    """

    def __init__(self, options: Triples, shape: rb.Shape) -> None:
        super().__init__(
            shape,
            options.width,
            values=options.values,
            comparisons=options.comparisons,
            directions=options.directions,
            ranks=options.ranks,
            indices=options.indices,
            ranges=options.ranges,
            peaks=options.peaks,
            turns=options.turns,
        )
        self.diagonal_gains = None
        if shape.ordered and options.diagonals is not False:
            self.diagonal_gains = nn.Parameter(torch.zeros(2 * options.width))

    def forward(self, batch: rb.Batch) -> Encoded:
        """Encode a batch."""
        pairs = super().forward(batch)
        return Encoded(**vars(pairs), diagonal_gains=self.diagonal_gains)


class Processor(nn.Module):
    """One round on the states of all pairs. Its weights do not depend on the task."""

    def __init__(self, options: Triples) -> None:
        super().__init__()
        self.round = rb.nn.TripleRound(options.width, options.products, options.counts)

    def forward(self, state: Tensor, encoded: Encoded) -> Tensor:
        """Update the state, [batch, i, j, width]."""
        mask = encoded.graph.mask
        new_state: Tensor = self.round(state, encoded.inputs, mask, encoded.diagonal_gains)
        return new_state


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    """Register `triples`."""
    return [Triples]
