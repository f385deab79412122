"""Best paths as an autograd function over Triton kernels."""

import math
from typing import Protocol

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.best_paths import gpu_kernels
from reasoning_bench.nn.ops.context import Context, Gradients

PADDED_SIZES = (16, 32, 64)  # a round costs edges times nodes, so larger graphs are left to torch


def fits(starts: Tensor, costs: Tensor, edges: Tensor, edge_mask: Tensor, how: str) -> bool:
    """Say whether the kernels can take these operands."""
    shapes_match = (
        edges.shape == (len(starts), costs.shape[1], 2) and costs.shape == edge_mask.shape
    )
    return shapes_match and starts.shape[2] <= max(PADDED_SIZES) and costs.dtype == starts.dtype


def forward(starts: Tensor, costs: Tensor, edges: Tensor, edge_mask: Tensor, how: str) -> Tensor:
    """Compute `plain.least_costs` with the kernels."""
    costs = torch.where(edge_mask, costs, math.inf)
    inputs = (starts.contiguous(), costs.contiguous(), edges.contiguous())
    best: Tensor = _Search.apply(*inputs, how == "sum", torch.is_grad_enabled())
    return best


class _SearchContext(Context, Protocol):
    sizes: tuple[int, ...]  # the last arguments of both kernels


class _Search(Function):
    @staticmethod
    def forward(
        ctx: _SearchContext,
        starts: Tensor,
        costs: Tensor,
        edges: Tensor,
        is_sum: bool,
        keep_history: bool,
    ) -> Tensor:
        problems, searches, objects = starts.shape
        padded_objects = min(size for size in PADDED_SIZES if size >= objects)
        ctx.sizes = (searches, objects, costs.shape[1], padded_objects, is_sum)
        out = torch.empty_like(starts)
        history = starts.new_empty(problems, searches, objects, objects) if keep_history else None
        kernel = gpu_kernels.search_forward[(problems * searches,)]
        kernel(starts, costs, edges, out, history, *ctx.sizes)
        if history is not None:
            ctx.save_for_backward(costs, edges, history)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: _SearchContext, d_out: Tensor) -> Gradients:
        costs, edges, history = ctx.saved_tensors
        problems, searches, _ = d_out.shape
        d_starts = d_out.new_empty(d_out.shape)
        d_costs = costs.new_zeros(problems, searches, costs.shape[1])
        kernel = gpu_kernels.search_backward[(problems * searches,)]
        kernel(costs, edges, history, d_out.contiguous(), d_starts, d_costs, *ctx.sizes)
        return d_starts, d_costs.sum(1), None, None, None
