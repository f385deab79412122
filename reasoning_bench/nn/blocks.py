"""Layers and functions for padded batches. None of them reads a value back from the device."""

import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import Literal, TypeGuard, TypeVar, get_args

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.batch import Batch, edge_list
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.nn.ops.edge_messages.plain import messages_on_edges
from reasoning_bench.nn.ops.linear.plain import linear
from reasoning_bench.nn.ops.messages.plain import messages_in_set
from reasoning_bench.nn.ops.pool.plain import reduce_objects
from reasoning_bench.nn.ops.relax.plain import relax_edges

Aggregation = Literal["min", "max", "sum"]
Pooling = Literal["min", "max", "sum", "mean"]
M = TypeVar("M", bound=nn.Module)


class MLP(nn.Module):
    """Linear layers between the given widths, with a ReLU after each but the last.

    With `rectify`, the last has one too. Two widths make a single linear layer.
    """

    def __init__(self, *widths: int, rectify: bool = False) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(widths))
        self.rectify = rectify

    @property
    def linears(self) -> list[nn.Module]:
        return list(self.layers)

    def forward(self, x: Tensor) -> Tensor:
        last = len(self.layers) - 1
        for index, layer in enumerate(self.layers):
            rectify = self.rectify or index < last
            if _is_plain(layer, nn.Linear):
                x = linear(x, layer.weight, layer.bias, rectify)
            else:
                x = layer(x).relu() if rectify else layer(x)
        return x


def _is_plain(module: nn.Module, kind: type[M]) -> TypeGuard[M]:
    """Whether using its weights is the same as calling it: it is not replaced, and has no hooks."""
    hooks = (
        module._forward_hooks,
        module._forward_pre_hooks,
        module._backward_hooks,
        module._backward_pre_hooks,
    )
    return type(module) is kind and not any(hooks) and "forward" not in vars(module)


class MessageLayer(nn.Module):
    """`h[u] = AGG over neighbours v of MLP(h[u], h[v], features of the edge from v to u)`.

    In a set, every other object is a neighbour. A node without neighbours gets zeros, and so does
    padding. The MLP has `depth` linear layers of size `width`, and with `rectify` ends in a ReLU.
    """

    def __init__(
        self,
        features: int,
        width: int,
        aggregation: Aggregation,
        depth: int = 2,
        edge_features: int = 0,
        rectify: bool = False,
    ) -> None:
        super().__init__()
        if aggregation not in get_args(Aggregation):
            raise unknown("aggregation", aggregation, get_args(Aggregation))
        if depth < 1:
            raise InputError(f"a message needs at least one layer, not {depth}")
        self.aggregation = aggregation
        self.message = MLP(2 * features + edge_features, *[width] * depth, rectify=rectify)

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        """[batch, objects, features] -> [batch, objects, width]"""
        if batch.mask.shape != h.shape[:2]:
            raise ValueError(f"states {tuple(h.shape)} do not fit a mask {tuple(batch.mask.shape)}")
        if (weights := self._plain_weights()) and batch.edges is None:
            return messages_in_set(h, batch.mask, self.aggregation, weights)
        if weights:
            (edges, used), features = edge_list(batch), batch.edge_features
            features = h.new_zeros(*used.shape, 0) if features is None else features
            return messages_on_edges(h, features, edges, used, self.aggregation, weights)
        from reasoning_bench.nn.ops.messages.pyg import pass_messages

        return pass_messages(self.message, self.aggregation, h, batch)

    def _plain_weights(self) -> list[Tensor] | None:
        """None if the message is no longer the MLP that the fast forms compute."""
        if not _is_plain(message := self.message, MLP) or message.rectify:
            return None
        plain = [x for x in message.layers if _is_plain(x, nn.Linear) and x.bias is not None]
        if len(plain) < len(message.layers) or len({x.out_features for x in plain}) > 1:
            return None
        return [x for layer in plain for x in (layer.weight, layer.bias)]


def pool(x: Tensor, mask: Tensor, how: Pooling) -> Tensor:
    """Reduce [batch, objects, width] to [batch, width] over the objects where `mask` is true."""
    if how not in get_args(Pooling):
        raise unknown("pooling", how, get_args(Pooling))
    total = reduce_objects(x, mask, "sum" if how == "mean" else how)
    return total / mask.sum(-1, keepdim=True).clamp(min=1) if how == "mean" else total


def gather(x: Tensor, index: Tensor) -> Tensor:
    """For each problem, the rows `index` [batch, slots] of `x` [batch, objects, width]."""
    batch, objects, width = x.shape
    first_rows = torch.arange(batch, device=x.device)[:, None] * objects
    rows = x.flatten(0, 1).index_select(0, (index + first_rows).flatten())
    return rows.view(batch, index.shape[1], width)


def adjacency(batch: Batch, features: Tensor | None = None) -> Tensor:
    """[batch, u, v, 2 * (1 + features)]: the count and features of the edges u to v, then back.

    `features` [batch, slots, features] are by default the batch's own. A set has no columns.
    """
    count, objects = batch.mask.shape
    if batch.edges is None or batch.edge_mask is None or batch.edge_features is None:
        return batch.nodes.new_zeros(count, objects, objects, 0)
    features, present = (
        batch.edge_features if features is None else features,
        batch.edge_mask[..., None],
    )
    entries = torch.where(present, torch.cat([present.to(features.dtype), features], dim=-1), 0)
    places = (batch.edges[..., :1] * objects + batch.edges[..., 1:]).expand_as(entries)
    matrix = entries.new_zeros(count, objects**2, entries.shape[-1]).scatter_add(1, places, entries)
    matrix = matrix.unflatten(1, (objects, objects))
    return torch.cat([matrix, matrix.transpose(1, 2)], dim=-1)


def repeat(
    one_round: Callable[[Tensor], Tensor], state: Tensor, mask: Tensor, rounds: Callable[[int], int]
) -> Tensor:
    """Apply a round `rounds(n)` times to a problem of n objects. More objects never get fewer.

    `state` is [batch, ...]. Each problem stops by its own size, whatever its padding.
    """
    sizes, objects = mask.sum(1).view(-1, *[1] * (state.dim() - 1)), mask.shape[1]
    smallest = int(sizes.min()) if mask.is_cpu else 1  # elsewhere, asking would stall the device
    for done in range(rounds(objects)):
        finished = bisect_right(range(1, objects), done, key=rounds)  # sizes up to this stop
        after = one_round(state)
        state = after if smallest > finished else torch.where(sizes > finished, after, state)
    return state


def sort_objects(nodes: Tensor, mask: Tensor, by: int = 0) -> Tensor:
    """The order [batch, objects] that sorts by one column, with padding last.

    The other columns break ties, so the sorted objects do not depend on how they arrived.
    """
    others = [column for column in range(nodes.shape[-1]) if column != by]
    keys = [nodes[..., column] for column in reversed(others)]
    keys.append(nodes[..., by].masked_fill(~mask, math.inf))
    order = keys[0].argsort(dim=1, stable=True)
    for key in keys[1:]:
        order = order.gather(1, key.gather(1, order).argsort(dim=1, stable=True))
    return order


def relax(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: Aggregation
) -> Tensor:
    """One round of relaxation: aggregate `kept[u]` with `sent[v] + cost[v, u]` over edges (v, u).

    `kept` and `sent` are [batch, objects, width], and `cost` is [batch, slots, width].
    """
    if how not in get_args(Aggregation):
        raise unknown("aggregation", how, get_args(Aggregation))
    return relax_edges(kept, sent, cost, edges, edge_mask, how)
