"""The CPU kernels as differentiable torch functions of any width.

Import this through `backend.fused_for`, which knows whether Numba can run.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function
from torch.autograd.function import once_differentiable

from reasoning_bench.contracts.answers import Array
from reasoning_bench.nn import matrix_kernels, node_kernels, pair_kernels
from reasoning_bench.nn.simd import LANES


def fits_linear(x: Tensor, weight: Tensor) -> bool:
    """Whether `linear` can take these operands, and would be faster than torch."""
    outputs, inputs = weight.shape
    whole = outputs % LANES == 0 and (inputs % LANES == 0 or not x.requires_grad)
    narrow = 0 < inputs <= 256 and outputs <= 256 and x.numel() >= 512 * inputs
    alike = x.shape[-1] == inputs and weight.dtype == x.dtype
    return whole and narrow and alike and torch.get_num_threads() == 1


def linear(x: Tensor, weight: Tensor, bias: Tensor | None, rectify: bool) -> Tensor:
    """`x @ weight.T + bias`, through a ReLU if `rectify`."""
    bias = weight.new_zeros(len(weight)) if bias is None else bias
    out: Tensor = _Linear.apply(x.contiguous(), weight, bias, rectify)
    return out


def pair_sum(own: Tensor, other: Tensor, mask: Tensor) -> Tensor:
    """For each `u`, the sum over the other real objects `v` of `relu(own[u] + other[v])`."""
    return _cut(_PairSum.apply(_pad(own), _pad(other), mask), own)


def pair_max(own: Tensor, other: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
    """Likewise the maximum of `relu(own[u] + other[v]) @ weight.T`; zero without any `v`."""
    return _cut(_PairMax.apply(_pad(own), _pad(other), mask, _pad(weight, axes=2)), own)


def deep_pair_sum(own: Tensor, other: Tensor, mask: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Likewise the sum of `relu(relu(own[u] + other[v]) @ weight.T + bias)`."""
    padded = _pad(own), _pad(other), mask, _pad(weight, axes=2), _pad(bias)
    return _cut(_DeepPairSum.apply(*padded, torch.is_grad_enabled()), own)


def pool_max(x: Tensor, mask: Tensor) -> Tensor:
    """The maximum over each problem's real objects."""
    return _cut(_PoolMax.apply(_pad(x), mask), x)


def relax(kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, sign: float) -> Tensor:
    """One round of `blocks.relax`: a maximum, or a minimum if `sign` is -1."""
    return _cut(_Relax.apply(_pad(kept), _pad(sent), _pad(cost), edges, used, sign), kept)


def _pad(x: Tensor, axes: int = 1) -> Tensor:
    spare = -x.shape[-1] % LANES
    return (torch.nn.functional.pad(x, (0, spare) * axes) if spare else x).contiguous()


