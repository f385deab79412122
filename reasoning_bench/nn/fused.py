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

from reasoning_bench.nn import matrix_kernels, node_kernels, pair_kernels
from reasoning_bench.nn.matrix_kernels import Arrays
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
    return _apply(_Linear, x.contiguous(), weight, bias, rectify)


def pass_messages(
    h: Tensor, mask: Tensor, aggregation: str, weights: list[Tensor]
) -> Tensor | None:
    """A `MessageLayer` on a set, from its layers' weights and biases; None without a kernel."""
    depth, keep = len(weights) // 2, torch.is_grad_enabled()
    if weights[0].shape[1] != 2 * h.shape[2] or any(x.dtype != h.dtype for x in weights):
        return None  # torch has the better words for such a mistake
    if aggregation == "sum" and depth == 2:
        weights = [*weights[:2], h.new_zeros(0, 0), h.new_zeros(0), *weights[2:]]
    if aggregation == "sum" and depth in (2, 3):
        return _apply(_SumLayer, h, mask, keep and depth == 3, *weights)
    if depth == 2:
        return _apply(
            _MaxLayer, h, mask, *weights, h.new_full((1,), 1 if aggregation == "max" else -1)
        )
    return None


def pool(x: Tensor, mask: Tensor, sign: float) -> Tensor:
    """Over each problem's real objects: the maximum, minimum or sum if `sign` is 1, -1 or 0."""
    return _cut(_apply(_Pool, _pad(x), mask, sign), x)


def relax(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, sign: float
) -> Tensor:
    """One round of `blocks.relax`: a maximum, or a minimum if `sign` is -1."""
    return _cut(_apply(_Relax, _pad(kept), _pad(sent), _pad(cost), edges, used, sign), kept)


def _apply(function: Any, *arguments: object) -> Tensor:
    out: Tensor = function.apply(*arguments)
    return out


def _pad(x: Tensor) -> Tensor:
    spare = -x.shape[-1] % LANES
    return (torch.nn.functional.pad(x, (0, spare)) if spare else x).contiguous()


def _cut(x: Tensor, like: Tensor) -> Tensor:
    return x if x.shape[-1] == like.shape[-1] else x[..., : like.shape[-1]]


def _arrays(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(tensor.contiguous().numpy(force=True) for tensor in tensors)


def _zeros(*tensors: Tensor) -> list[Tensor]:
    return [tensor.new_zeros(tensor.shape) for tensor in tensors]


def _launch(kernel: Callable[..., None], batched: Arrays, weights: Arrays, *totals: Arrays) -> None:
    """Run a pair kernel with the batch divided among torch's number of threads."""
    count = len(batched[0])
    threads = min(torch.get_num_threads(), count)
    if threads <= 1:
        kernel(batched, weights, *totals)
        return

    def share(thread: int) -> list[Arrays]:
        rows = slice(count * thread // threads, count * (thread + 1) // threads)
        own = [tuple(total.copy() for total in group) for group in totals]
        kernel(tuple(array[rows] for array in batched), weights, *own)
        return own

    with ThreadPoolExecutor(threads) as pool:
        shares = list(pool.map(share, range(threads)))
    for group, *parts in zip(totals, *shares, strict=True):
        for total, *terms in zip(group, *parts, strict=True):
            total += sum(terms)


class _Linear(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, rectify: bool) -> Tensor:
        out = x.new_empty(*x.shape[:-1], len(weight))
        rows, out_rows = _rows(x, out)
        weights, shift = _arrays(weight, bias)
        matrix_kernels.linear_forward(rows, weights, shift, rectify, out_rows)
        ctx.save_for_backward(x, weight, bias, out if rectify else None)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        x, weight, bias, out = ctx.saved_tensors
        d_x = torch.empty_like(x if ctx.needs_input_grad[0] else x[:0])
        totals, batched = _zeros(weight, bias), _rows(x, d_out if out is None else out, d_out, d_x)
        matrix_kernels.linear_backward(
            batched, _arrays(weight)[0], out is not None, _arrays(*totals)
        )
        return d_x if ctx.needs_input_grad[0] else None, *totals, None


def _rows(*tensors: Tensor) -> Arrays:
    return tuple(array.reshape(-1, array.shape[-1]) for array in _arrays(*tensors))


def _layer_forward(ctx: Any, kernel: Any, inputs: tuple[Tensor, ...], *notes: Tensor) -> Tensor:
    """The kernel gets an array the size of its output, and `notes`, for its backward pass."""
    h, mask, *weights = inputs
    width = len(weights[0])
    out, kept = h.new_zeros(*mask.shape, width), h.new_empty(*mask.shape, width + -width % LANES)
    _launch(kernel, _arrays(h, mask, out, kept, *notes), _arrays(*weights))
    ctx.save_for_backward(*inputs)
    ctx.notes = kept, *notes
    return out


def _layer_backward(ctx: Any, kernel: Any, d_out: Tensor) -> tuple[Tensor | None, list[Tensor]]:
    h, mask, *weights = ctx.saved_tensors
    d_h, *totals = _zeros(h if ctx.needs_input_grad[0] else h[:, :0], *weights)
    _launch(kernel, _arrays(h, mask, d_out, d_h, *ctx.notes), _arrays(*weights), _arrays(*totals))
    return d_h if ctx.needs_input_grad[0] else None, totals


class _SumLayer(Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, mask: Tensor, keep_bits: bool, *weights: Tensor) -> Tensor:
        vectors = -(-len(weights[0]) // LANES)
        active = h.new_empty(*mask.shape, vectors * keep_bits, mask.shape[1], dtype=torch.uint16)
        return _layer_forward(ctx, pair_kernels.sum_forward, (h, mask, *weights), active)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        d_h, totals = _layer_backward(ctx, pair_kernels.sum_backward, d_out)
        return d_h, None, None, *totals


class _MaxLayer(Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        return _layer_forward(ctx, pair_kernels.max_forward, inputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        d_h, totals = _layer_backward(ctx, pair_kernels.max_backward, d_out)
        return d_h, None, *totals


class _Pool(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, sign: float) -> Tensor:
        out, ctx.sign = x.new_empty(x.shape[0], x.shape[2]), sign
        node_kernels.pool_forward(sign, *_arrays(x, mask, out))
        ctx.save_for_backward(x, mask, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        d_x = torch.empty_like(saved[0])
        node_kernels.pool_backward(ctx.sign, *_arrays(*saved, d_out, d_x))
        return d_x, None, None


class _Relax(Function):
    @staticmethod
    def forward(
        ctx: Any, kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, used: Tensor, sign: float
    ) -> Tensor:
        out = torch.empty_like(kept)
        node_kernels.relax_forward(sign, *_arrays(kept, sent, cost, edges, used, out))
        ctx.save_for_backward(kept, sent, cost, edges, used, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> Any:
        saved = ctx.saved_tensors
        gradients = _zeros(*saved[:3])
        node_kernels.relax_backward(*_arrays(*saved, d_out, *gradients))
        return *gradients, None, None, None
