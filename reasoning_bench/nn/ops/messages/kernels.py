"""CPU kernels for a whole layer of message passing on complete graphs.

They take one problem at a time, and within it one receiver, so that nothing about pairs leaves the
cache.

Each kernel takes tuples: arrays with a batch axis, weights as torch lays them out, and for a
backward pass the weights' gradients to add to. Widths are padded to whole vectors inside.
"""

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    Arrays,
    add_product,
    add_transposed,
    copy_row,
    multiply,
    padded,
    scratch,
)
from reasoning_bench.nn.ops.messages.first_layer_kernels import (
    add_first_layer,
    first_layer,
    first_layer_gradients,
    project,
    unproject,
)
from reasoning_bench.nn.ops.messages.middle_layer_kernels import (
    add_middle_layer,
    middle_gradients,
    middle_layer,
    through_middle,
)
from reasoning_bench.nn.ops.simd import (
    LANES,
    active_lanes,
    add_to,
    if_equal,
    if_less,
    inlined,
    keep_lanes,
    kernel,
    load,
    relu,
    splat,
    store,
    through_relu,
)

TIED, POISONED = -1, -2  # in place of a winner: several messages are equal, or one is NaN


@inlined
def pair_hidden(own: Array, other: Array, u: int, senders: int, hidden: Array, start: int) -> None:
    """`hidden[start + i] = relu(own[u] + other[v])` for the i-th sender `v` of `u`."""
    for k in range(0, own.shape[1], LANES):
        mine = load(own, (u, k))
        for i in range(senders):
            store(hidden, (start + i, k), relu(mine + load(other, (u + 1 + i, k))))


