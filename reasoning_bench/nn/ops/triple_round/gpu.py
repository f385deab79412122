"""Runs `triple_round` as Triton kernels: two in the forward pass, and three in the backward."""

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.gpu_tiles import OPTIONS
from reasoning_bench.nn.ops.triple_round import gpu_backward, gpu_forward
from reasoning_bench.nn.ops.triple_round.gpu_forward import Lines, Pairs
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights

CHANNELS = 16  # of products, and of counts


def fits(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> bool:
    """Tell whether the kernels can take these operands."""
    sizes = _sizes(z, weights)
    shapes_match = z.shape == start.shape == (*mask.shape, mask.shape[1], sizes["width"])
    has_kernel = sizes["width"] in OPTIONS and sizes["channels"] == sizes["counts"] == CHANNELS
    # These three are read in place, as parts of one matrix.
    parts = (weights.from_products, weights.from_row, weights.from_column)
    is_one_matrix = all(part.stride() == (sizes["stride"], 1) for part in parts)
    others = (weights.project, weights.out)
    return shapes_match and has_kernel and is_one_matrix and all(x.is_contiguous() for x in others)


def forward(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> Tensor:
    """Compute what the plain `triple_round` does."""
    inputs = (z.contiguous(), start.contiguous(), mask.contiguous())
    new_z: Tensor = _Round.apply(*inputs, gains, *weights)
    return new_z


class _Round(Function):
    @staticmethod
    def forward(
        ctx: Context, z: Tensor, start: Tensor, mask: Tensor, gains: Tensor, *listed: Tensor
    ) -> Tensor:
        weights = RoundWeights(*listed)
        sizes = _sizes(z, weights)
        width = sizes["width"]
        pairs = Pairs(*_empty(z, 3, [width, width, *[CHANNELS] * 5, width]))
        lines = Lines(*_empty(z, 2, [width, width, CHANNELS, width, width]))
        new_z = torch.empty_like(z)

        rows = (mask.numel(),)
        options = sizes | OPTIONS[width]
        gpu_forward.send[rows](z, mask, weights, pairs, lines, **options)
        gpu_forward.receive[rows](z, start, mask, weights, gains, pairs, lines, new_z, **options)
        ctx.save_for_backward(z, mask, gains, *weights, *pairs, *lines)
        return new_z

    @staticmethod
    @once_differentiable
    def backward(ctx: Context, d_new_z: Tensor) -> Gradients:
        z, mask, gains, *saved = ctx.saved_tensors
        weights = RoundWeights(*(saved.pop(0) for _ in RoundWeights._fields))
        pairs = Pairs(*(saved.pop(0) for _ in Pairs._fields))
        lines = Lines(*saved)
        sizes = _sizes(z, weights)
        width = sizes["width"]
        for_pairs = _empty(z, 3, [width, len(weights.project), width, width, CHANNELS])
        for_rows = _empty(z, 2, [width, width, width, CHANNELS])
        gradients = gpu_backward.Gradients(*for_pairs, *for_rows)

        # Each row of each problem has a part of its own of these weights' gradients.
        later_weights = [*weights[2:]] if gains is None else [*weights[2:], gains]
        lengths = [weight.numel() for weight in later_weights]
        parts = z.new_empty(mask.numel(), sum(lengths))
        first_parts = list(parts[0].split(lengths))
        d_gains = None if gains is None else first_parts.pop()
        d_weights = gpu_backward.Parts(*first_parts)

        rows = (mask.numel(),)
        options = sizes | OPTIONS[width]
        d_new_z = d_new_z.contiguous()
        gpu_backward.receive_backward[rows](
            z, mask, weights, pairs, d_new_z, gradients, d_weights, d_gains, sum(lengths), **options
        )
        gpu_backward.lines_backward[rows](
            z, mask, weights, lines, gradients, d_weights, sum(lengths), **options
        )
        gpu_backward.send_backward[rows](z, mask, gains, pairs, lines, gradients, **options)

        totals = parts.sum(0).split(lengths)
        d_later = [total.view_as(x) for total, x in zip(totals, later_weights, strict=True)]
        d_gains = None if gains is None else d_later.pop()

        # Back through the first linear map.
        d_projected = gradients.d_projected.flatten(0, 2)
        d_project = d_projected.T @ z.flatten(0, 2)
        d_project_bias = d_projected.sum(0)
        gradients.d_z.flatten(0, 2).addmm_(d_projected, weights.project)
        return gradients.d_z, gradients.d_start, None, d_gains, d_project, d_project_bias, *d_later


def _sizes(z: Tensor, weights: RoundWeights[Tensor]) -> dict[str, int]:
    """Give the last arguments of every kernel."""
    width, channels = weights.from_products.shape
    return {
        "objects": z.shape[1],
        "stride": weights.from_row.stride(0),
        "width": width,
        "channels": channels,
        "counts": len(weights.project) - 2 * width - 2 * channels,
    }


def _empty(z: Tensor, axes: int, widths: list[int]) -> list[Tensor]:
    """Make a tensor of each width, with the first axes of `z`."""
    return [z.new_empty(*z.shape[:axes], width) for width in widths]
