from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import (
    as_arrays,
    check_ends,
    cut_to_width,
    padded_to_lanes,
    zeros_like,
)
from reasoning_bench.nn.ops.relax import kernels


def fits(kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, how: str) -> bool:
    return how != "sum" and kept.dtype == sent.dtype == cost.dtype


def forward(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, how: str
) -> Tensor:
    _check_bounds(kept, sent, cost, edges, used)
    values, sign = map(padded_to_lanes, (kept, sent, cost)), 1.0 if how == "max" else -1.0
    return cut_to_width(_Relax.apply(*values, edges, used, sign), kept.shape[-1])


def _check_bounds(kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, mask: Tensor) -> None:
    batch, objects, width = kept.shape
    slots = mask.shape[1]
    shapes = (sent.shape, cost.shape, edges.shape, mask.shape)
    if shapes != (kept.shape, (batch, slots, width), (batch, slots, 2), (batch, slots)):
        raise ValueError(f"relax got shapes that do not fit {tuple(kept.shape)}: {shapes}")
    check_ends(edges, objects)


class _Relax(Function):
    @staticmethod
    def forward(
        ctx: Any, kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, sign: float
    ) -> Tensor:
        out = torch.empty_like(kept)
        kernels.relax_forward(sign, *as_arrays(kept, sent, cost, edges, used, out))
        ctx.save_for_backward(kept, sent, cost, edges, used, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        gradients = zeros_like(*saved[:3])
        kernels.relax_backward(*as_arrays(*saved, d_out, *gradients))
        return *gradients, None, None, None