@kernel
def sum_forward(batched: Arrays, weights: Arrays) -> None:
    """Sum aggregation, with two layers in a message or, unless `middle` is empty, three.

    The last layer acts after the sum, on `pooled`. Unless it is empty, `active` gets a bit for each
    of the middle layer's ReLUs, which spares the backward pass one matrix product in four.
    """
    x, mask, out, pooled, active = batched
    first, first_bias, middle, middle_bias, last, last_bias = weights
    objects, width = out.shape[1:]
    out_rows = out.reshape(-1, width)
    layer, real = first_layer(first, first_bias, objects), np.empty(objects, np.int64)
    own, other = layer[4], layer[5]
    middle_t, shift = padded(middle.T), padded(middle_bias.reshape(1, -1))
    last_t, bias = padded(last.T), padded(last_bias.reshape(1, -1))
    hidden, product, sums = (
        scratch(objects, width),
        scratch(objects, width),
        scratch(objects, width),
    )
    for b in range(len(x)):
        size = project(x[b], mask[b], real, layer)
        if not middle.size:
            _sum_pairs(own, other, size, sums)
        for u in range(size * (middle.size > 0)):
            pair_hidden(own, other, u, size - 1, hidden, 0)
            multiply(hidden, middle_t, product, size - 1)
            for k in range(0, own.shape[1], LANES):
                total = splat(0)
                for i in range(size - 1):
                    value = load(product, (i, k)) + load(shift, (0, k))
                    total = total + relu(value)
                    if active.size:
                        active[b, u, k // LANES, i] = active_lanes(value)
                store(sums, (u, k), total)
        multiply(sums, last_t, product, size)
        for u in range(size):
            for k in range(0, own.shape[1], LANES):
                store(pooled, (b, u, k), load(sums, (u, k)))
                add_to(product, (u, k), splat(size - 1) * load(bias, (0, k)))
            copy_row(product, u, out_rows, b * objects + real[u], width)


@kernel
def _sum_pairs(own: Array, other: Array, size: int, sums: Array) -> None:
    """`sums[u] = sum over v of relu(own[u] + other[v])`, for two receivers at a time.

    One running sum would wait for each addition in turn. Rows from `size` on are spare.
    """
    for k in range(0, own.shape[1], LANES):
        for u in range(0, size, 2):
            mine, next_mine = load(own, (u, k)), load(own, (u + 1, k))
            total = next_total = splat(0)
            for v in range(u + 1, u + size):
                total = total + relu(mine + load(other, (v, k)))
                next_total = next_total + relu(next_mine + load(other, (v + 1, k)))
            store(sums, (u, k), total)
            store(sums, (u + 1, k), next_total)


@kernel
def _sum_pair_gradients(
    own: Array, other: Array, size: int, d_sums: Array, d_own: Array, d_other: Array
) -> None:
    """Whoever sends to `u` also hears from `u`, so both of its gradients add up in registers."""
    for k in range(0, own.shape[1], LANES):
        for u in range(size):
            own_u, other_u, d_u = load(own, (u, k)), load(other, (u, k)), load(d_sums, (u, k))
            received = sent = splat(0)
            for start, stop in ((0, u), (u + 1, size)):
                for v in range(start, stop):
                    received = received + through_relu(own_u + load(other, (v, k)), d_u)
                    sent = sent + through_relu(load(own, (v, k)) + other_u, load(d_sums, (v, k)))
            store(d_own, (u, k), received)
            store(d_other, (u, k), sent)


@kernel
def sum_backward(batched: Arrays, weights: Arrays, totals: Arrays) -> None:
    x, mask, d_out, d_x, pooled, active = batched
    first, first_bias, middle, _, last, _ = weights
    objects, width = d_out.shape[1:]
    d_out_rows = d_out.reshape(-1, width)
    layer, real = first_layer(first, first_bias, objects), np.empty(objects, np.int64)
    gradients = first_layer_gradients(first, objects)
    own, other, d_own, d_other = layer[4], layer[5], gradients[0], gradients[1]
    last_w, inner = padded(last), middle_gradients(middle, objects)
    d_last_t, d_last_bias = scratch(width, width)[:width], scratch(1, width)
    sums, d_rows, d_sums = scratch(objects, width), scratch(objects, width), scratch(objects, width)
    hidden, d_middle, filled = inner[0], inner[1], 0
    for b in range(len(x)):
        size = project(x[b], mask[b], real, layer)
        for u in range(size):
            copy_row(d_out_rows, b * objects + real[u], d_rows, u, width)
            for k in range(0, own.shape[1], LANES):
                store(sums, (u, k), load(pooled, (b, u, k)))
                add_to(d_last_bias, (0, k), splat(size - 1) * load(d_rows, (u, k)))
        add_product(sums, d_rows[:size], d_last_t)
        multiply(d_rows, last_w, d_sums, size)
        if not middle.size:
            _sum_pair_gradients(own, other, size, d_sums, d_own, d_other)
        for u in range(size * (middle.size > 0)):
            pair_hidden(own, other, u, size - 1, hidden, filled)
            for k in range(0, own.shape[1], LANES):
                for i in range(size - 1):
                    passed = keep_lanes(active[b, u, k // LANES, i], load(d_sums, (u, k)))
                    store(d_middle, (filled + i, k), passed)
            filled = through_middle(inner, filled, u, size - 1, d_own, d_other)
        unproject(layer[3], real, size, gradients, d_x[b])
    add_first_layer(gradients, totals[0], totals[1])
    add_middle_layer(inner, filled, totals[2], totals[3])
    add_transposed(d_last_t, d_last_bias, totals[4], totals[5])


@kernel
def max_forward(batched: Arrays, weights: Arrays) -> None:
    """Max aggregation, or min if `sign` is -1. As under sum, `middle` may be empty.

    `winners[u, c]` is the row of `other` that won channel `c`, or else `TIED` or `POISONED`.
    """
    x, mask, out, winners = batched
    first, first_bias, middle, middle_bias, last, last_bias, sign = weights
    objects, width = out.shape[1:]
    out_rows = out.reshape(-1, width)
    layer, real = first_layer(first, first_bias, objects), np.empty(objects, np.int64)
    own, other = layer[4], layer[5]
    last_t, bias = padded(last.T * sign[0]), padded(last_bias.reshape(1, -1))
    middle_t, shift = padded(middle.T), padded(middle_bias.reshape(1, -1))
    hidden, messages, result = scratch(objects, width), scratch(objects, width), scratch(1, width)
    deepest = scratch(objects, width) if middle.size else hidden  # what the last layer reads
    for b in range(len(x)):
        size = project(x[b], mask[b], real, layer)
        for u in range(size * (size > 1)):
            pair_hidden(own, other, u, size - 1, hidden, 0)
            if middle.size:
                middle_layer(hidden, middle_t, shift, size - 1, deepest)
            multiply(deepest, last_t, messages, size - 1)
            for c in range(0, own.shape[1], LANES):
                best, winner, poison, sender = splat(-np.inf), splat(TIED), splat(0), splat(u)
                for i in range(size - 1):
                    message, sender = load(messages, (i, c)), sender + splat(1)
                    unbeaten = if_equal(best, message, splat(TIED), winner)
                    winner = if_less(best, message, sender, unbeaten)
                    best = if_less(best, message, message, best)
                    poison = if_equal(message, message, poison, message)  # keeps any NaN
                store(result, (0, c), splat(sign[0]) * (best + poison) + load(bias, (0, c)))
                store(winners, (b, u, c), if_equal(poison, poison, winner, splat(POISONED)))
            copy_row(result, 0, out_rows, b * objects + real[u], width)


@inlined
def _unsettled(winner: float, gradient: float) -> bool:
    """A trained network ties often, but seldom where there is a gradient to share."""
    return (winner == POISONED) | ((winner == TIED) & (gradient != 0))


@kernel
def max_backward(batched: Arrays, weights: Arrays, totals: Arrays) -> None:
    """Only winning messages have a gradient. Those that tie share it evenly, as in PyG."""
    x, mask, d_out, d_x, winners = batched
    first, first_bias, middle, middle_bias, last, _, sign = weights
    objects, width = d_out.shape[1:]
    layer, real = first_layer(first, first_bias, objects), np.empty(objects, np.int64)
    gradients = first_layer_gradients(first, objects)
    own, other, d_own, d_other = layer[4], layer[5], gradients[0], gradients[1]
    last_t, last_w, d_last = padded(last.T * sign[0]), padded(last), scratch(width, width)
    middle_t, shift = padded(middle.T), padded(middle_bias.reshape(1, -1))
    inner = middle_gradients(middle, objects)
    hidden, d_middle, filled = inner[0], inner[1], 0
    deepest, messages = scratch(objects, width), scratch(objects, width)
    senders, channels = np.empty(objects * width, np.uint32), np.empty(objects * width, np.uint32)
    shares, d_last_bias = np.empty(objects * width, np.float32), totals[5]
    for b in range(len(x)):
        size = project(x[b], mask[b], real, layer)
        for u in range(size * (size > 1)):
            wins, row, tied = 0, real[u], False
            for c in range(width):  # without branches, which the processor could not predict
                gradient, winner = d_out[b, row, c], winners[b, u, c]
                d_last_bias[c] += gradient
                senders[wins], channels[wins], shares[wins] = np.int32(winner), c, gradient
                wins += (winner >= 0) & (gradient != 0)  # under a max readout, most are zero
                tied |= _unsettled(winner, gradient)
            deep = middle.size > 0 and (tied or wins > 0)
            if deep:
                pair_hidden(own, other, u, size - 1, hidden, filled)
                middle_layer(hidden[filled:], middle_t, shift, size - 1, deepest)
            elif tied:
                pair_hidden(own, other, u, size - 1, deepest, 0)
            if tied:
                multiply(deepest, last_t, messages, size - 1)
            for c in range(width * tied):
                if not _unsettled(winners[b, u, c], d_out[b, row, c]):
                    continue
                best, before = np.max(messages[: size - 1, c]), wins
                for i in range(size - 1):
                    if messages[i, c] == best or best != best:
                        senders[wins], channels[wins] = u + 1 + i, c
                        wins += 1
                for i in range(before, wins):
                    shares[i] = d_out[b, row, c] / (wins - before) if best == best else best
            if deep:
                d_middle[filled : filled + size - 1] = 0
                for k in range(0, own.shape[1], LANES):
                    for i in range(wins):
                        share, pair = splat(shares[i]), np.int64(senders[i]) - u - 1
                        value = load(deepest, (pair, k))
                        add_to(d_last, (channels[i], k), share * value)
                        passed = through_relu(value, share * load(last_w, (channels[i], k)))
                        add_to(d_middle, (filled + pair, k), passed)
                filled = through_middle(inner, filled, u, size - 1, d_own, d_other)
                continue
            for k in range(0, own.shape[1], LANES):
                mine, received = load(own, (u, k)), splat(0)
                for i in range(wins):
                    share, value = splat(shares[i]), mine + load(other, (senders[i], k))
                    add_to(d_last, (channels[i], k), share * relu(value))
                    passed = through_relu(value, share * load(last_w, (channels[i], k)))
                    add_to(d_other, (senders[i], k), passed)
                    received = received + passed
                store(d_own, (u, k), received)
        if size > 1:
            unproject(layer[3], real, size, gradients, d_x[b])
    add_first_layer(gradients, totals[0], totals[1])
    add_middle_layer(inner, filled, totals[2], totals[3])
    for c in range(width):
        for k in range(width):
            totals[4][c, k] += d_last[c, k]
