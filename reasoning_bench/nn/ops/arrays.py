"""Handing tensors to the kernels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor

from reasoning_bench.nn.ops.matrix_kernels import Arrays
from reasoning_bench.nn.ops.simd import LANES


def as_arrays(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(tensor.contiguous().numpy(force=True) for tensor in tensors)


def zeros_like(*tensors: Tensor) -> list[Tensor]:
    return [tensor.new_zeros(tensor.shape) for tensor in tensors]


def padded_to_lanes(x: Tensor) -> Tensor:
    spare = -x.shape[-1] % LANES
    return (torch.nn.functional.pad(x, (0, spare)) if spare else x).contiguous()


def cut_to_width(x: Tensor, width: int) -> Tensor:
    return x if x.shape[-1] == width else x[..., :width]


def check_ends(edges: Tensor, objects: int) -> None:
    """A kernel trusts its indices, so a mistake has to be caught before it."""
    ends = edges.numpy()
    if ends.size and not 0 <= ends.min() <= ends.max() < objects:
        raise IndexError(f"an edge leads to a node outside 0 to {objects - 1}")


def launch(kernel: Callable[..., None], batched: Arrays, weights: Arrays, *totals: Arrays) -> None:
    """Run a kernel with the batch divided among torch's number of threads."""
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
