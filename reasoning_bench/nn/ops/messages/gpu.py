"""Message passing on a set, with its pairs in Triton kernels."""

import math

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.gpu_tiles import OPTIONS, TILE
from reasoning_bench.nn.ops.layers import Layer
from reasoning_bench.nn.ops.messages import gpu_kernels
from reasoning_bench.nn.ops.messages.plain import around_pairs


def fits(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> bool:
    """Say whether the kernels can take these operands."""
    depth = len(weights) // 2
    return depth in (2, 3) and len(weights[0]) in OPTIONS


def forward(h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]) -> Tensor:
    """Compute `plain.messages_in_set` with the kernels."""
    return around_pairs(_aggregate, h, mask, aggregation, weights)


def _aggregate(
    aggregation: str, layers: list[Layer], own: Tensor, other: Tensor, mask: Tensor
) -> Tensor:
    middle = layers[1] if len(layers) == 3 else (None, None)
    out: Tensor
    if aggregation == "sum":
        out = _Pairs.apply(own, other, mask, *middle, None)
    elif aggregation == "max":
        out = _Pairs.apply(own, other, mask, *middle, layers[-1].weight)
    else:
        out = -_Pairs.apply(own, other, mask, *middle, -layers[-1].weight)
    return out


class _Pairs(Function):
    @staticmethod
    def forward(ctx: Context, own: Tensor, other: Tensor, mask: Tensor, *weights: Tensor) -> Tensor:
        """`weights` are the middle layer's weight and bias and the last weight, or Nones."""
        problems, objects, width = own.shape
        inputs = [x if x is None else x.contiguous() for x in (own, other, mask, *weights)]
        out = own.new_empty(own.shape)
        winners = own.new_empty(own.shape)
        ties = own.new_empty(own.shape)
        programs = (problems, math.ceil(objects / TILE.value))
        kernel = gpu_kernels.pairs_forward[programs]
        kernel(*inputs, out, winners, ties, objects, width, **OPTIONS[width])
        ctx.save_for_backward(*inputs, out, winners, ties)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Context, d_out: Tensor) -> Gradients:
        own, other, mask, middle, middle_bias, last, out, winners, ties = ctx.saved_tensors
        weights = (middle, middle_bias, last)
        problems, objects, width = own.shape
        programs = (problems, math.ceil(objects / TILE.value))
        d_other = torch.empty_like(own)
        d_own = own.new_empty(*programs, objects, width)
        d_weights = [x if x is None else x.new_empty(*programs, *x.shape) for x in weights]

        inputs = (own, other, mask, *weights, out, winners, ties, d_out.contiguous())
        kernel = gpu_kernels.pairs_backward[programs]
        kernel(*inputs, d_other, d_own, *d_weights, objects, width, **OPTIONS[width])
        d_weights = [x if x is None else x.sum((0, 1)) for x in d_weights]
        return d_own.sum(1), d_other, None, *d_weights
