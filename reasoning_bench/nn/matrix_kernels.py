"""CPU kernels for the tall, narrow matrix products of small networks.

A BLAS library packs its operands first, which at these sizes takes nearly as long as the product.
Output widths are multiples of `LANES`.
"""

import numpy as np

from reasoning_bench.contracts.answers import Array
from reasoning_bench.nn.simd import (
    LANES,
    add_to,
    fma,
    inlined,
    kernel,
    load,
    relu,
    splat,
    store,
    through_relu,
)

ROWS = 4  # rows in a tile of `multiply`, which reads and writes up to 2 * ROWS - 1 spare ones
BLOCK = 64  # rows that a linear layer takes at a time; a multiple of 2 * ROWS


@inlined
def scratch(rows: int, width: int) -> Array:
    """Zeros with room for whole tiles, aligned so that no vector straddles two cache lines."""
    rows += 2 * ROWS
    memory = np.zeros(rows * width + 16, np.float32)
    start = (64 - np.int64(memory.ctypes.data) % 64) % 64 // 4
    return memory[start : start + rows * width].reshape(rows, width)


@kernel
def multiply(x: Array, weight: Array, out: Array, rows: int) -> None:
    """`out[:rows] = x[:rows] @ weight`. Eight running sums in registers keep the processor busy."""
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
            _store_rows(out, r, c, a0, a1, a2, a3)
            _store_rows(out, r, c + LANES, b0, b1, b2, b3)
    for c in range(paired, width, LANES):  # an odd last vector: eight rows by one
        for r in range(0, rows, 2 * ROWS):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
            for k in range(inner):
                w = load(weight, (k, c))
                a0, a1 = fma(splat(x[r, k]), w, a0), fma(splat(x[r + 1, k]), w, a1)
                a2, a3 = fma(splat(x[r + 2, k]), w, a2), fma(splat(x[r + 3, k]), w, a3)
                b0, b1 = fma(splat(x[r + 4, k]), w, b0), fma(splat(x[r + 5, k]), w, b1)
                b2, b3 = fma(splat(x[r + 6, k]), w, b2), fma(splat(x[r + 7, k]), w, b3)
            _store_rows(out, r, c, a0, a1, a2, a3)
            _store_rows(out, r + ROWS, c, b0, b1, b2, b3)


@inlined
def _store_rows(out: Array, r: int, c: int, v0: object, v1: object, v2: object, v3: object) -> None:
    store(out, (r, c), v0)
    store(out, (r + 1, c), v1)
    store(out, (r + 2, c), v2)
    store(out, (r + 3, c), v3)


@inlined
def add_product(x: Array, y: Array, product: Array, total: Array) -> None:
    """`total += x[: len(y)].T @ y`, by way of the scratch array `product`."""
    multiply(x.T, y, product, len(total))
    for k in range(len(total)):
        for c in range(0, y.shape[1], LANES):
            add_to(total, (k, c), load(product, (k, c)))


@inlined
def _copy_rows(x: Array, start: int, rows: int, tile: Array) -> None:
    width = x.shape[1]
    whole = width - width % LANES
    for r in range(rows):
        for k in range(0, whole, LANES):
            store(tile, (r, k), load(x, (start + r, k)))
        for k in range(whole, width):
            tile[r, k] = x[start + r, k]


@kernel
def linear_forward(x: Array, weight_t: Array, bias: Array, rectify: bool, out: Array) -> None:
    """`out = x @ weight_t + bias`, through a ReLU if `rectify`."""
    inputs, outputs = weight_t.shape
    tile, product = scratch(BLOCK, inputs), scratch(BLOCK, outputs)
    for start in range(0, len(x), BLOCK):
        rows = min(BLOCK, len(x) - start)
        if rows < BLOCK:  # `multiply` must not read beyond the end of x
            _copy_rows(x, start, rows, tile)
        multiply(tile if rows < BLOCK else x[start:], weight_t, product, rows)
        for r in range(rows):
            for c in range(0, outputs, LANES):
                value = load(product, (r, c)) + load(bias, (c,))
                store(out, (start + r, c), relu(value) if rectify else value)


@kernel
def linear_backward(
    x: Array,
    weight: Array,
    out: Array,
    d_out: Array,
    rectify: bool,
    d_x: Array,
    d_weight_t: Array,
    d_bias: Array,
) -> None:
    """Fills `d_x` unless it is empty, and adds to the other two gradients."""
    outputs, inputs = weight.shape
    tile, d_before = scratch(BLOCK, inputs), scratch(BLOCK, outputs)
    product = scratch(inputs, outputs)
    for start in range(0, len(x), BLOCK):
        rows = min(BLOCK, len(x) - start)
        for c in range(0, outputs, LANES):
            total = splat(0)
            for r in range(rows):
                passed = load(d_out, (start + r, c))
                if rectify:
                    passed = through_relu(load(out, (start + r, c)), passed)
                store(d_before, (r, c), passed)
                total = total + passed
            add_to(d_bias, (c,), total)
        last = start + BLOCK + 2 * ROWS > len(x)  # `multiply` must not reach beyond x or d_x
        if last:
            _copy_rows(x, start, rows, tile)
        add_product(tile if last else x[start:], d_before[:rows], product, d_weight_t)
        if d_x.size:
            multiply(d_before, weight, tile if last else d_x[start:], rows)
            if last:
                _copy_rows(tile, 0, rows, d_x[start:])
