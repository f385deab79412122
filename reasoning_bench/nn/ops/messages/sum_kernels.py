"""CPU kernels for a whole layer of message passing on a set, under sum.

The last layer of a message is linear, so it moves outside the sum:

    hidden[u, v] = relu(own[u] + other[v]), then through the middle layer if there is one
    sums[u] = sum over the senders v of hidden[u, v]
    out[u] = last @ sums[u] + senders * last_bias

The kernels take one problem at a time, and within it one receiver, so that nothing about pairs
leaves the cache. Inside them, widths are padded to whole vectors.
"""

from typing import NamedTuple

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    add_bias_gradient,
    add_product,
    add_transposed_gradient,
    copy_row,
    copy_rows,
    multiply,
    padded,
    padded_bias,
    scratch,
    scratch_matrix,
    scratch_row,
)
from reasoning_bench.nn.ops.messages.first_layer_kernels import (
    FirstLayer,
    FirstLayerGradients,
    add_first_layer_gradients,
    first_layer_backward,
    first_layer_forward,
    first_layer_pairs,
    make_first_layer,
    make_first_layer_gradients,
)
from reasoning_bench.nn.ops.messages.middle_layer_kernels import (
    add_middle_layer_gradients,
    make_middle_layer,
    make_middle_layer_gradients,
    middle_layer_backward,
)
from reasoning_bench.nn.ops.messages.weights import MessageWeights
from reasoning_bench.nn.ops.simd import (
    LANES,
    active_lanes,
    add_to,
    keep_lanes,
    kernel,
    load,
    relu,
    splat,
    store,
    subroutine,
    through_relu,
)
from reasoning_bench.nn.ops.sparse_kernels import multiply_sparse


class SumForwardArrays(NamedTuple):
    """The arrays of `sum_forward` that have a batch axis.

    `active` has a bit for each of the middle layer's ReLUs, which spares the backward pass one
    matrix product in four. It is empty if there is no middle layer, or no backward pass.
    """

    h: Array  # [batch, objects, features]
    mask: Array  # [batch, objects]
    out: Array  # [batch, objects, width], zeros at first
    # Written for the backward pass:
    sums: Array  # [batch, receivers, padded width]
    active: Array  # [batch, receivers, vectors, senders]


class SumBackwardArrays(NamedTuple):
    """The arrays of `sum_backward` that have a batch axis."""

    h: Array
    mask: Array
    sums: Array
    active: Array
    d_out: Array
    d_h: Array  # zeros at first, or empty if it is not needed


@kernel
def sum_forward(batch: SumForwardArrays, weights: MessageWeights) -> None:
    """Compute `out`, and keep `sums` and `active` for the backward pass."""
    problems, objects, width = batch.out.shape
    has_middle = weights.middle.size > 0
    first = make_first_layer(weights, objects)
    middle = make_middle_layer(weights)
    last_t = padded(weights.last.T)
    last_bias = padded_bias(weights.last_bias)
    hidden = scratch(objects, width)  # [senders, width]
    product = scratch(objects, width)  # [senders, width]
    sums = scratch(objects, width)  # [receivers, width]
    result = scratch(objects, width)  # [receivers, width]

    for b in range(problems):
        size = first_layer_forward(first, batch.h[b], batch.mask[b])
        senders = size - 1
        if has_middle:
            active = batch.active[b]
            for u in range(size):
                first_layer_pairs(first, u, senders, hidden, 0)
                multiply_sparse(hidden, middle.weight_t, product, senders)
                _sum_middle_layer(product, middle.bias, u, senders, sums, active)
        else:
            _sum_first_layer(first, size, sums)
        copy_rows(sums, batch.sums[b], size, sums.shape[1])
        multiply(sums, last_t, result, size)
        _write_out(result, last_bias, first.places, size, batch.out[b])


@subroutine
def _sum_first_layer(first: FirstLayer, size: int, sums: Array) -> None:
    """Compute `sums[u] = sum over v of relu(own[u] + other[v])`, for two receivers at a time.

    One running sum would wait for each addition in turn. If `size` is odd, a spare row joins in.
    """
    for k in range(0, sums.shape[1], LANES):
        for u in range(0, size, 2):
            own = load(first.own, (u, k))
            next_own = load(first.own, (u + 1, k))
            total = splat(0)
            next_total = splat(0)
            for v in range(u + 1, u + size):
                total = total + relu(own + load(first.other, (v, k)))
                next_total = next_total + relu(next_own + load(first.other, (v + 1, k)))
            store(sums, (u, k), total)
            store(sums, (u + 1, k), next_total)


