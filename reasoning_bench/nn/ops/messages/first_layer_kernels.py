"""The first message layer inside the pair kernels, one problem at a time: `own[u] + other[v]`.

The rows of `other` are stored twice over, which makes "every object but u" the plain run of rows
from `u + 1` to `u + size - 1`.
"""

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    Arrays,
    add_product,
    copy_row,
    multiply,
    padded,
    scratch,
)
from reasoning_bench.nn.ops.simd import LANES, add_to, kernel, load, splat, store


@kernel
def first_layer(weight: Array, bias: Array, objects: int) -> Arrays:
    """The first layer's weights, transposed, and room for one problem's rows."""
    width, features = len(weight), weight.shape[1] // 2
    own_t, other_t = padded(weight[:, :features].T), padded(weight[:, features:].T)
    rows = scratch(objects, features), scratch(objects, width), scratch(2 * objects, width)
    return own_t, other_t, padded(bias.reshape(1, -1)), rows[0], rows[1], rows[2]


@kernel
def project(x: Array, mask: Array, real: Array, layer: Arrays) -> int:
    """Fill `own` and `other` for one problem, list its real objects, and return their number."""
    own_t, other_t, bias, inputs, own, other = layer
    size = 0
    for u in range(len(mask)):
        if mask[u]:
            copy_row(x, u, inputs, size, x.shape[1])
            real[size] = u
            size += 1
    multiply(inputs, own_t, own, size)
    multiply(inputs, other_t, other, size)
    for u in range(size):
        for k in range(0, own.shape[1], LANES):
            add_to(own, (u, k), load(bias, (0, k)))
            store(other, (size + u, k), load(other, (u, k)))
    return size


@kernel
def first_layer_gradients(weight: Array, objects: int) -> Arrays:
    """The first layer's weights, and room for its gradients."""
    width, features = len(weight), weight.shape[1] // 2
    return (
        scratch(objects, width),  # d_own
        scratch(2 * objects, width),  # d_other
        padded(weight[:, :features]),
        padded(weight[:, features:]),
        scratch(objects, features),  # d_x by way of own
        scratch(objects, features),  # d_x by way of other
        scratch(features, width)[:features],  # d_own_t
        scratch(features, width)[:features],  # d_other_t
        scratch(1, width),  # d_bias
    )


@kernel
def unproject(inputs: Array, real: Array, size: int, gradients: Arrays, d_x: Array) -> None:
    """Carry `d_own` and `d_other` back through the first layer, and clear `d_other`."""
    d_own, d_other, own_w, other_w, via_own, via_other, d_own_t, d_other_t, d_bias = gradients
    for u in range(size):
        for k in range(0, d_own.shape[1], LANES):
            add_to(d_other, (u, k), load(d_other, (size + u, k)))
            add_to(d_bias, (0, k), load(d_own, (u, k)))
    add_product(inputs, d_own[:size], d_own_t)
    add_product(inputs, d_other[:size], d_other_t)
    if d_x.size:
        multiply(d_own, own_w, via_own, size)
        multiply(d_other, other_w, via_other, size)
        for u in range(size):
            for k in range(0, via_own.shape[1], LANES):
                add_to(via_own, (u, k), load(via_other, (u, k)))
            copy_row(via_own, u, d_x, real[u], d_x.shape[1])
    for u in range(2 * size):
        for k in range(0, d_own.shape[1], LANES):
            store(d_other, (u, k), splat(0))


@kernel
def add_first_layer(gradients: Arrays, d_weight: Array, d_bias: Array) -> None:
    features = d_weight.shape[1] // 2
    for c in range(len(d_weight)):
        d_bias[c] += gradients[8][0, c]
        for k in range(features):
            d_weight[c, k] += gradients[6][k, c]
            d_weight[c, features + k] += gradients[7][k, c]
