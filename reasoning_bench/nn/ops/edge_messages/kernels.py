"""CPU kernels for a whole layer of message passing along edges, with two layers in a message.

They take one graph at a time, skip its padding, and keep nothing per edge.
`sign` is 1 for max, -1 for min and 0 for sum.
"""

from typing import Any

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
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    fma,
    if_at_most,
    if_equal,
    if_less,
    kernel,
    load,
    relu,
    splat,
    store,
    through_relu,
)

TIED, NONE = -1, -2  # in place of a winner: several messages are equal, or there is none


@kernel
def _workspace(x: Array, slots: int, first: Array, first_bias: Array) -> Any:
    """The first layer's three parts and bias, then room for one graph's values."""
    objects, inputs = x.shape[1:]
    width = len(first)
    own_t, other_t = padded(first[:, :inputs].T), padded(first[:, inputs : 2 * inputs].T)
    edge_t, bias = padded(first[:, 2 * inputs :].T), padded(first_bias.reshape(1, -1))
    rows, own, other = scratch(objects, inputs), scratch(objects, width), scratch(objects, width)
    return own_t, other_t, edge_t, bias, rows, own, other, scratch(slots, width)


@kernel
def _hidden(x: Array, features: Array, edges: Array, used: Array, real: Array, space: Any) -> int:
    """Put each real edge's first layer in `hidden` and its slot in `real`, and count them."""
    own_t, other_t, edge_t, bias, rows, own, other, hidden = space
    for u in range(len(x)):
        copy_row(x, u, rows, u, x.shape[1])
    multiply(rows, own_t, own, len(x))
    multiply(rows, other_t, other, len(x))
    count = 0
    for slot in range(len(used)):
        if used[slot]:
            v, u = edges[slot, 0], edges[slot, 1]
            for k in range(0, own.shape[1], LANES):
                total = load(own, (u, k)) + load(other, (v, k)) + load(bias, (0, k))
                for f in range(len(edge_t)):
                    total = fma(splat(features[slot, f]), load(edge_t, (f, k)), total)
                store(hidden, (count, k), relu(total))
            real[count] = slot
            count += 1
    return count


@kernel
def edges_forward(batched: Arrays, weights: Arrays) -> None:
    """`best` keeps each node's greatest message, before the bias and with `sign` applied.

    `winners` keeps which of the real edges sent it.
    """
    x, features, edges, used, out, best, winners = batched
    first, first_bias, last, last_bias, signs = weights
    (objects, width), slots, sign = out.shape[1:], used.shape[1], signs[0]
    space, real = _workspace(x, slots, first, first_bias), np.empty(slots, np.int64)
    last_t, bias = (
        padded(last.T * (sign if sign else np.float32(1))),
        padded(last_bias.reshape(1, -1)),
    )
    hidden, messages, sums = space[7], scratch(max(slots, objects), width), scratch(objects, width)
    degrees = np.empty(objects, np.int64)
    for b in range(len(x)):
        count = _hidden(x[b], features[b], edges[b], used[b], real, space)
        degrees[:], winners[b] = 0, NONE
        sums[:] = -np.inf if sign else 0
        if sign:
            multiply(hidden, last_t, messages, count)
        for i in range(count):
            u = edges[b, real[i], 1]
            degrees[u] += 1
            for k in range(0, sums.shape[1], LANES):
                if sign:
                    new, old = load(messages, (i, k)), load(sums, (u, k))
                    unbeaten = if_equal(old, new, splat(TIED), load(winners, (b, u, k)))
                    store(winners, (b, u, k), if_less(old, new, splat(i), unbeaten))
                    store(sums, (u, k), if_equal(old, old, if_at_most(new, old, old, new), old))
                else:
                    add_to(sums, (u, k), load(hidden, (i, k)))
        if not sign:  # the last layer moves outside a sum
            multiply(sums, last_t, messages, objects)
        for u in range(objects):
            for k in range(0, sums.shape[1], LANES):
                store(best, (b, u, k), load(sums, (u, k)))
                if sign:
                    store(
                        messages, (u, k), fma(splat(sign), load(sums, (u, k)), load(bias, (0, k)))
                    )
                else:
                    add_to(messages, (u, k), splat(degrees[u]) * load(bias, (0, k)))
            if degrees[u]:
                copy_row(messages, u, out[b], u, width)


