from typing import Any

from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, launch, zeros_like
from reasoning_bench.nn.ops.simd import LANES
from reasoning_bench.nn.ops.triple_round import kernels


def fits(z: Tensor, start: Tensor, mask: Tensor, weights: list[Tensor]) -> bool:
    """The kernels take whole vectors only."""
    whole = all(size % LANES == 0 for one in weights for size in one.shape)
    matching = start.shape == z.shape == (*mask.shape, mask.shape[1], weights[0].shape[1])
    return whole and matching and all(one.dtype == z.dtype for one in (start, *weights))


def forward(z: Tensor, start: Tensor, mask: Tensor, weights: list[Tensor]) -> Any:
    return _Round.apply(z, start, mask, *weights)


class _Round(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        (out,) = zeros_like(inputs[0])
        launch(kernels.round_forward, as_arrays(*inputs[:3], out), _matrices(*inputs[3:]))
        ctx.save_for_backward(*inputs)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        z, start, mask, *weights = ctx.saved_tensors
        d_z, d_start, *totals = zeros_like(z, start, *weights)
        batched = as_arrays(z, start, mask, d_out, d_z, d_start)
        launch(kernels.round_backward, batched, _matrices(*weights), _matrices(*totals))
        return d_z, d_start, None, *totals


def _matrices(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(x if x.ndim == 2 else x[None] for x in as_arrays(*tensors))
