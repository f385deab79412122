from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, launch, zeros_like
from reasoning_bench.nn.ops.messages import kernels
from reasoning_bench.nn.ops.simd import LANES


def fits(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> bool:
    """Torch has the better words for operands that do not match, so those are left to it."""
    matching = weights[0].shape[1] == 2 * h.shape[2] and all(x.dtype == h.dtype for x in weights)
    return matching and len(weights) // 2 in (2, 3)


def forward(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> Any:
    middle = weights[2:-2] or [h.new_zeros(0, 0), h.new_zeros(0)]
    layers = *weights[:2], *middle, *weights[-2:]
    if aggregation == "sum":
        return _SumLayer.apply(h, mask, torch.is_grad_enabled() and len(weights) == 6, *layers)
    return _MaxLayer.apply(h, mask, *layers, h.new_full((1,), 1 if aggregation == "max" else -1))


def _layer_forward(ctx: Any, kernel: Any, inputs: tuple[Tensor, ...], *notes: Tensor) -> Tensor:
    """The kernel gets an array the size of its output, and `notes`, for its backward pass."""
    h, mask, *weights = inputs
    width = len(weights[0])
    out, kept = h.new_zeros(*mask.shape, width), h.new_empty(*mask.shape, width + -width % LANES)
    launch(kernel, as_arrays(h, mask, out, kept, *notes), as_arrays(*weights))
    ctx.save_for_backward(*inputs)
    ctx.notes = kept, *notes
    return out


def _layer_backward(ctx: Any, kernel: Any, d_out: Tensor) -> tuple[Tensor | None, list[Tensor]]:
    h, mask, *weights = ctx.saved_tensors
    d_h, *totals = zeros_like(h if ctx.needs_input_grad[0] else h[:, :0], *weights)
    launch(
        kernel, as_arrays(h, mask, d_out, d_h, *ctx.notes), as_arrays(*weights), as_arrays(*totals)
    )
    return d_h if ctx.needs_input_grad[0] else None, totals


class _SumLayer(Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, mask: Tensor, keep_bits: bool, *weights: Tensor) -> Tensor:
        vectors = -(-len(weights[0]) // LANES)
        active = h.new_empty(*mask.shape, vectors * keep_bits, mask.shape[1], dtype=torch.uint16)
        return _layer_forward(ctx, kernels.sum_forward, (h, mask, *weights), active)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        d_h, totals = _layer_backward(ctx, kernels.sum_backward, d_out)
        return d_h, None, None, *totals


class _MaxLayer(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        return _layer_forward(ctx, kernels.max_forward, inputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        d_h, totals = _layer_backward(ctx, kernels.max_backward, d_out)
        return d_h, None, *totals
