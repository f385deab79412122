"""The vocabulary of the Triton kernels: tiles of `TILE` rows, and the matrices that multiply them.

Every array is contiguous, and is addressed as [rows, width]. A width is a power of two.
"""

import triton
import triton.language as tl

TILE = tl.constexpr(16)  # the fewest rows that `tl.dot` takes
INFINITY = tl.constexpr(float("inf"))

# For each width that the kernels take, how to launch them so that all values stay in registers.
OPTIONS = {
    16: {"num_warps": 4, "num_stages": 1, "maxnreg": 255},
    32: {"num_warps": 4, "num_stages": 1, "maxnreg": 255},
    64: {"num_warps": 8, "num_stages": 1, "maxnreg": 255},
}


@triton.jit
def load_row(array: tl.tensor, row: tl.tensor, width: tl.constexpr) -> tl.tensor:
    """Read `array[row]`: [width]."""
    return tl.load(array + row * width + tl.arange(0, width))


@triton.jit
def store_row(array: tl.tensor, row: tl.tensor, values: tl.tensor) -> None:
    """Write `array[row]`."""
    width: tl.constexpr = values.shape[0]
    tl.store(array + row * width + tl.arange(0, width), values)


@triton.jit
def load_tile(
    array: tl.tensor, rows: tl.tensor, wanted: tl.tensor, width: tl.constexpr
) -> tl.tensor:
    """Read `array[rows]`, with zeros for the rows that are not wanted: [TILE, width]."""
    places = rows[:, None] * width + tl.arange(0, width)[None, :]
    return tl.load(array + places, mask=wanted[:, None], other=0.0)


@triton.jit
def store_tile(array: tl.tensor, rows: tl.tensor, wanted: tl.tensor, values: tl.tensor) -> None:
    """Write the wanted rows of `array[rows]`."""
    width: tl.constexpr = values.shape[1]
    places = rows[:, None] * width + tl.arange(0, width)[None, :]
    tl.store(array + places, values, mask=wanted[:, None])


@triton.jit
def load_matrix(
    corner: tl.tensor, stride: tl.tensor, rows: tl.constexpr, columns: tl.constexpr
) -> tl.tensor:
    """Read a part of a matrix whose rows are `stride` apart: [rows, columns]."""
    return tl.load(corner + tl.arange(0, rows)[:, None] * stride + tl.arange(0, columns)[None, :])


@triton.jit
def store_matrix(corner: tl.tensor, stride: tl.tensor, values: tl.tensor) -> None:
    """Write a part of a matrix whose rows are `stride` apart."""
    rows = tl.arange(0, values.shape[0])
    columns = tl.arange(0, values.shape[1])
    tl.store(corner + rows[:, None] * stride + columns[None, :], values)


@triton.jit
def is_real(mask: tl.tensor, problem: tl.tensor, index: tl.tensor, objects: tl.tensor) -> tl.tensor:
    """Read `mask[problem, index]`, which is false for an index out of range."""
    in_range = (index >= 0) & (index < objects)
    return tl.load(mask + problem * objects + index, mask=in_range, other=0) != 0


@triton.jit
def product(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    """Compute `x @ y` with all the bits of float32, as a maximum's winner may hang on the last."""
    return tl.dot(x, y, input_precision="ieee")


@triton.jit
def running_maximum(best: tl.tensor, ties: tl.tensor, x: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """Take one more candidate into a maximum, and into the count of those that equal it."""
    ties = tl.where(x > best, 1.0, ties + (x == best).to(tl.float32))
    return tl.maximum(best, x, propagate_nan=tl.PropagateNan.ALL), ties
