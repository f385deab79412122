"""Handing tensors to the kernels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import Arrays
from reasoning_bench.nn.ops.simd import LANES


def as_array(tensor: Tensor) -> Array:
    """View a tensor as an array. A kernel can write through it if the tensor is contiguous."""
    return tensor.contiguous().numpy(force=True)


def as_arrays(*tensors: Tensor) -> Arrays:
    """View each tensor as an array."""
    return tuple(map(as_array, tensors))


def zeros_like(*tensors: Tensor) -> list[Tensor]:
    """Make contiguous zeros in the shape of each tensor."""
    return [tensor.new_zeros(tensor.shape) for tensor in tensors]


def room_for_gradient(x: Tensor, needed: bool) -> Tensor:
    """Make zeros like `x` if its gradient is needed, or an empty tensor, which kernels skip."""
    if needed:
        return x.new_zeros(x.shape)
    return x.new_empty(*x.shape[:-1], 0)


def padded_width(width: int) -> int:
    """Round a width up to whole vectors."""
    return width + -width % LANES


def padded_to_lanes(x: Tensor) -> Tensor:
    """Pad the last axis with zeros to whole vectors."""
    width = x.shape[-1]
    spare = padded_width(width) - width
    if spare:
        x = torch.nn.functional.pad(x, (0, spare))
    return x.contiguous()


def cut_to_width(x: Tensor, width: int) -> Tensor:
    """Drop the columns that `padded_to_lanes` added."""
    if x.shape[-1] == width:
        return x
    return x[..., :width]


def check_ends(edges: Tensor, objects: int) -> None:
    """Raise an IndexError for an edge to a node that does not exist. Kernels do not check."""
    ends = edges.numpy()
    if ends.size == 0:
        return
    if ends.view(f"u{ends.itemsize}").max() >= objects:  # without its sign, -1 is huge too
        raise IndexError(f"an edge leads to a node outside 0 to {objects - 1}")


def launch(kernel: Callable[..., None], batched: Arrays, weights: Arrays, *totals: Arrays) -> None:
    """Run `kernel(batched, weights, *totals)`, with the batch divided among torch's threads.

    Args:
        kernel: A kernel that treats each problem by itself.
        batched: The inputs and outputs whose first axis is the batch.
        weights: The arrays that every problem reads.
        totals: Zeros that every problem adds to, such as the weights' gradients.
    """
    problems = len(batched[0])
    threads = min(torch.get_num_threads(), problems)
    if threads <= 1:
        kernel(batched, weights, *totals)
        return

    def run_thread(thread: int) -> list[Arrays]:
        start = problems * thread // threads
        stop = problems * (thread + 1) // threads
        part = _map_arrays(lambda array: array[start:stop], batched)
        # Threads that added to the same arrays would lose each other's additions.
        subtotals = [_map_arrays(lambda array: array.copy(), group) for group in totals]
        kernel(part, weights, *subtotals)
        return subtotals

    with ThreadPoolExecutor(threads) as pool:
        subtotals_by_thread = list(pool.map(run_thread, range(threads)))
    for group_index, group in enumerate(totals):
        for index, total in enumerate(group):
            total += sum(subtotals[group_index][index] for subtotals in subtotals_by_thread)


def _map_arrays(change: Callable[[Array], Array], arrays: Arrays) -> Arrays:
    """Change each array of a tuple. A named tuple keeps its type."""
    changed = tuple(map(change, arrays))
    if type(arrays) is tuple:
        return changed
    named_tuple: Callable[..., Arrays] = type(arrays)
    return named_tuple(*changed)
