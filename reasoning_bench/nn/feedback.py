"""Feeding the predicted state of an algorithm back into the state of a network."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.batch import Batch, masks_of
from reasoning_bench.contracts.fields import real_entries
from reasoning_bench.nn.blocks import MLP, adjacency


class Feedback(nn.Module):
    """Turns beliefs about a trace's variables into something to add to a network's state.

    Each variable becomes columns of the objects, or of their pairs. A state on pairs reads both
    as they are. A state on objects reads a column of the pairs as the weights of a mean over the
    other objects' states, so that an object hears from the one to which it points.
    """

    def __init__(self, kinds: Kinds, width: int, on_pairs: bool) -> None:
        super().__init__()
        self.kinds = kinds
        self.on_pairs = on_pairs
        of_nodes = sum(_columns(kind) for kind in kinds.values() if not _is_of_pairs(kind))
        of_pairs = sum(_columns(kind) for kind in kinds.values() if _is_of_pairs(kind))
        if on_pairs:
            self.embed = MLP(2 * of_nodes + of_pairs, width)
        else:
            self.embed = MLP(of_nodes + of_pairs * (3 + 2 * width), width)

    def forward(self, beliefs: Mapping[str, Tensor], state: Tensor, batch: Batch) -> Tensor:
        """Embed each variable's probabilities, as its kind gives them, in the state's shape."""
        count, objects = batch.mask.shape
        of_nodes = [state.new_zeros(count, objects, 0)]
        of_pairs = [state.new_zeros(count, objects, objects, 0)]
        for name, kind in self.kinds.items():
            place = of_pairs if _is_of_pairs(kind) else of_nodes
            place.append(_as_columns(kind, beliefs[name], batch))
        nodes = torch.cat(of_nodes, dim=-1)
        pairs = torch.cat(of_pairs, dim=-1)

        if self.on_pairs:
            columns = [*torch.broadcast_tensors(nodes[:, :, None], nodes[:, None]), pairs]
        else:
            own = pairs.diagonal(dim1=1, dim2=2).mT
            columns = [nodes, own, *_heard(pairs, state), *_heard(pairs.transpose(1, 2), state)]
        embedded: Tensor = self.embed(torch.cat(columns, dim=-1))
        return embedded


def _is_of_pairs(kind: Answer) -> bool:
    """Tell whether a variable is about two objects, as a pointer from one to another is."""
    return kind.per in ("edge", "pair") or (kind.per == "node" and kind.points)


def _columns(kind: Answer) -> int:
    if kind.points:
        return 2 if kind.per in ("edge", "pair") else 1
    assert kind.width is not None
    return kind.width


def _as_columns(kind: Answer, belief: Tensor, batch: Batch) -> Tensor:
    """Lay a variable out as [batch, objects, columns] or [batch, i, j, columns], less padding."""
    real = real_entries(kind.axes, masks_of(batch))
    if belief.dim() == real.dim():  # a mask or a number has no axis of choices
        belief = belief[..., None]
    belief = belief * real[..., None]
    if kind.per == "edge":
        # The matrix counts the edges first, and has their reverses last.
        belief = adjacency(batch, belief)[..., 1 : 1 + belief.shape[-1]]

    if not kind.points:
        if kind.per == "problem":
            return belief[:, None] * batch.mask[..., None]
        return belief
    if kind.per in ("problem", "node"):
        return belief[..., None]
    # How often a pair of the row i points to k, and one of the column j.
    counts = torch.stack([belief.sum(2), belief.sum(1)], dim=-1)
    return counts / batch.mask.sum(1).view(-1, 1, 1, 1)


def _heard(pairs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """Give each object the largest entry of its row, and the states that its row weighs."""
    weights = pairs / pairs.abs().sum(2, keepdim=True).clamp(min=1)
    means = torch.einsum("bijc,bjw->bicw", weights, state)
    return pairs.clamp(min=0).amax(2), means.flatten(2)