@kernel
def edges_backward(batched: Arrays, weights: Arrays, totals: Arrays) -> None:
    """Only winners have a gradient. If any tie, all messages are computed again to share it."""
    x, features, edges, used, best, winners, d_out, d_x, d_features = batched
    first, first_bias, last, _, signs = weights
    (objects, width), slots, sign, inputs = d_out.shape[1:], used.shape[1], signs[0], x.shape[2]
    space, real = _workspace(x, slots, first, first_bias), np.empty(slots, np.int64)
    edge_t, rows, hidden = space[2], space[4], space[7]
    last_t, last_w = padded(last.T * sign), padded(last)
    own_w, other_w = padded(first[:, :inputs]), padded(first[:, inputs : 2 * inputs])
    d_own_t, d_other_t = scratch(inputs, width)[:inputs], scratch(inputs, width)[:inputs]
    d_edge_t, d_last_t = scratch(len(edge_t), width)[: len(edge_t)], scratch(width, width)[:width]
    d_bias, d_last_bias, d_last = scratch(1, width), scratch(1, width), scratch(width, width)
    degrees = np.empty(objects, np.int64)
    d_rows, ties = scratch(objects, width), scratch(objects, width)
    d_own, d_other = scratch(objects, width), scratch(objects, width)
    messages, d_hidden = scratch(slots, width), scratch(max(slots, objects), width)
    from_own, from_other = scratch(objects, inputs), scratch(objects, inputs)
    for b in range(len(x)):
        count = _hidden(x[b], features[b], edges[b], used[b], real, space)
        for u in range(objects):
            copy_row(d_out[b], u, d_rows, u, width)
        if sign and not (winners[b, :, :width] == TIED).any():
            _through_winners(hidden, winners[b], d_out[b], last_w, count, d_hidden, d_last)
        elif sign:
            multiply(hidden, last_t, messages, count)
            _share_among_winners(messages, best[b], edges[b], real[:count], d_rows, ties)
            add_product(hidden, messages[:count], d_last_t)
            multiply(messages, last_w, d_hidden, count)
        else:
            for u in range(objects):
                copy_row(best[b], u, ties, u, width)
            add_product(ties, d_rows[:objects], d_last_t)
            multiply(d_rows, last_w, d_hidden, objects)
        d_own[:], d_other[:], degrees[:] = 0, 0, 0
        for i in range(count):
            slot = real[i]
            v, u = edges[b, slot, 0], edges[b, slot, 1]
            degrees[u] += 1
            for k in range(0, d_own.shape[1], LANES):
                passed = through_relu(load(hidden, (i, k)), load(d_hidden, (i if sign else u, k)))
                add_to(d_own, (u, k), passed)
                add_to(d_other, (v, k), passed)
                store(hidden, (i, k), passed)
                for f in range(len(edge_t)):
                    add_to(d_edge_t, (f, k), splat(features[b, slot, f]) * passed)
            for f in range(d_features.shape[2]):
                for k in range(width):
                    d_features[b, slot, f] += hidden[i, k] * edge_t[f, k]
        add_product(rows, d_own[:objects], d_own_t)
        add_product(rows, d_other[:objects], d_other_t)
        for u in range(objects):
            for k in range(0, d_own.shape[1], LANES):
                add_to(d_bias, (0, k), load(d_own, (u, k)))
                heard = min(degrees[u], 1) if sign else degrees[u]
                add_to(d_last_bias, (0, k), splat(heard) * load(d_rows, (u, k)))
        if d_x.shape[1]:
            multiply(d_own, own_w, from_own, objects)
            multiply(d_other, other_w, from_other, objects)
            for u in range(objects):
                for k in range(0, from_own.shape[1], LANES):
                    add_to(from_own, (u, k), load(from_other, (u, k)))
                copy_row(from_own, u, d_x[b], u, inputs)
    add_transposed(np.concatenate((d_own_t, d_other_t, d_edge_t)), d_bias, totals[0], totals[1])
    add_transposed(d_last_t, d_last_bias, totals[2], totals[3])
    for c in range(width):
        for k in range(width):
            totals[2][c, k] += d_last[c, k]


@kernel
def _through_winners(
    hidden: Array,
    winners: Array,
    d_out: Array,
    last: Array,
    count: int,
    d_hidden: Array,
    d_last: Array,
) -> None:
    d_hidden[:count] = 0
    for u in range(len(d_out)):
        for c in range(d_out.shape[1]):
            if winners[u, c] >= 0:
                i, gradient = np.uint64(winners[u, c]), splat(d_out[u, c])
                for k in range(0, hidden.shape[1], LANES):
                    store(d_last, (c, k), fma(gradient, load(hidden, (i, k)), load(d_last, (c, k))))
                    store(
                        d_hidden, (i, k), fma(gradient, load(last, (c, k)), load(d_hidden, (i, k)))
                    )


@kernel
def _share_among_winners(
    messages: Array, best: Array, edges: Array, real: Array, d_rows: Array, ties: Array
) -> None:
    """Replace each message by its gradient."""
    ties[:] = 0
    for i in range(len(real)):
        u = edges[real[i], 1]
        for k in range(0, ties.shape[1], LANES):
            won = if_equal(load(messages, (i, k)), load(best, (u, k)), splat(1), splat(0))
            store(messages, (i, k), won)
            add_to(ties, (u, k), won)
    for u in range(len(best)):
        for k in range(0, ties.shape[1], LANES):
            store(ties, (u, k), load(d_rows, (u, k)) / load(ties, (u, k)))
    for i in range(len(real)):
        u = edges[real[i], 1]
        for k in range(0, ties.shape[1], LANES):
            store(messages, (i, k), load(messages, (i, k)) * load(ties, (u, k)))
