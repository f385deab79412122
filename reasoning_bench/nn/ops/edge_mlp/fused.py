"""An MLP on edges as an autograd function over CPU kernels."""

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, check_ends, launch, zeros_like
from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.edge_mlp import kernels
from reasoning_bench.nn.ops.layers import Layer
from reasoning_bench.nn.ops.simd import LANES


def fits(
    first_end: Tensor,
    second_end: Tensor,
    edge: Tensor | None,
    ends: Tensor,
    used: Tensor,
    later_layers: list[Layer],
) -> bool:
    """Say whether the kernels can take these operands: whole vectors, and one hidden width."""
    if not later_layers:
        return False
    problems, _, width = first_end.shape
    *middle_layers, last = later_layers
    outputs, inputs = last.weight.shape
    if width % LANES != 0 or outputs % LANES != 0 or inputs != width:
        return False
    if any(layer.weight.shape != (width, width) for layer in middle_layers):
        return False
    for weight, bias in later_layers:
        if bias.shape != weight.shape[:1] or not weight.dtype == bias.dtype == first_end.dtype:
            return False
    edge_matches = edge is None or edge.shape[:2] == used.shape
    return edge_matches and ends.shape == (*used.shape, 2) and len(used) == problems


def forward(
    first_end: Tensor,
    second_end: Tensor,
    edge: Tensor | None,
    ends: Tensor,
    used: Tensor,
    later_layers: list[Layer],
) -> Tensor:
    """Compute `plain.join_terms` with the kernels."""
    _, objects, width = first_end.shape
    check_ends(ends, objects)
    if edge is None:
        edge = first_end.new_empty(*used.shape, 0)

    # The middle layers go as one stack, so that one compiled kernel serves every depth.
    *middle_layers, last = later_layers
    middle = first_end.new_empty(0, width, width)
    middle_bias = first_end.new_empty(0, width)
    if middle_layers:
        middle = torch.stack([layer.weight for layer in middle_layers])
        middle_bias = torch.stack([layer.bias for layer in middle_layers])
    out: Tensor = _EdgeMLP.apply(
        ends, used, first_end, second_end, edge, middle, middle_bias, *last
    )
    return out


class _EdgeMLP(Function):
    @staticmethod
    def forward(
        ctx: Context,
        ends: Tensor,
        used: Tensor,
        first_end: Tensor,
        second_end: Tensor,
        edge: Tensor,
        *weights: Tensor,
    ) -> Tensor:
        layers = kernels.LaterLayers(*as_arrays(*weights))
        out = first_end.new_empty(*used.shape, len(layers.last))
        batch = kernels.ForwardArrays(*as_arrays(ends, used, first_end, second_end, edge, out))
        launch(kernels.edge_mlp_forward, batch, layers)
        ctx.save_for_backward(ends, used, first_end, second_end, edge, *weights)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Context, d_out: Tensor) -> Gradients:
        ends, used, first_end, second_end, edge, *weights = ctx.saved_tensors
        terms = (first_end, second_end, edge)
        d_terms = zeros_like(*terms)
        d_weights = zeros_like(*weights)
        batch = kernels.BackwardArrays(*as_arrays(ends, used, *terms, d_out, *d_terms))
        layers = kernels.LaterLayers(*as_arrays(*weights))
        d_layers = kernels.LaterLayers(*as_arrays(*d_weights))
        launch(kernels.edge_mlp_backward, batch, layers, d_layers)
        return None, None, *d_terms, *d_weights
