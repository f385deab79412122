"""Matrix products that skip the zeros of `x`, for what has come through a ReLU.

More than half of such numbers are zeros. The sums are those of `matrix_kernels.py` to the last bit,
as the other terms are added in the same order. A narrow product is left to those kernels, since
finding the zeros would take longer than multiplying by them.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import add_product, multiply
from reasoning_bench.nn.ops.simd import (
    LANES,
    Vector,
    fma,
    inlined,
    kernel,
    load,
    nonzero_lanes,
    splat,
    store,
)

WORD = 64  # bits, each of which says whether one number of `x` is not zero
STRIP = 4 * LANES  # columns

Strip = tuple[Vector, Vector, Vector, Vector]  # running sums that lie side by side in one row
Strips = tuple[Strip, Strip]  # the second counts only if the width has room for it


@kernel
def multiply_sparse(x: Array, weight: Array, out: Array, rows: int) -> None:
    """Do what `multiply` does."""
    inner, width = weight.shape
    if inner % WORD != 0 or width % STRIP != 0:
        multiply(x, weight, out, rows)
        return
    for row in range(rows):
        for c in range(0, width, 2 * STRIP):
            sums = _zeros()
            for first in range(0, inner, WORD):
                bits = np.uint64(0)
                for k in range(0, WORD, LANES):
                    bits |= nonzero_lanes(load(x, (row, first + k))) << np.uint64(k)
                sums = _add_terms(sums, x, row, first, bits, weight, c)
            _store(sums, out, row, c, False)


@kernel
def add_sparse_product(x: Array, y: Array, total: Array) -> None:
    """Do what `add_product` does."""
    rows, width = y.shape
    columns = len(total)
    if columns % WORD != 0 or width % STRIP != 0:
        add_product(x, y, total)
        return
    bits = np.zeros((rows // WORD + 1, columns), np.uint64)  # of each column of `x`
    for row in range(rows):
        words = bits[row // WORD]
        place = np.uint64(row % WORD)
        for k in range(columns):
            words[k] |= np.uint64(x[row, k] != 0) << place

    x_t = x.T
    for k in range(columns):
        for c in range(0, width, 2 * STRIP):
            sums = _zeros()
            for word in range(len(bits)):
                sums = _add_terms(sums, x_t, k, word * WORD, bits[word, k], y, c)
            _store(sums, total, k, c, True)


@inlined
def _zeros() -> Strips:
    zero = splat(0)
    return (zero, zero, zero, zero), (zero, zero, zero, zero)


@inlined
def _add_terms(
    sums: Strips, x: Array, row: int, first: int, bits: np.uint64, weight: Array, c: int
) -> Strips:
    """Add `x[row, k] * weight[k]`, from column `c` on, for each `k` that has a bit."""
    left, right = sums
    has_right = c + STRIP < weight.shape[1]
    while bits:
        k = np.uint64(first) + trailing_zeros(bits)
        bits &= bits - np.uint64(1)  # clears that bit
        left = _add_term_to_strip(left, x[row, k], weight, k, c)
        if has_right:
            right = _add_term_to_strip(right, x[row, k], weight, k, c + STRIP)
    return left, right


@inlined
def _store(sums: Strips, out: Array, row: int, c: int, accumulate: bool) -> None:
    left, right = sums
    _store_strip(left, out, row, c, accumulate)
    if c + STRIP < out.shape[1]:
        _store_strip(right, out, row, c + STRIP, accumulate)


@inlined
def _add_term_to_strip(strip: Strip, factor: float, weight: Array, k: np.uint64, c: int) -> Strip:
    """Add `factor * weight[k]`, from column `c` on, to a strip."""
    factors = splat(factor)
    return (
        fma(factors, load(weight, (k, c)), strip[0]),
        fma(factors, load(weight, (k, c + LANES)), strip[1]),
        fma(factors, load(weight, (k, c + 2 * LANES)), strip[2]),
        fma(factors, load(weight, (k, c + 3 * LANES)), strip[3]),
    )


@inlined
def _store_strip(strip: Strip, out: Array, row: int, c: int, accumulate: bool) -> None:
    """Write a strip to `out[row, c]` and onwards, or add it if `accumulate`."""
    for vector in strip:
        if accumulate:
            vector = vector + load(out, (row, c))
        store(out, (row, c), vector)
        c += LANES
