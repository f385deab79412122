"""One layer of message passing, in the fastest form that fits its input.

`sparse.py` defines the layer and serves graphs. On a set, whose graph is complete, three things
make it cheaper without changing the result:

- The first linear layer splits into `A h[u] + B h[v]`: a product a node instead of one a pair.
- Under sum, the last linear layer moves outside the sum.
- Under min or max, only the winning message of each channel has a gradient.
"""

import math
from typing import get_args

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

        first, last, depth = self._linears[0], self._linears[-1], len(self._linears)
        own_weight, other_weight = first.weight.chunk(2, dim=1)
        own, other = linear(h, own_weight, first.bias), linear(h, other_weight)
        pooled = self._fused(own, other, batch.mask)
        if pooled is None:
            pooled = self._tiled(own, other, batch.mask)
        if depth == 1:
            return pooled

        senders = ((batch.mask.sum(1, keepdim=True) - 1) * batch.mask)[..., None]
        if self.aggregation == "sum":
            return torch.addcmul(linear(pooled, last.weight), senders.to(h.dtype), last.bias)
        return torch.addcmul(pooled, (senders > 0).to(h.dtype), last.bias)

    def _fused(self, own: Tensor, other: Tensor, mask: Tensor) -> Tensor | None:
        """What `_dense` computes, if there is a kernel for it."""
        if (fused := fused_for(own)) is None:
            return None
        pooled: Tensor | None = None
        match self.aggregation, self._linears[1:]:
            case "sum", [_]:
                pooled = fused.pair_sum(own, other, mask)
            case "sum", [middle, _]:
                pooled = fused.deep_pair_sum(own, other, mask, middle.weight, middle.bias)
            case "max", [last]:
                pooled = fused.pair_max(own, other, mask, last.weight)
            case "min", [last]:
                pooled = -fused.pair_max(own, other, mask, -last.weight)
        return pooled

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
            options = {"use_reentrant": False, "preserve_rng_state": False}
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
        x = own[:, :, None] + other[:, None]  # [batch, receivers, senders, width]
        if len(self._linears) > 1:
            x = x.relu_()
            for layer in self._linears[1:-1]:
                x = linear(x, layer.weight, layer.bias, rectify=True)
            if self.aggregation != "sum":
                x = linear(x, self._linears[-1].weight)
        if self.aggregation == "sum":
            return torch.where(linked[..., None], x, 0).sum(2)
        if self.aggregation == "max":
            best = torch.where(linked[..., None], x, -math.inf).amax(2)
        else:
            best = torch.where(linked[..., None], x, math.inf).amin(2)
        return torch.where(linked.any(2, keepdim=True), best, 0)
