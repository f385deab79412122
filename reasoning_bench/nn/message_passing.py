"""One layer of message passing, in the fastest form that fits its input.

`sparse.py` defines the layer and serves graphs. On a set, whose graph is complete, three things
make it cheaper without changing the result:

- The first linear layer splits into `A h[u] + B h[v]`: a product a node instead of one a pair.
- Under sum, the last linear layer moves outside the sum.
- Under min or max, only the winning message of each channel has a gradient.
"""

import math
from typing import Any, get_args

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from reasoning_bench.contracts.batch import Batch
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.nn.backend import fused_for
from reasoning_bench.nn.blocks import MLP, Aggregation, linear

# Floats in one tile of pairs. A CPU tile stays in cache; a GPU wants as few launches as fit.
CPU_TILE = 2**18
ACCELERATOR_TILE = 2**26


class MessageLayer(nn.Module):
    """`h[u] = AGG over neighbours v of MLP(h[u], h[v], features of the edge from v to u)`.

    In a set, every other object is a neighbour. A node without neighbours gets zeros, and so does
    padding. The MLP has `depth` linear layers of size `width`.
    """

    def __init__(
        self,
        features: int,
        width: int,
        aggregation: Aggregation,
        depth: int = 2,
        edge_features: int = 0,
    ) -> None:
        super().__init__()
        if aggregation not in get_args(Aggregation):
            raise unknown("aggregation", aggregation, get_args(Aggregation))
        if depth < 1:
            raise InputError(f"a message needs at least one layer, not {depth}")
        self.aggregation = aggregation
        self.message = MLP(2 * features + edge_features, *[width] * depth)
        self._linears = self.message.linears

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        """[batch, objects, features] -> [batch, objects, width]"""
        if batch.mask.shape != h.shape[:2]:
            raise ValueError(f"states {tuple(h.shape)} do not fit a mask {tuple(batch.mask.shape)}")
        if batch.edges is not None:
            from reasoning_bench.nn.sparse import pass_messages

            return pass_messages(self.message, self.aggregation, h, batch)

        if fused := fused_for(h):
            weights = [tensor for layer in self._linears for tensor in (layer.weight, layer.bias)]
            if (out := fused.pass_messages(h, batch.mask, self.aggregation, weights)) is not None:
                return torch.as_tensor(out)

        first, last, depth = self._linears[0], self._linears[-1], len(self._linears)
        own_weight, other_weight = first.weight.chunk(2, dim=1)
        pooled = self._tiled(linear(h, own_weight, first.bias), linear(h, other_weight), batch.mask)
        if depth == 1:
            return pooled

        senders = ((batch.mask.sum(1, keepdim=True) - 1) * batch.mask)[..., None]
        if self.aggregation == "sum":
            return torch.addcmul(linear(pooled, last.weight), senders.to(h.dtype), last.bias)
        return torch.addcmul(pooled, (senders > 0).to(h.dtype), last.bias)

    def _tiled(self, own: Tensor, other: Tensor, mask: Tensor) -> Tensor:
        """`_dense` on a few problems, or a few receivers of one, at a time."""
        batch, objects, width = own.shape
        whole = own.device.type != "cpu" or torch.compiler.is_compiling()
        receivers = max(1, (ACCELERATOR_TILE if whole else CPU_TILE) // (objects * width))
        if receivers >= batch * objects:
            return self._dense(own, other, mask, 0)

        def tile(own: Tensor, other: Tensor, mask: Tensor, start: int) -> Tensor:
            if not torch.is_grad_enabled():
                return self._dense(own, other, mask, start)
            # Computing a tile again in the backward pass is what keeps it from being stored.
            options: dict[str, Any] = {"use_reentrant": False, "preserve_rng_state": False}
            return torch.as_tensor(checkpoint(self._dense, own, other, mask, start, **options))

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

    def _dense(self, own: Tensor, other: Tensor, mask: Tensor, start: int) -> Tensor:
        """Aggregate for the receivers from `start` on, leaving out what can follow aggregation."""
        places = torch.arange(mask.shape[1], device=mask.device)
        receivers = slice(start, start + own.shape[1])
        linked = mask[:, receivers, None] & mask[:, None, :] & (places[receivers, None] != places)
        # Minus infinity before a ReLU is zero after it, and stands in for a far slower masking.
        absent = torch.where(linked, 0.0, -math.inf).to(own.dtype)[..., None]
        x = own[:, :, None] + other[:, None]  # [batch, receivers, senders, width]
        depth = len(self._linears)
        if self.aggregation == "sum" and depth == 1:
            return x.mul_(linked[..., None].to(x.dtype)).sum(2)
        if depth > 2:
            x = x.relu_()
            for layer in self._linears[1:-2]:
                x = linear(x, layer.weight, layer.bias, rectify=True)
            x = linear(x, self._linears[-2].weight, self._linears[-2].bias)
        if self.aggregation == "sum":
            return x.add_(absent).relu_().sum(2)
        sign = 1 if self.aggregation == "max" else -1
        x = linear(x.relu_(), sign * self._linears[-1].weight) if depth > 1 else sign * x
        best: Tensor = _Maximum.apply(x, absent)  # type: ignore[no-untyped-call]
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
