"""Runs `triple_round` as Triton kernels: two in the forward pass, and three in the backward."""

from itertools import islice

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.gpu_tiles import OPTIONS
from reasoning_bench.nn.ops.triple_round import gpu_backward, gpu_forward
from reasoning_bench.nn.ops.triple_round.gpu_backward import Parts
from reasoning_bench.nn.ops.triple_round.gpu_forward import Lines, Pairs, Strides
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights

CHANNELS = 16  # of products, and of counts


def fits(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> bool:
    """Tell whether the kernels can take these operands."""
    width, channels = weights.from_products.shape
    counts = len(weights.project) - 2 * width - 2 * channels
    if width not in OPTIONS or channels != CHANNELS or counts != CHANNELS:
        return False
    if gains is not None and gains.shape != (2 * width,):
        return False
    if any(weight.stride(-1) != 1 for weight in weights):
        return False
    shapes_match = z.shape == start.shape == (*mask.shape, mask.shape[1], width)
    return shapes_match and weights.project.is_contiguous() and weights.out.is_contiguous()


def forward(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> Tensor:
    """Compute what the plain `triple_round` does."""
    if gains is not None:
        gains = gains.contiguous()
    inputs = (z.contiguous(), start.contiguous(), mask.contiguous())
    new_z: Tensor = _Round.apply(*inputs, gains, *weights)
    return new_z


class _Round(Function):
    @staticmethod
    def forward(
        ctx: Context, z: Tensor, start: Tensor, mask: Tensor, gains: Tensor, *listed: Tensor
    ) -> Tensor:
        weights = RoundWeights(*listed)
        pairs, lines = _room_for_values(z)
        new_z = torch.empty_like(z)

        rows = (mask.numel(),)
        options = _options(z, weights)
        gpu_forward.send[rows](z, mask, weights, pairs, lines, **options)
        gpu_forward.receive[rows](z, start, mask, weights, gains, pairs, lines, new_z, **options)
        ctx.save_for_backward(z, mask, gains, *weights, *pairs, *lines)
        return new_z

    @staticmethod
    @once_differentiable
    def backward(ctx: Context, d_new_z: Tensor) -> Gradients:
        saved = iter(ctx.saved_tensors)
        z, mask, gains = islice(saved, 3)
        weights = RoundWeights(*islice(saved, len(RoundWeights._fields)))
        pairs = Pairs(*islice(saved, len(Pairs._fields)))
        lines = Lines(*saved)
        gradients = _room_for_gradients(z, projected=len(weights.project))

        # Each row of each problem has a part of its own of these weights' gradients.
        later_weights = [getattr(weights, name) for name in Parts._fields]
        if gains is not None:
            later_weights.append(gains)
        lengths = [weight.numel() for weight in later_weights]
        parts = z.new_empty(mask.numel(), sum(lengths))
        first_parts = list(parts[0].split(lengths))
        d_gains = None if gains is None else first_parts.pop()
        d_weights = Parts(*first_parts)

        rows = (mask.numel(),)
        options = _options(z, weights)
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


def _options(z: Tensor, weights: RoundWeights[Tensor]) -> dict[str, object]:
    """Give the last arguments of every kernel, and how to launch it."""
    _, objects, _, width = z.shape
    strides = Strides(
        from_products=weights.from_products.stride(0),
        from_row=weights.from_row.stride(0),
        from_column=weights.from_column.stride(0),
    )
    sizes = {"objects": objects, "width": width, "channels": CHANNELS, "counts": CHANNELS}
    return {"strides": strides, **sizes, **OPTIONS[width]}


def _room_for_values(z: Tensor) -> tuple[Pairs, Lines]:
    *of_pairs, width = z.shape
    of_rows = z.shape[:2]
    pairs = Pairs(
        own=z.new_empty(*of_pairs, width),
        mirrored=z.new_empty(*of_pairs, width),
        a=z.new_empty(*of_pairs, CHANNELS),
        b=z.new_empty(*of_pairs, CHANNELS),
        tests=z.new_empty(*of_pairs, CHANNELS),
        products=z.new_empty(*of_pairs, CHANNELS),
        ties=z.new_empty(*of_pairs, CHANNELS),
        hidden=z.new_empty(*of_pairs, width),
    )
    lines = Lines(
        row_maximum=z.new_empty(*of_rows, width),
        column_maximum=z.new_empty(*of_rows, width),
        comparisons=z.new_empty(*of_rows, CHANNELS),
        from_row=z.new_empty(*of_rows, width),
        from_column=z.new_empty(*of_rows, width),
    )
    return pairs, lines


def _room_for_gradients(z: Tensor, projected: int) -> gpu_backward.Gradients:
    *of_pairs, width = z.shape
    of_rows = z.shape[:2]
    return gpu_backward.Gradients(
        d_z=z.new_empty(*of_pairs, width),
        d_projected=z.new_empty(*of_pairs, projected),
        d_start=z.new_empty(*of_pairs, width),
        d_skip=z.new_empty(*of_pairs, width),
        product_share=z.new_empty(*of_pairs, CHANNELS),
        row_share=z.new_empty(*of_rows, width),
        column_share=z.new_empty(*of_rows, width),
        d_diagonal=z.new_empty(*of_rows, width),
        d_totals=z.new_empty(*of_rows, CHANNELS),
    )