def _cut(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[-1] == like.shape[-1] else x[..., : like.shape[-1]]


def _arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _zeros(*tensors: Tensor) -> list[Tensor]:
    return [torch.zeros(tensor.shape, dtype=torch.float32) for tensor in tensors]


def _launch(
    kernel: Callable[..., None], *tensors: Tensor, shared: range = range(0), sums: int = 0
) -> None:
    """Run a pair kernel with the batch divided among torch's number of threads.

    The tensors at the positions `shared` have no batch axis. Nor have the last `sums`, in which
    the threads' results add up.
    """
    arrays = _arrays(*tensors)
    threads = min(torch.get_num_threads(), len(arrays[0]))
    if threads <= 1:
        return kernel(*arrays)
    inputs, totals = arrays[: len(arrays) - sums], arrays[len(arrays) - sums :]

    def share(thread: int) -> list[Array]:
        rows = slice(*(len(arrays[0]) * edge // threads for edge in (thread, thread + 1)))
        parts = [total.copy() for total in totals]
        kernel(*(x if at in shared else x[rows] for at, x in enumerate(inputs)), *parts)
        return parts

    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(share, range(threads)))
    for total, *parts in zip(totals, *results, strict=True):
        total += sum(parts)
    return None


class _Linear(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, rectify: bool) -> Tensor:
        out = x.new_empty(*x.shape[:-1], len(weight))
        rows, weight_t, shift = _arrays(x.view(-1, x.shape[-1]), weight.T, bias)
        out_rows = out.numpy().reshape(len(rows), -1)
        matrix_kernels.linear_forward(rows, weight_t, shift, rectify, out_rows)
        ctx.rectify = rectify
        ctx.save_for_backward(x, weight, out if rectify else None)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        x, weight, out = ctx.saved_tensors
        d_x = torch.empty_like(x if ctx.needs_input_grad[0] else x[:0])
        d_weight_t, d_bias = _zeros(weight.T, weight[:, 0])
        tensors = x, weight, d_out if out is None else out, d_out, d_x
        rows = [array.reshape(-1, array.shape[-1]) for array in _arrays(*tensors)]
        matrix_kernels.linear_backward(
            rows[0], rows[1], rows[2], rows[3], ctx.rectify, rows[4], *_arrays(d_weight_t, d_bias)
        )
        return d_x if ctx.needs_input_grad[0] else None, d_weight_t.T, d_bias, None


class _PairSum(Function):
    @staticmethod
    def forward(ctx: Any, own: Tensor, other: Tensor, mask: Tensor) -> Tensor:
        out = torch.zeros_like(own)
        _launch(pair_kernels.sum_forward, own, other, mask, out)
        ctx.save_for_backward(own, other, mask)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        gradients = _zeros(d_out, d_out)
        _launch(pair_kernels.sum_backward, *ctx.saved_tensors, d_out, *gradients)
        return *gradients, None


class _PairMax(Function):
    @staticmethod
    def forward(ctx: Any, own: Tensor, other: Tensor, mask: Tensor, weight: Tensor) -> Tensor:
        out, winners = _zeros(own, own)
        transposed = weight.T.contiguous()
        _launch(pair_kernels.max_forward, own, other, mask, transposed, out, winners, shared=range(3, 4))
        ctx.save_for_backward(own, other, mask, transposed, weight, out, winners)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        d_own, d_other, d_weight = gradients = _zeros(d_out, d_out, saved[4])
        _launch(pair_kernels.max_backward, *saved, d_out, *gradients, shared=range(3, 5), sums=1)
        return d_own, d_other, None, d_weight


class _DeepPairSum(Function):
    @staticmethod
    def forward(
        ctx: Any, own: Tensor, other: Tensor, mask: Tensor, weight: Tensor, bias: Tensor, keep: bool
    ) -> Tensor:
        batch, objects, width = own.shape
        out = torch.zeros_like(own)
        active = torch.empty((batch * keep, objects, width // LANES, objects), dtype=torch.uint16)
        tensors = own, other, mask, weight.T, bias, out, active
        _launch(pair_kernels.deep_sum_forward, *tensors, shared=range(3, 5))
        ctx.save_for_backward(own, other, mask, weight, active)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        d_own, d_other, d_weight, d_bias = gradients = _zeros(d_out, d_out, saved[3], saved[3][0])
        _launch(pair_kernels.deep_sum_backward, *saved, d_out, *gradients, shared=range(3, 4), sums=2)
        return d_own, d_other, None, d_weight.T, d_bias, None


class _PoolMax(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor) -> Tensor:
        out = x.new_zeros(x.shape[0], x.shape[2])
        node_kernels.pool_forward(*_arrays(x, mask, out))
        ctx.save_for_backward(x, mask, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        d_x = torch.zeros_like(saved[0])
        node_kernels.pool_backward(*_arrays(*saved, d_out, d_x))
        return d_x, None


class _Relax(Function):
    @staticmethod
    def forward(
        ctx: Any, kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, sign: float
    ) -> Tensor:
        out = torch.zeros_like(kept)
        node_kernels.relax_forward(*_arrays(kept, sent, cost, edges, used), sign, out.numpy())  # type: ignore[call-arg]
        ctx.save_for_backward(kept, sent, cost, edges, used, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        gradients = _zeros(*saved[:3])
        node_kernels.relax_backward(*_arrays(*saved, d_out, *gradients))
        return *gradients, None, None, None
