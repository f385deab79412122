"""Runs `triple_round` as CPU kernels."""

from collections.abc import Sequence

from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.arrays import as_array, as_arrays, launch, zeros_like
from reasoning_bench.nn.ops.context import Context, Gradients
from reasoning_bench.nn.ops.simd import LANES
from reasoning_bench.nn.ops.triple_round import kernels
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights, with_diagonal_neighbours


def fits(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> bool:
    """Tell whether the kernels can take these operands. They take whole vectors only."""
    width = weights.project.shape[1]
    expected_shape = (*mask.shape, mask.shape[1], width)
    if z.shape != expected_shape or start.shape != expected_shape or start.dtype != z.dtype:
        return False
    for weight in weights:
        if weight.dtype != z.dtype or any(size % LANES for size in weight.shape):
            return False
    return True


def forward(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> Tensor:
    """Compute what the plain `triple_round` does."""
    start = with_diagonal_neighbours(z, start, mask, gains)
    # Autograd follows only tensors that are arguments of their own.
    new_z: Tensor = _Round.apply(z, start, mask, *weights)
    return new_z


class _Round(Function):
    @staticmethod
    def forward(ctx: Context, z: Tensor, start: Tensor, mask: Tensor, *weights: Tensor) -> Tensor:
        new_z = z.new_zeros(z.shape)
        batch = kernels.RoundForwardArrays(
            z=as_array(z), start=as_array(start), mask=as_array(mask), new_z=as_array(new_z)
        )
        launch(kernels.round_forward, batch, _named(weights))
        ctx.save_for_backward(z, start, mask, *weights)
        return new_z

    @staticmethod
    @once_differentiable
    def backward(ctx: Context, d_new_z: Tensor) -> Gradients:
        z, start, mask, *weights = ctx.saved_tensors
        d_z, d_start, *d_weights = zeros_like(z, start, *weights)
        batch = kernels.RoundBackwardArrays(
            z=as_array(z),
            start=as_array(start),
            mask=as_array(mask),
            d_new_z=as_array(d_new_z),
            d_z=as_array(d_z),
            d_start=as_array(d_start),
        )
        launch(kernels.round_backward, batch, _named(weights), _named(d_weights))
        return d_z, d_start, None, *d_weights


def _named(weights: Sequence[Tensor]) -> RoundWeights[Array]:
    """View the nine weights, or their gradients, as named arrays."""
    return RoundWeights(*as_arrays(*weights))
