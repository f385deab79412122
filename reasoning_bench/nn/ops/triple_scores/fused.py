from typing import Any

from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.nn.ops.arrays import as_arrays, launch, zeros_like
from reasoning_bench.nn.ops.simd import LANES
from reasoning_bench.nn.ops.triple_scores import kernels


def fits(terms: Tensor, weight: Tensor) -> bool:
    matching = terms.shape[2:] == (terms.shape[1], 3 * len(weight)) and weight.dtype == terms.dtype
    return matching and len(weight) % LANES == 0


def forward(terms: Tensor, weight: Tensor) -> Any:
    return _Scores.apply(terms, weight)


class _Scores(Function):
    @staticmethod
    def forward(ctx: Any, terms: Tensor, weight: Tensor) -> Tensor:
        out = terms.new_zeros(*terms.shape[:3], terms.shape[1])
        launch(kernels.scores_forward, as_arrays(terms, out), as_arrays(weight))
        ctx.save_for_backward(terms, weight)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        terms, weight = ctx.saved_tensors
        d_terms, d_weight = zeros_like(terms, weight)
        launch(
            kernels.scores_backward,
            as_arrays(terms, d_out, d_terms),
            as_arrays(weight),
            as_arrays(d_weight),
        )
        return d_terms, d_weight
