"""The middle layer of a message of three, inside the pair kernels, one receiver at a time."""

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    Arrays,
    add_product,
    add_transposed,
    multiply,
    padded,
    scratch,
)
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    inlined,
    kernel,
    load,
    relu,
    splat,
    store,
    through_relu,
)

PAIRS = 128  # pairs that are gathered before they are multiplied into the weights' gradient


@inlined
def middle_layer(hidden: Array, middle_t: Array, shift: Array, senders: int, out: Array) -> None:
    """`out = relu(hidden @ middle_t + shift)`"""
    multiply(hidden, middle_t, out, senders)
    for k in range(0, out.shape[1], LANES):
        for i in range(senders):
            store(out, (i, k), relu(load(out, (i, k)) + load(shift, (0, k))))


@kernel
def middle_gradients(middle: Array, objects: int) -> Arrays:
    """A middle layer's weights, room for some receivers' pairs, and room for its gradients."""
    width, pairs = len(middle), PAIRS + objects
    return (
        # A spare vector in each row keeps a column from falling into one set of the cache.
        scratch(pairs, width + LANES),  # hidden, the layer's input
        scratch(pairs, width),  # d_middle, the gradient before its ReLU
        padded(middle),
        scratch(objects, width),  # d_hidden
        scratch(width, width)[:width],  # d_middle_t
        scratch(1, width),  # d_bias
    )


@kernel
def through_middle(
    gradients: Arrays, start: int, u: int, senders: int, d_own: Array, d_other: Array
) -> int:
    """Carry back the pairs of `u`, whose rows begin at `start`. Returns the next free row."""
    hidden, d_middle, middle_w, d_hidden, d_middle_t, d_bias = gradients
    multiply(d_middle[start:], middle_w, d_hidden, senders)
    for k in range(0, d_own.shape[1], LANES):
        received, total = splat(0), load(d_bias, (0, k))
        for i in range(senders):
            passed = through_relu(load(hidden, (start + i, k)), load(d_hidden, (i, k)))
            add_to(d_other, (u + 1 + i, k), passed)
            received, total = received + passed, total + load(d_middle, (start + i, k))
        store(d_own, (u, k), received)
        store(d_bias, (0, k), total)
    if start + senders < PAIRS:
        return start + senders
    add_product(hidden, d_middle[: start + senders], d_middle_t)
    return 0


@kernel
def add_middle_layer(gradients: Arrays, filled: int, d_weight: Array, d_bias: Array) -> None:
    add_product(gradients[0], gradients[1][:filled], gradients[4])
    add_transposed(gradients[4], gradients[5], d_weight, d_bias)
