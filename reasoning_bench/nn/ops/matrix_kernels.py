"""CPU kernels for the tall, narrow matrix products of small networks.

A BLAS library packs its operands first, which at these sizes takes nearly as long as the product.
"""

from typing import Any

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.simd import LANES, fma, inlined, kernel, load, splat, store

ROWS = 4  # rows in a tile of `multiply`, which reads and writes up to 2 * ROWS - 1 spare ones

Arrays = tuple[Array, ...]


@kernel
def scratch(rows: int, width: int) -> Array:
    """Zeros with room for whole tiles and vectors, none of which straddles two cache lines."""
    rows, width = rows + 2 * ROWS, width + -width % LANES
    memory = np.zeros(rows * width + 16, np.float32)
    start = (64 - np.int64(memory.ctypes.data) % 64) % 64 // 4
    return memory[start : start + rows * width].reshape(rows, width)


@kernel
def padded(matrix: Array) -> Array:
    """A copy whose rows are whole, aligned vectors."""
    rows, width = matrix.shape
    copy = scratch(rows, width)[:rows]
    for r in range(rows):
        for k in range(width):
            copy[r, k] = matrix[r, k]
    return copy


@inlined
def copy_row(source: Array, row: int, target: Array, place: int, width: int) -> None:
    whole = width - width % LANES
    for k in range(0, whole, LANES):
        store(target, (place, k), load(source, (row, k)))
    for k in range(whole, width):
        target[place, k] = source[row, k]


@inlined
def _tiles(x: Array, weight: Array, out: Array, rows: int, add: bool) -> None:
    """Eight running sums in registers keep the processor busy."""
    inner, width = weight.shape
    paired = width - width % (2 * LANES)
    for c in range(0, paired, 2 * LANES):  # tiles of four rows by two vectors
        for r in range(0, rows, ROWS):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
            for k in range(inner):
                wa, wb = load(weight, (k, c)), load(weight, (k, c + LANES))
                x0, x1 = splat(x[r, k]), splat(x[r + 1, k])
                x2, x3 = splat(x[r + 2, k]), splat(x[r + 3, k])
                a0, a1, a2, a3 = fma(x0, wa, a0), fma(x1, wa, a1), fma(x2, wa, a2), fma(x3, wa, a3)
                b0, b1, b2, b3 = fma(x0, wb, b0), fma(x1, wb, b1), fma(x2, wb, b2), fma(x3, wb, b3)
            _store_rows(out, r, c, a0, a1, a2, a3, add)
            _store_rows(out, r, c + LANES, b0, b1, b2, b3, add)
    for c in range(paired, width, LANES):  # an odd last vector: eight rows by one
        for r in range(0, rows, 2 * ROWS):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
            for k in range(inner):
                w = load(weight, (k, c))
                a0, a1 = fma(splat(x[r, k]), w, a0), fma(splat(x[r + 1, k]), w, a1)
                a2, a3 = fma(splat(x[r + 2, k]), w, a2), fma(splat(x[r + 3, k]), w, a3)
                b0, b1 = fma(splat(x[r + 4, k]), w, b0), fma(splat(x[r + 5, k]), w, b1)
                b2, b3 = fma(splat(x[r + 6, k]), w, b2), fma(splat(x[r + 7, k]), w, b3)
            _store_rows(out, r, c, a0, a1, a2, a3, add)
            _store_rows(out, r + ROWS, c, b0, b1, b2, b3, add)


@inlined
def _store_rows(out: Array, r: int, c: int, v0: Any, v1: Any, v2: Any, v3: Any, add: bool) -> None:
    if add:
        v0, v1 = v0 + load(out, (r, c)), v1 + load(out, (r + 1, c))
        v2, v3 = v2 + load(out, (r + 2, c)), v3 + load(out, (r + 3, c))
    store(out, (r, c), v0)
    store(out, (r + 1, c), v1)
    store(out, (r + 2, c), v2)
    store(out, (r + 3, c), v3)


@kernel
def multiply(x: Array, weight: Array, out: Array, rows: int) -> None:
    """`out[:rows] = x[:rows] @ weight`."""
    _tiles(x, weight, out, rows, False)


@kernel
def add_product(x: Array, y: Array, total: Array) -> None:
    """`total += x[: len(y)].T @ y`, where `total` is the start of a `scratch`."""
    _tiles(x.T, y, total, len(total), True)


@kernel
def add_transposed(weight_t: Array, bias: Array, d_weight: Array, d_bias: Array) -> None:
    """Add gradients that were gathered in scratch arrays to those in torch's layout."""
    for c in range(len(d_weight)):
        d_bias[c] += bias[0, c]
        for k in range(d_weight.shape[1]):
            d_weight[c, k] += weight_t[k, c]
