"""A linear layer whose output width is a multiple of `LANES`."""

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    ROWS,
    Arrays,
    add_product,
    add_transposed,
    copy_row,
    multiply,
    padded,
    scratch,
)
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    kernel,
    load,
    relu,
    splat,
    store,
    through_relu,
)

BLOCK = 64  # rows that are taken at a time; a multiple of 2 * ROWS


@kernel
def linear_forward(x: Array, weight: Array, bias: Array, rectify: bool, out: Array) -> None:
    """`out = x @ weight.T + bias`, through a ReLU if `rectify`."""
    outputs, inputs = weight.shape
    weight_t, shift = padded(weight.T), padded(bias.reshape(1, -1))
    tile, product = scratch(BLOCK, inputs), scratch(BLOCK, outputs)
    for start in range(0, len(x), BLOCK):
        rows = min(BLOCK, len(x) - start)
        for r in range(rows * (rows < BLOCK)):  # `multiply` must not read beyond the end of x
            copy_row(x, start + r, tile, r, inputs)
        multiply(tile if rows < BLOCK else x[start:], weight_t, product, rows)
        for r in range(rows):
            for c in range(0, outputs, LANES):
                value = load(product, (r, c)) + load(shift, (0, c))
                store(out, (start + r, c), relu(value) if rectify else value)


@kernel
def linear_backward(batched: Arrays, weight: Array, rectify: bool, totals: Arrays) -> None:
    """Fills `d_x` unless it is empty, and adds to the gradients of the weight and the bias."""
    x, out, d_out, d_x = batched
    outputs, inputs = weight.shape
    tile, d_before = scratch(BLOCK, inputs), scratch(BLOCK, outputs)
    d_weight_t, d_bias, whole = (
        scratch(inputs, outputs)[:inputs],
        scratch(1, outputs),
        padded(weight),
    )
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
            add_to(d_bias, (0, c), total)
        last = start + BLOCK + 2 * ROWS > len(x)  # whole tiles would reach beyond x and d_x
        for r in range(rows * last):
            copy_row(x, start + r, tile, r, inputs)
        add_product(tile if last else x[start:], d_before[:rows], d_weight_t)
        if d_x.size:
            multiply(d_before, whole, tile if last else d_x[start:], rows)
            for r in range(rows * last):
                copy_row(tile, r, d_x, start + r, inputs)
    add_transposed(d_weight_t, d_bias, totals[0], totals[1])
