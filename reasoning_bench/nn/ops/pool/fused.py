from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, cut_to_width, padded_to_lanes
from reasoning_bench.nn.ops.pool import kernels


def fits(x: Tensor, mask: Tensor, how: str) -> bool:
    return x.dim() == 3 and mask.shape == x.shape[:2]


def forward(x: Tensor, mask: Tensor, how: str) -> Tensor:
    sign = {"min": -1.0, "max": 1.0, "sum": 0.0}[how]
    return cut_to_width(_Pool.apply(padded_to_lanes(x), mask, sign), x.shape[-1])


class _Pool(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, sign: float) -> Tensor:
        out, ctx.sign = x.new_empty(x.shape[0], x.shape[2]), sign
        kernels.pool_forward(sign, *as_arrays(x, mask, out))
        ctx.save_for_backward(x, mask, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        d_x = torch.empty_like(saved[0])
        kernels.pool_backward(ctx.sign, *as_arrays(*saved, d_out, d_x))
        return d_x, None, None
