"""CPU kernels for the tall, narrow matrix products of small networks.

A BLAS library packs its operands first, which at these sizes takes nearly as long as the product.
These kernels work on whole tiles and whole vectors instead, and so may reach past the last row and
column. `scratch` makes arrays that have the room for that.
"""

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.simd import (
    LANES,
    Vector,
    fma,
    inlined,
    kernel,
    load,
    splat,
    store,
    subroutine,
    through_relu,
)

TILE_ROWS = 4
SPARE_ROWS = 2 * TILE_ROWS  # a product reads and writes fewer than this many rows past the last
CACHE_LINE = 64  # bytes
FLOAT_SIZE = 4  # bytes

Arrays = tuple[Array, ...]
Tile = tuple[Vector, Vector, Vector, Vector]  # `TILE_ROWS` rows of one vector each


# Arrays to work in


@kernel
def scratch(rows: int, width: int) -> Array:
    """Make zeros with spare rows and whole vectors, none of which straddles two cache lines."""
    all_rows = rows + SPARE_ROWS
    all_columns = width + -width % LANES
    floats = all_rows * all_columns
    memory = np.zeros(floats + CACHE_LINE // FLOAT_SIZE, np.float32)
    bytes_to_next_line = -np.int64(memory.ctypes.data) % CACHE_LINE
    start = bytes_to_next_line // FLOAT_SIZE
    return memory[start : start + floats].reshape(all_rows, all_columns)


@inlined
def scratch_matrix(rows: int, width: int) -> Array:
    """Make a `scratch` of exactly `rows` rows. The spare ones lie behind it, out of sight."""
    return scratch(rows, width)[:rows]


@inlined
def scratch_row(width: int) -> Array:
    """Make one row of zeros in whole, aligned vectors."""
    row: Array = scratch(1, width)[0]
    return row


@kernel
def padded(matrix: Array) -> Array:
    """Copy a matrix into one whose rows are whole, aligned vectors."""
    rows, width = matrix.shape
    copy = scratch_matrix(rows, width)
    copy_matrix(matrix, copy)
    return copy


@inlined
def copy_matrix(source: Array, target: Array) -> None:
    """Copy a matrix, which may be transposed, into the top left corner of another."""
    for row in range(len(source)):
        for k in range(source.shape[1]):
            target[row, k] = source[row, k]


@kernel
def padded_bias(bias: Array) -> Array:
    """Copy a bias into whole, aligned vectors."""
    copy = scratch_row(len(bias))
    for k in range(len(bias)):
        copy[k] = bias[k]
    return copy


@inlined
def copy_row(source: Array, source_row: int, target: Array, target_row: int, width: int) -> None:
    """Copy exactly `width` floats, so that neither array has to be padded."""
    in_vectors = width - width % LANES
    for k in range(0, in_vectors, LANES):
        store(target, (target_row, k), load(source, (source_row, k)))
    for k in range(in_vectors, width):
        target[target_row, k] = source[source_row, k]


@subroutine
def copy_rows(source: Array, target: Array, rows: int, width: int) -> None:
    """Do `target[:rows, :width] = source[:rows, :width]`."""
    for row in range(rows):
        copy_row(source, row, target, row, width)


@inlined
def fill_rows(matrix: Array, start: int, stop: int, number: float) -> None:
    """Do `matrix[start:stop] = number`, where rows are whole vectors."""
    for row in range(start, stop):
        for k in range(0, matrix.shape[1], LANES):
            store(matrix, (row, k), splat(number))


@subroutine
def scale(matrix: Array, factor: float) -> None:
    """Do `matrix *= factor`, where rows are whole vectors."""
    for row in range(len(matrix)):
        for k in range(0, matrix.shape[1], LANES):
            store(matrix, (row, k), load(matrix, (row, k)) * splat(factor))


@subroutine
def back_through_relu(hidden: Array, d_hidden: Array, rows: int) -> None:
    """Keep the part of `d_hidden` that passes back through the ReLU which gave `hidden`."""
    for row in range(rows):
        for k in range(0, hidden.shape[1], LANES):
            gradient = through_relu(load(hidden, (row, k)), load(d_hidden, (row, k)))
            store(d_hidden, (row, k), gradient)


# Products


@kernel
def multiply(x: Array, weight: Array, out: Array, rows: int) -> None:
    """Do `out[:rows] = x[:rows] @ weight`, where `weight` is `padded` and the others have room."""
    _tiled_product(x, weight, out, rows, False)


@kernel
def add_product(x: Array, y: Array, total: Array) -> None:
    """Do `total += x[: len(y)].T @ y`, where `total` is a `scratch_matrix`."""
    _tiled_product(x.T, y, total, len(total), True)


@inlined
def _tiled_product(x: Array, weight: Array, out: Array, rows: int, accumulate: bool) -> None:
    """Write `x[:rows] @ weight` to `out`, or add it if `accumulate`.

    Two tiles of `out` stay in registers while `k` runs over the inner axis. Their eight running
    sums keep the processor busy, where a single one would wait for each addition in turn.
    """
    inner, width = weight.shape
    zero = splat(0)

    # Two tiles side by side, for as long as two vectors of columns are left.
    paired_width = width - width % (2 * LANES)
    for c in range(0, paired_width, 2 * LANES):
        for row in range(0, rows, TILE_ROWS):
            left = (zero, zero, zero, zero)
            right = (zero, zero, zero, zero)
            for k in range(inner):
                left = _add_term(left, x, row, k, load(weight, (k, c)))
                right = _add_term(right, x, row, k, load(weight, (k, c + LANES)))
            _store_tile(left, out, row, c, accumulate)
            _store_tile(right, out, row, c + LANES, accumulate)

    # One tile above another, for an odd last vector of columns.
    if paired_width < width:
        c = paired_width
        for row in range(0, rows, 2 * TILE_ROWS):
            upper = (zero, zero, zero, zero)
            lower = (zero, zero, zero, zero)
            for k in range(inner):
                weights = load(weight, (k, c))
                upper = _add_term(upper, x, row, k, weights)
                lower = _add_term(lower, x, row + TILE_ROWS, k, weights)
            _store_tile(upper, out, row, c, accumulate)
            _store_tile(lower, out, row + TILE_ROWS, c, accumulate)


@inlined
def _add_term(tile: Tile, x: Array, row: int, k: int, weights: Vector) -> Tile:
    """Add `x[row + i, k] * weights` to row `i` of a tile."""
    return (
        fma(splat(x[row, k]), weights, tile[0]),
        fma(splat(x[row + 1, k]), weights, tile[1]),
        fma(splat(x[row + 2, k]), weights, tile[2]),
        fma(splat(x[row + 3, k]), weights, tile[3]),
    )


@inlined
def _store_tile(tile: Tile, out: Array, row: int, c: int, accumulate: bool) -> None:
    """Write a tile to `out[row, c]` and onwards, or add it if `accumulate`."""
    if accumulate:
        tile = (
            tile[0] + load(out, (row, c)),
            tile[1] + load(out, (row + 1, c)),
            tile[2] + load(out, (row + 2, c)),
            tile[3] + load(out, (row + 3, c)),
        )
    store(out, (row, c), tile[0])
    store(out, (row + 1, c), tile[1])
    store(out, (row + 2, c), tile[2])
    store(out, (row + 3, c), tile[3])


# From gradients that were gathered in scratch arrays to those in torch's layout


@subroutine
def add_weight_gradient(d_weight: Array, total: Array) -> None:
    """Do `total += d_weight`, leaving out the padding."""
    outputs, inputs = total.shape
    for c in range(outputs):
        for k in range(inputs):
            total[c, k] += d_weight[c, k]


@subroutine
def add_transposed_gradient(d_weight_t: Array, total: Array, first_column: int) -> None:
    """Add `d_weight_t.T` to the columns of `total` from `first_column` on."""
    for c in range(len(total)):
        for k in range(len(d_weight_t)):
            total[c, first_column + k] += d_weight_t[k, c]


@subroutine
def add_bias_gradient(d_bias: Array, total: Array) -> None:
    """Do `total += d_bias`, leaving out the padding."""
    for c in range(len(total)):
        total[c] += d_bias[c]