@subroutine
def _sum_middle_layer(
    product: Array, bias: Array, u: int, senders: int, sums: Array, active: Array
) -> None:
    """Compute `sums[u] = sum over i of relu(product[i] + bias)`, and note the active ReLUs."""
    for k in range(0, sums.shape[1], LANES):
        bias_vector = load(bias, (k,))
        total = splat(0)
        for i in range(senders):
            value = load(product, (i, k)) + bias_vector
            total = total + relu(value)
            if active.size > 0:
                active[u, k // LANES, i] = active_lanes(value)
        store(sums, (u, k), total)


@subroutine
def _write_out(result: Array, bias: Array, places: Array, size: int, out: Array) -> None:
    """Add the bias once for each sender, and unpack the rows to their places in the problem."""
    senders = splat(size - 1)
    for u in range(size):
        for c in range(0, result.shape[1], LANES):
            add_to(result, (u, c), senders * load(bias, (c,)))
        copy_row(result, u, out, places[u], out.shape[1])


@kernel
def sum_backward(
    batch: SumBackwardArrays, weights: MessageWeights, d_weights: MessageWeights
) -> None:
    """Fill `d_h` and add to `d_weights`. The first layer is computed again, not stored."""
    problems, objects, width = batch.d_out.shape
    has_middle = weights.middle.size > 0
    first = make_first_layer(weights, objects)
    d_first = make_first_layer_gradients(weights, objects)
    d_middle = make_middle_layer_gradients(weights, objects)
    last = padded(weights.last)
    d_last_t = scratch_matrix(width, width)
    d_last_bias = scratch_row(width)
    sums = scratch(objects, width)  # [receivers, width], as are the next two
    d_sums = scratch(objects, width)
    d_result = scratch(objects, width)
    rows_of_other = np.arange(2 * objects, dtype=np.uint32)
    queued = 0  # pairs in the middle layer's queue

    for b in range(problems):
        size = first_layer_forward(first, batch.h[b], batch.mask[b])
        senders = size - 1

        _read_d_out(batch.d_out[b], first.places, size, d_result, d_last_bias)
        copy_rows(batch.sums[b], sums, size, sums.shape[1])
        add_product(sums, d_result[:size], d_last_t)
        multiply(d_result, last, d_sums, size)

        if has_middle:
            active = batch.active[b]
            for u in range(size):
                first_layer_pairs(first, u, senders, d_middle.inputs, queued)
                _sum_middle_layer_backward(d_sums, active, u, senders, d_middle.d_product, queued)
                all_senders = rows_of_other[u + 1 : u + size]
                queued = middle_layer_backward(d_middle, queued, u, all_senders, d_first)
        else:
            _sum_first_layer_backward(first, size, d_sums, d_first)
        first_layer_backward(first, d_first, size, batch.d_h[b])

    add_first_layer_gradients(d_first, d_weights)
    add_middle_layer_gradients(d_middle, queued, d_weights)
    add_transposed_gradient(d_last_t, d_weights.last, 0)
    add_bias_gradient(d_last_bias, d_weights.last_bias)


@subroutine
def _read_d_out(d_out: Array, places: Array, size: int, d_result: Array, d_bias: Array) -> None:
    """Pack the real rows of `d_out`, and add each to the bias's gradient once for each sender."""
    senders = splat(size - 1)
    for u in range(size):
        copy_row(d_out, places[u], d_result, u, d_out.shape[1])
        for c in range(0, d_result.shape[1], LANES):
            add_to(d_bias, (c,), senders * load(d_result, (u, c)))


@subroutine
def _sum_middle_layer_backward(
    d_sums: Array, active: Array, u: int, senders: int, d_product: Array, start: int
) -> None:
    """Give the i-th sender's row, `d_product[start + i]`, the part of `d_sums[u]` that passes."""
    for k in range(0, d_sums.shape[1], LANES):
        d_sum = load(d_sums, (u, k))
        for i in range(senders):
            store(d_product, (start + i, k), keep_lanes(active[u, k // LANES, i], d_sum))


@subroutine
def _sum_first_layer_backward(
    first: FirstLayer, size: int, d_sums: Array, d_first: FirstLayerGradients
) -> None:
    """Compute `d_own` and `d_other` from `d_sums`.

    Whoever sends to `u` also receives from `u`, so one pass over the other objects adds up both
    gradients of `u` in registers.
    """
    for k in range(0, d_sums.shape[1], LANES):
        for u in range(size):
            own = load(first.own, (u, k))
            other = load(first.other, (u, k))
            d_sum = load(d_sums, (u, k))
            d_own = splat(0)
            d_other = splat(0)
            for start, stop in ((0, u), (u + 1, size)):  # the objects before u, then those after
                for v in range(start, stop):
                    received = own + load(first.other, (v, k))
                    sent = load(first.own, (v, k)) + other
                    d_own = d_own + through_relu(received, d_sum)
                    d_other = d_other + through_relu(sent, load(d_sums, (v, k)))
            store(d_first.d_own, (u, k), d_own)
            store(d_first.d_other, (u, k), d_other)
