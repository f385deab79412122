"""Message passing on a set, whose graph is complete. It must equal the definition in `pyg.py`.

Four things make it cheaper without changing the result:

- The first linear layer splits into `A h[u] + B h[v]`: a product per node instead of per pair.
- Under sum, the last linear layer moves outside the sum.
- Under min or max, only the winning message of each channel has a gradient.
- A message of one layer needs no pairs at all, as `A h[u]` moves outside the aggregation.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.edge_mlp.plain import first_layer_terms
from reasoning_bench.nn.ops.layers import Layer, as_layers
from reasoning_bench.nn.ops.linear.plain import linear
from reasoning_bench.nn.ops.messages.all_but_one import all_but_one
from reasoning_bench.nn.ops.tiles import ACCELERATOR_TILE, CPU_TILE, without_storing


@operation
def messages_in_set(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> Tensor:
    """Compute `out[u] = AGG over the real v other than u of MLP(h[u], h[v])`.

    Args:
        h: The states, [batch, objects, features].
        mask: Which objects are real, [batch, objects].
        aggregation: `min`, `max` or `sum`.
        weights: The weight and then the bias of each of the MLP's linear layers.

    Returns:
        [batch, objects, width], with zeros for padding and for an object that is alone.
    """
    return around_pairs(_aggregate_in_tiles, h, mask, aggregation, weights)


def around_pairs(
    aggregate_pairs: Callable[[str, list[Layer], Tensor, Tensor, Tensor], Tensor],
    h: Tensor,
    mask: Tensor,
    aggregation: str,
    weights: list[Tensor],
) -> Tensor:
    """Compute all that is needed once for each object, and leave the pairs to a function."""
    layers = as_layers(weights)
    first = layers[0]
    last = layers[-1]

    own, other, _ = first_layer_terms(h, None, first)  # each [batch, objects, width]
    sizes = mask.sum(1, keepdim=True)
    senders = torch.where(mask, sizes - 1, 0)[..., None]  # [batch, objects, 1]
    if len(layers) == 1:
        own_count = senders if aggregation == "sum" else 1
        return torch.where(senders > 0, own_count * own + all_but_one(other, mask, aggregation), 0)

    aggregated = aggregate_pairs(aggregation, layers, own, other, mask)
    if aggregation == "sum":
        aggregated = linear(aggregated, last.weight, None, rectify=False)
        bias_count = senders  # every message has the bias in it
    else:
        bias_count = senders.clamp(max=1)  # only the winner has
    return torch.addcmul(aggregated, bias_count.to(h.dtype), last.bias)


def _aggregate_in_tiles(
    aggregation: str, layers: list[Layer], own: Tensor, other: Tensor, mask: Tensor
) -> Tensor:
    """Call `_aggregate` on a few problems at a time, or on a few receivers of one problem."""
    aggregate = partial(_aggregate, aggregation, layers)
    problems, objects, width = own.shape
    floats_per_tile = CPU_TILE
    if not own.is_cpu or torch.compiler.is_compiling():
        floats_per_tile = ACCELERATOR_TILE
    receivers_per_tile = max(1, floats_per_tile // (objects * width))
    if receivers_per_tile >= problems * objects:
        return aggregate(own, other, mask, 0)

    problems_per_tile = max(1, receivers_per_tile // objects)
    own_groups = own.split(problems_per_tile)
    other_groups = other.split(problems_per_tile)
    mask_groups = mask.split(problems_per_tile)
    groups = zip(own_groups, other_groups, mask_groups, strict=True)
    results = []
    for own_group, other_group, mask_group in groups:
        tiles = []
        for index, own_tile in enumerate(own_group.split(receivers_per_tile, dim=1)):
            first_receiver = index * receivers_per_tile
            tile = without_storing(aggregate, own_tile, other_group, mask_group, first_receiver)
            tiles.append(tile)
        results.append(torch.cat(tiles, dim=1))
    return torch.cat(results)


def _aggregate(
    aggregation: str,
    layers: list[Layer],
    own: Tensor,
    other: Tensor,
    mask: Tensor,
    first_receiver: int,
) -> Tensor:
    """Aggregate the messages to some receivers, leaving out what can follow the aggregation.

    `own` is [batch, receivers, width], for the objects from `first_receiver` on, and so is the
    result. `other` is [batch, senders, width], for all objects.
    """
    linked = _links(mask, slice(first_receiver, first_receiver + own.shape[1]))
    # Minus infinity is zero after a ReLU and never a maximum. Adding it is faster than masking.
    absent = torch.where(linked, 0.0, -math.inf).to(own.dtype)[..., None]

    hidden = own[:, :, None] + other[:, None]  # [batch, receivers, senders, width]
    middle_layers = layers[1:-1]
    if middle_layers:
        hidden = hidden.relu_()
        for layer in middle_layers[:-1]:
            hidden = linear(hidden, layer.weight, layer.bias, rectify=True)
        layer = middle_layers[-1]
        hidden = linear(hidden, layer.weight, layer.bias, rectify=False)  # its ReLU comes below

    if aggregation == "sum":
        return hidden.add_(absent).relu_().sum(2)

    sign = 1 if aggregation == "max" else -1  # min(x) = -max(-x)
    messages = linear(hidden.relu_(), sign * layers[-1].weight, None, rectify=False)
    del hidden  # a tile is large, and the maximum makes another
    best: Tensor = _Maximum.apply(messages, absent)
    has_sender = linked.any(2, keepdim=True)
    return torch.where(has_sender, sign * best, 0)


def _links(mask: Tensor, receivers: slice) -> Tensor:
    """Mark the pairs [batch, receivers, senders] of two real objects that are not the same."""
    objects = torch.arange(mask.shape[1], device=mask.device)
    both_real = mask[:, receivers, None] & mask[:, None, :]
    different = objects[receivers, None] != objects
    return both_real & different


class _Maximum(torch.autograd.Function):
    """`(x + absent).amax(2)`, with a backward pass that stays in floats and so runs much faster."""

    @staticmethod
    def forward(ctx: Context, x: Tensor, absent: Tensor) -> Tensor:
        x = x + absent
        best = x.amax(2, keepdim=True)
        ctx.save_for_backward(x, best)
        return best.squeeze(2).clone()

    @staticmethod
    def backward(ctx: Context, d_best: Tensor) -> Gradients:
        x, best = ctx.saved_tensors
        won = torch.eq(x, best, out=torch.empty_like(x))  # 1.0 or 0.0
        share = d_best[:, :, None] / won.sum(2, keepdim=True)
        return won.mul_(share), None
