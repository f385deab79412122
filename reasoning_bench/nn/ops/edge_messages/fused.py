from typing import Any

from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, check_ends, launch, zeros_like
from reasoning_bench.nn.ops.edge_messages import kernels
from reasoning_bench.nn.ops.simd import LANES


def fits(
    h: Tensor, features: Tensor, edges: Tensor, used: Tensor, how: str, weights: list[Tensor]
) -> bool:
    """Torch has the better words for operands that do not match, so those are left to it."""
    slots = features.shape[:2] == edges.shape[:2] == used.shape and len(used) == len(h)
    widths = weights[0].shape[1] == 2 * h.shape[2] + features.shape[2] and edges.shape[2] == 2
    return (
        slots
        and widths
        and len(weights) == 4
        and all(x.dtype == h.dtype for x in (features, *weights))
    )


def forward(
    h: Tensor, features: Tensor, edges: Tensor, used: Tensor, how: str, weights: list[Tensor]
) -> Any:
    check_ends(edges, h.shape[1])
    sign = h.new_full((1,), {"min": -1, "max": 1, "sum": 0}[how])
    return _Layer.apply(h, features, edges, used, *weights, sign)


class _Layer(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        h, graph, weights = inputs[0], inputs[:4], inputs[4:]
        width = len(weights[0])
        out = h.new_zeros(*h.shape[:2], width)
        notes = h.new_empty(2, *h.shape[:2], width + -width % LANES).unbind()
        launch(kernels.edges_forward, as_arrays(*graph, out, *notes), as_arrays(*weights))
        ctx.save_for_backward(*graph, *notes, *weights)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved, (for_h, for_features, *_) = ctx.saved_tensors, ctx.needs_input_grad
        (h, features), weights = saved[:2], saved[6:]
        d_h, d_features, *totals = zeros_like(
            h if for_h else h[:, :0], features if for_features else features[..., :0], *weights
        )
        batched = as_arrays(*saved[:6], d_out, d_h, d_features)
        launch(kernels.edges_backward, batched, as_arrays(*weights), as_arrays(*totals))
        return d_h if for_h else None, d_features if for_features else None, None, None, *totals
