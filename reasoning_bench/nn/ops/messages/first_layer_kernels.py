"""The first layer of a message on a set, for one problem at a time.

The layer is `relu(own[u] + other[v])`, with `own = A h + bias` and `other = B h`.

The problem's `size` real objects are packed into the first rows, and `u` counts those rows. The
rows of `other` are stored twice over, which makes "every object but u" a plain run of rows: the
i-th sender of `u` is row `u + 1 + i`, for `i` below `size - 1`.
"""

from typing import NamedTuple

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    add_bias_gradient,
    add_product,
    add_transposed_gradient,
    copy_row,
    fill_rows,
    multiply,
    padded,
    padded_bias,
    scratch,
    scratch_matrix,
    scratch_row,
)
from reasoning_bench.nn.ops.messages.weights import MessageWeights
from reasoning_bench.nn.ops.simd import LANES, add_to, inlined, load, relu, store, subroutine


class FirstLayer(NamedTuple):
    """The layer's weights, and its values for the problem at hand."""

    own_weight_t: Array  # [features, width]
    other_weight_t: Array  # [features, width]
    bias: Array  # [width]
    places: Array  # [size]: where in the padded problem each real object is
    inputs: Array  # [size, features]
    own: Array  # [size, width]
    other: Array  # [2 * size, width]


class FirstLayerGradients(NamedTuple):
    """What the layer's backward pass works with."""

    own_weight: Array  # [width, features]
    other_weight: Array  # [width, features]
    # For the problem at hand:
    d_own: Array  # [size, width]
    d_other: Array  # [2 * size, width]
    d_h_via_own: Array  # [size, features]
    d_h_via_other: Array  # [size, features]
    # Summed over problems:
    d_own_weight_t: Array  # [features, width]
    d_other_weight_t: Array  # [features, width]
    d_bias: Array  # [width]


@inlined
def make_first_layer(weights: MessageWeights, objects: int) -> FirstLayer:
    """Lay out the weights for `multiply`, and make room for a problem of up to `objects`."""
    width = len(weights.first)
    features = weights.first.shape[1] // 2
    return FirstLayer(
        own_weight_t=padded(weights.first[:, :features].T),
        other_weight_t=padded(weights.first[:, features:].T),
        bias=padded_bias(weights.first_bias),
        places=np.empty(objects, np.int64),
        inputs=scratch(objects, features),
        own=scratch(objects, width),
        other=scratch(2 * objects, width),
    )


@inlined
def make_first_layer_gradients(weights: MessageWeights, objects: int) -> FirstLayerGradients:
    """Make room for the layer's gradients, which start as zeros."""
    width = len(weights.first)
    features = weights.first.shape[1] // 2
    return FirstLayerGradients(
        own_weight=padded(weights.first[:, :features]),
        other_weight=padded(weights.first[:, features:]),
        d_own=scratch(objects, width),
        d_other=scratch(2 * objects, width),
        d_h_via_own=scratch(objects, features),
        d_h_via_other=scratch(objects, features),
        d_own_weight_t=scratch_matrix(features, width),
        d_other_weight_t=scratch_matrix(features, width),
        d_bias=scratch_row(width),
    )


@subroutine
def first_layer_forward(layer: FirstLayer, h: Array, mask: Array) -> int:
    """Pack one problem's real objects, compute their `own` and `other`, and return their number."""
    size = _pack_real_objects(h, mask, layer.inputs, layer.places)
    multiply(layer.inputs, layer.own_weight_t, layer.own, size)
    multiply(layer.inputs, layer.other_weight_t, layer.other, size)
    for u in range(size):
        for k in range(0, layer.own.shape[1], LANES):
            add_to(layer.own, (u, k), load(layer.bias, (k,)))
            store(layer.other, (size + u, k), load(layer.other, (u, k)))
    return size


@subroutine
def _pack_real_objects(h: Array, mask: Array, inputs: Array, places: Array) -> int:
    """Copy the real rows of `h` to the first rows of `inputs`, and return their number."""
    objects, features = h.shape
    size = 0
    for place in range(objects):
        if mask[place]:
            copy_row(h, place, inputs, size, features)
            places[size] = place
            size += 1
    return size


@subroutine
def first_layer_pairs(layer: FirstLayer, u: int, senders: int, hidden: Array, start: int) -> None:
    """Compute `hidden[start + i] = relu(own[u] + other[v])` for the i-th sender `v` of `u`."""
    for k in range(0, layer.own.shape[1], LANES):
        own = load(layer.own, (u, k))
        for i in range(senders):
            other = load(layer.other, (u + 1 + i, k))
            store(hidden, (start + i, k), relu(own + other))


@subroutine
def first_layer_some_pairs(layer: FirstLayer, u: int, senders: Array, hidden: Array) -> None:
    """Compute `hidden[i] = relu(own[u] + other[senders[i]])`."""
    for k in range(0, layer.own.shape[1], LANES):
        own = load(layer.own, (u, k))
        for i in range(len(senders)):
            store(hidden, (i, k), relu(own + load(layer.other, (senders[i], k))))


@subroutine
def first_layer_backward(
    layer: FirstLayer, gradients: FirstLayerGradients, size: int, d_h: Array
) -> None:
    """Carry `d_own` and `d_other` back to the weights and, unless it is empty, to `d_h`."""
    d_own = gradients.d_own
    d_other = gradients.d_other
    for u in range(size):
        for k in range(0, d_own.shape[1], LANES):
            add_to(d_other, (u, k), load(d_other, (size + u, k)))  # join the two copies of a row
            add_to(gradients.d_bias, (k,), load(d_own, (u, k)))
    add_product(layer.inputs, d_own[:size], gradients.d_own_weight_t)
    add_product(layer.inputs, d_other[:size], gradients.d_other_weight_t)

    if d_h.size > 0:
        features = d_h.shape[1]
        multiply(d_own, gradients.own_weight, gradients.d_h_via_own, size)
        multiply(d_other, gradients.other_weight, gradients.d_h_via_other, size)
        for u in range(size):
            for k in range(0, features, LANES):
                add_to(gradients.d_h_via_own, (u, k), load(gradients.d_h_via_other, (u, k)))
            copy_row(gradients.d_h_via_own, u, d_h, layer.places[u], features)

    fill_rows(d_other, 0, 2 * size, 0)  # the next problem adds to it


@subroutine
def add_first_layer_gradients(gradients: FirstLayerGradients, d_weights: MessageWeights) -> None:
    """Add what was gathered over all problems to the gradients in torch's layout."""
    features = len(gradients.d_own_weight_t)
    add_transposed_gradient(gradients.d_own_weight_t, d_weights.first, 0)
    add_transposed_gradient(gradients.d_other_weight_t, d_weights.first, features)
    add_bias_gradient(gradients.d_bias, d_weights.first_bias)
