"""Message passing on a set, whose graph is complete. It must equal the definition in `pyg.py`.

Three things make it cheaper without changing the result:

- The first linear layer splits into `A h[u] + B h[v]`: a product per node instead of per pair.
- Under sum, the last linear layer moves outside the sum.
- Under min or max, only the winning message of each channel has a gradient.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.linear.plain import linear
from reasoning_bench.nn.ops.tiles import ACCELERATOR_TILE, CPU_TILE


@operation
def messages_in_set(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> Tensor:
    """`weights` holds the weight and then the bias of each of a message's linear layers."""
    own_weight, other_weight = weights[0].chunk(2, dim=1)
    own, other = linear(h, own_weight, weights[1], False), linear(h, other_weight, None, False)
    pooled = _tiled(partial(_dense, aggregation, weights), own, other, mask)
    if len(weights) == 2:
        return pooled
    senders = ((mask.sum(1, keepdim=True) - 1) * mask)[..., None]
    if aggregation == "sum":
        pooled = linear(pooled, weights[-2], None, False)
        return torch.addcmul(pooled, senders.to(h.dtype), weights[-1])
    return torch.addcmul(pooled, (senders > 0).to(h.dtype), weights[-1])


def _tiled(dense: Callable[..., Tensor], own: Tensor, other: Tensor, mask: Tensor) -> Tensor:
    """`dense` on a few problems, or a few receivers of one, at a time."""
    batch, objects, width = own.shape
    whole = own.device.type != "cpu" or torch.compiler.is_compiling()
    receivers = max(1, (ACCELERATOR_TILE if whole else CPU_TILE) // (objects * width))
    if receivers >= batch * objects:
        return dense(own, other, mask, 0)

    def tile(own: Tensor, other: Tensor, mask: Tensor, start: int) -> Tensor:
        if not torch.is_grad_enabled():
            return dense(own, other, mask, start)
        # Computing a tile again in the backward pass is what keeps it from being stored.
        options: dict[str, Any] = {"use_reentrant": False, "preserve_rng_state": False}
        return torch.as_tensor(checkpoint(dense, own, other, mask, start, **options))

    problems = max(1, receivers // objects)
    groups = zip(own.split(problems), other.split(problems), mask.split(problems), strict=True)
    return torch.cat(
        [
            torch.cat(
                [
                    tile(part, others, real, index * receivers)
                    for index, part in enumerate(owns.split(receivers, dim=1))
                ],
                dim=1,
            )
            for owns, others, real in groups
        ]
    )


def _dense(
    aggregation: str, weights: list[Tensor], own: Tensor, other: Tensor, mask: Tensor, start: int
) -> Tensor:
    """Aggregate for the receivers from `start` on, leaving out what can follow aggregation."""
    places = torch.arange(mask.shape[1], device=mask.device)
    receivers = slice(start, start + own.shape[1])
    linked = mask[:, receivers, None] & mask[:, None, :] & (places[receivers, None] != places)
    # Minus infinity before a ReLU is zero after it, and stands in for a far slower masking.
    absent = torch.where(linked, 0.0, -math.inf).to(own.dtype)[..., None]
    x = own[:, :, None] + other[:, None]  # [batch, receivers, senders, width]
    depth = len(weights) // 2
    if aggregation == "sum" and depth == 1:
        return x.mul_(linked[..., None].to(x.dtype)).sum(2)
    if depth > 2:
        x = x.relu_()
        for layer in range(1, depth - 1):
            x = linear(x, weights[2 * layer], weights[2 * layer + 1], layer < depth - 2)
    if aggregation == "sum":
        return x.add_(absent).relu_().sum(2)
    sign = 1 if aggregation == "max" else -1
    x = linear(x.relu_(), sign * weights[-2], None, False) if depth > 1 else sign * x
    best: Tensor = _Maximum.apply(x, absent)
    return torch.where(linked.any(2, keepdim=True), sign * best, 0)


class _Maximum(torch.autograd.Function):
    """`(x + absent).amax(2)`, with a backward pass that stays in floats and so runs much faster."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, absent: Tensor) -> Tensor:
        x = x + absent
        best = x.amax(2, keepdim=True)
        ctx.save_for_backward(x, best)
        return best.squeeze(2).clone()

    @staticmethod
    def backward(ctx: Any, d_best: Tensor) -> tuple[Tensor, None]:
        x, best = ctx.saved_tensors
        won = torch.eq(x, best, out=torch.empty_like(x))
        return won.mul_(d_best[:, :, None] / won.sum(2, keepdim=True)), None
