"""An encoder and a decoder for a processor that keeps a state on each ordered pair of objects."""

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Classes, Number
from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.errors import Unsupported
from reasoning_bench.nn.blocks import MLP, pool
from reasoning_bench.nn.decoder import Decoder, Scores
from reasoning_bench.nn.gates import Gates
from reasoning_bench.nn.pair_features import Choice, PairFeatures, is_plane
from reasoning_bench.nn.recurrent import Encoded

# About what is held for each number in a pair's state, and for each score of a triple.
BYTES_PER_STATE = 100
BYTES_PER_SCORE = 16
MOST_BYTES = 8e9


class PairEncoder(nn.Module):
    """Encodes each ordered pair of any task's objects, so that a processor needs no shape.

    A pair always sees whether its objects are the same or equal, the edges between them, and on an
    ordered task which comes first and whether they are adjacent. An object's columns include the
    context. The initial state and the inputs are two linear maps of one hidden layer.

    A switch that is None puts its features behind a learnt gate, if the task allows them at all.

    Args:
        shape: The task's shape.
        width: The width of the state and of the inputs.
        values: Whether a pair sees both objects' columns.
        comparisons: Whether it sees which is greater, for each column of one and of the other.
        directions: Whether it sees the difference of their columns, scaled to a length of 1.
        ranks: Whether it sees its edges' ranks in the graph, in place of their features.
        indices: Whether an object's index takes part in the comparisons.
        ranges: Whether it sees each column's sum from one object to the other.
        peaks: Whether it sees if that sum is the largest of its row, of its column, and of all.
        turns: Whether it sees if any object lies to the left of the line from one to the other,
            and if any lies to the right.

    Attributes:
        gates: Its `Gates`, or None if it has none.

    Raises:
        Unsupported: If `indices`, `ranges` or `peaks` is asked for, and the objects have no order,
            or if `turns` is, and they are not points with two columns of numbers.

    Example:
        >>> encoder = rb.nn.PairEncoder(rb.Shape(features=3, objects=5, outputs=2), 16)
        >>> encoded = encoder(rb.Batch(torch.zeros(1, 5, 3), torch.ones(1, 5, dtype=torch.bool)))
        >>> encoded.initial_state.shape
        torch.Size([1, 5, 5, 16])
    """

    def __init__(
        self,
        shape: Shape,
        width: int,
        *,
        values: Choice = True,
        comparisons: Choice = True,
        directions: Choice = False,
        ranks: bool = False,
        indices: Choice = False,
        ranges: Choice = False,
        peaks: Choice = False,
        turns: Choice = False,
    ) -> None:
        super().__init__()
        if not shape.ordered:
            if indices or ranges or peaks:
                raise Unsupported("indices, ranges and peaks need objects in an order")
            indices = ranges = peaks = False
        if not is_plane(shape):
            if turns:
                raise Unsupported("turns need objects with two columns, both of them numbers")
            turns = False
        self._width = width
        self._triple_outputs = sum(kind.head == "pair-to-node" for kind in shape.answers.values())
        self._triple_outputs += turns is not False
        self._features = PairFeatures(
            shape=shape,
            values=values,
            comparisons=comparisons,
            directions=directions,
            ranks=ranks,
            indices=indices,
            ranges=ranges,
            peaks=peaks,
            turns=turns,
        )
        gates = self._features.gates()
        self.gates = Gates(gates, _open_at_first(shape)) if any(gates) else None
        self.embed = MLP(len(gates), 2 * width, rectify=True)
        self.to_state = MLP(2 * width, width)
        self.to_inputs = MLP(2 * width, width)

    def forward(self, batch: Batch) -> Encoded:
        """Encode a batch.

        Args:
            batch: The problems.

        Returns:
            The state and the inputs, both [batch, objects, objects, width], and as the graph the
            batch itself.

        Raises:
            Unsupported: If the pairs of one problem would need more than about 8 GB.
        """
        self._check_size(batch.mask.shape[1])
        features = self._features.compute(batch)
        price = None
        if self.gates is not None:
            features = self.gates(features)
            price = self.gates.price() if self.training else None
        hidden = self.embed(features)  # [batch, i, j, 2 * width]
        inputs = self.to_inputs(hidden)
        state = self.to_state(hidden)
        return Encoded(initial_state=state, inputs=inputs, graph=batch, extra_loss=price)

    def _check_size(self, objects: int) -> None:
        for_states = objects**2 * self._width * BYTES_PER_STATE
        for_scores = objects**3 * self._triple_outputs * BYTES_PER_SCORE
        needed = for_states + for_scores
        if needed > MOST_BYTES:
            raise Unsupported(f"{objects:,} objects would need about {needed / 1e9:,.0f} GB")


def _open_at_first(shape: Shape) -> list[str]:
    """Begin with the values if an answer is a class or a number, as it is mostly made of them."""
    if any(isinstance(kind, Classes | Number) for kind in shape.answers.values()):
        return ["values"]
    return []


class PairDecoder(nn.Module):
    """Gives the scores of any answer from the states of all pairs.

    An object is read from the pair with itself, and from the maximum over its row.

    Args:
        shape: The task's shape.
        width: The width of the state.
        layers: The number of hidden layers in its `Decoder`, which pools with a maximum.
    """

    def __init__(self, shape: Shape, width: int, layers: int = 1) -> None:
        super().__init__()
        self.head = Decoder(shape, 2 * width, "max", layers, pair_width=width)

    def forward(self, state: Tensor, encoded: Encoded, batch: Batch) -> Scores:
        """Decode a state.

        Args:
            state: [batch, objects, objects, width], after any round.
            encoded: What the encoder made of the batch. This decoder does not read it.
            batch: The problems.

        Returns:
            The scores, as `Decoder` gives them.
        """
        scores: Scores = self.head(objects_of_pairs(state, batch.mask), batch, state)
        return scores


def objects_of_pairs(state: Tensor, mask: Tensor) -> Tensor:
    """Join each object's pair with itself and its row's maximum: [batch, objects, 2 * width]."""
    count, objects = mask.shape
    rows = state.flatten(0, 1)  # [batch * i, j, width]
    row_masks = mask.repeat_interleave(objects, 0)
    row_maxima = pool(rows, row_masks, "max").view(count, objects, -1)
    diagonal = state.diagonal(dim1=1, dim2=2).mT
    return torch.cat([diagonal, row_maxima], dim=-1)
