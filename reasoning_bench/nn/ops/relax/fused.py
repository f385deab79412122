"""Relaxation as an autograd function over CPU kernels."""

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
from reasoning_bench.nn.ops.context import Gradients, SignedContext
from reasoning_bench.nn.ops.relax import kernels
from reasoning_bench.nn.ops.signs import SIGNS, SUM


def fits(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: str
) -> bool:
    """Say whether the kernels can take these operands."""
    is_broadcast = cost.shape != (*edge_mask.shape, kept.shape[-1]) or sent.shape != kept.shape
    if how == "sum" and is_broadcast:
        return False
    return kept.dtype == sent.dtype == cost.dtype


def forward(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: str
) -> Tensor:
    """Compute `plain.relax_edges` with the kernels."""
    problems, objects, width = kept.shape
    slots = edge_mask.shape[1]

    # A kernel checks no bounds, so a mistake has to be caught before it.
    shapes = (sent.shape, cost.shape, edges.shape, edge_mask.shape)
    expected = (kept.shape, (problems, slots, width), (problems, slots, 2), (problems, slots))
    if shapes != expected:
        raise ValueError(f"relax got shapes that do not fit {tuple(kept.shape)}: {shapes}")
    check_ends(edges, objects)

    kept = padded_to_lanes(kept)
    sent = padded_to_lanes(sent)
    cost = padded_to_lanes(cost)
    out = _Relax.apply(kept, sent, cost, edges, edge_mask, SIGNS[how])
    return cut_to_width(out, width)


class _Relax(Function):
    @staticmethod
    def forward(
        ctx: SignedContext,
        kept: Tensor,
        sent: Tensor,
        cost: Tensor,
        edges: Tensor,
        edge_mask: Tensor,
        sign: float,
    ) -> Tensor:
        out = torch.empty_like(kept)
        kernels.relax_forward(sign, *as_arrays(kept, sent, cost, edges, edge_mask, out))
        ctx.sign = sign
        ctx.save_for_backward(kept, sent, cost, edges, edge_mask, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: SignedContext, d_out: Tensor) -> Gradients:
        kept, sent, cost, edges, edge_mask, out = ctx.saved_tensors
        d_kept, d_sent, d_cost = zeros_like(kept, sent, cost)
        if ctx.sign == SUM:
            kernels.sum_backward(*as_arrays(edges, edge_mask, d_out, d_sent, d_cost))
            return d_out, d_sent, d_cost, None, None, None
        kernels.relax_backward(
            *as_arrays(kept, sent, cost, edges, edge_mask, out, d_out, d_kept, d_sent, d_cost)
        )
        return d_kept, d_sent, d_cost, None, None, None
