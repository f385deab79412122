from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, zeros_like
from reasoning_bench.nn.ops.linear import kernels
from reasoning_bench.nn.ops.simd import LANES


def fits(x: Tensor, weight: Tensor, *_: object) -> bool:
    """Whether the kernels can take these operands, and would be faster than torch."""
    outputs, inputs = weight.shape
    whole = outputs % LANES == 0 and (inputs % LANES == 0 or not x.requires_grad)
    narrow = 0 < inputs <= 256 and outputs <= 256 and x.numel() >= 512 * inputs
    alike = x.shape[-1] == inputs and weight.dtype == x.dtype
    return whole and narrow and alike and torch.get_num_threads() == 1


def forward(x: Tensor, weight: Tensor, bias: Tensor | None, rectify: bool) -> Any:
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    return _Linear.apply(x.contiguous(), weight, bias, rectify)


class _Linear(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, rectify: bool) -> Tensor:
        out = x.new_empty(*x.shape[:-1], len(weight))
        rows, out_rows = _rows(x, out)
        weights, shift = as_arrays(weight, bias)
        kernels.linear_forward(rows, weights, shift, rectify, out_rows)
        ctx.save_for_backward(x, weight, bias, out if rectify else None)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        x, weight, bias, out = ctx.saved_tensors
        d_x = torch.empty_like(x if ctx.needs_input_grad[0] else x[:0])
        totals, batched = (
            zeros_like(weight, bias),
            _rows(x, d_out if out is None else out, d_out, d_x),
        )
        kernels.linear_backward(batched, as_arrays(weight)[0], out is not None, as_arrays(*totals))
        return d_x if ctx.needs_input_grad[0] else None, *totals, None


def _rows(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(array.reshape(-1, array.shape[-1]) for array in as_arrays(*tensors))
