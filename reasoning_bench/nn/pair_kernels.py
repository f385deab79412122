"""CPU kernels for message passing on complete graphs.

They take the first message layer in its factorised form, `own[u] + other[v]`, both
[batch, objects, width], and work through one receiver `u` at a time, so that its messages never
leave the first-level cache. Widths are multiples of `LANES`. Results go into arrays of zeros.
"""

import numpy as np

from reasoning_bench.contracts.answers import Array
from reasoning_bench.nn.matrix_kernels import add_product, multiply, scratch
from reasoning_bench.nn.simd import (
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

PAIRS = 128  # pairs in a tile of `deep_sum_backward`


@inlined
def find_senders(mask: Array, b: int, u: int, senders: Array) -> int:
    """List the real objects other than `u`, and return their number. Padding receives nothing."""
    count = 0
    if mask[b, u]:
        for v in range(mask.shape[1]):
            if mask[b, v] and v != u:
                senders[count] = v
                count += 1
    return count


@inlined
def first_layer(
    own: Array, other: Array, b: int, u: int, senders: Array, count: int, hidden: Array
) -> None:
    """`hidden[i] = relu(own[u] + other[senders[i]])`."""
    for k in range(0, own.shape[2], LANES):
        mine = load(own, (b, u, k))
        for i in range(count):
            store(hidden, (i, k), relu(mine + load(other, (b, senders[i], k))))


@kernel
def sum_forward(own: Array, other: Array, mask: Array, out: Array) -> None:
    """`out[u] = sum over v of relu(own[u] + other[v])`."""
    batch, objects, width = own.shape
    senders = np.empty(objects, np.uint32)
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, senders)
            for k in range(0, width, LANES):
                mine, total = load(own, (b, u, k)), splat(0)
                for i in range(count):
                    total = total + relu(mine + load(other, (b, senders[i], k)))
                store(out, (b, u, k), total)


@kernel
def sum_backward(
    own: Array, other: Array, mask: Array, d_out: Array, d_own: Array, d_other: Array
) -> None:
    batch, objects, width = own.shape
    partners = np.empty(objects, np.uint32)
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, partners)
            for k in range(0, width, LANES):
                # Whoever sends to u also hears from u, so both of u's gradients sum in registers.
                own_u, other_u = load(own, (b, u, k)), load(other, (b, u, k))
                d_u = load(d_out, (b, u, k))
                received = sent = splat(0)
                for i in range(count):
                    v = (b, partners[i], k)
                    received = received + through_relu(own_u + load(other, v), d_u)
                    sent = sent + through_relu(load(own, v) + other_u, load(d_out, v))
                store(d_own, (b, u, k), received)
                store(d_other, (b, u, k), sent)


@kernel
def max_forward(
    own: Array, other: Array, mask: Array, weight: Array, out: Array, winners: Array
) -> None:
    """`out[u] = max over v of relu(own[u] + other[v]) @ weight`.

    `winners[u, c]` is the sender whose message won channel `c`, or -1 if not exactly one did.
    """
    batch, objects, width = own.shape
    channels = weight.shape[1]
    senders = np.empty(objects, np.uint32)
    hidden, messages = scratch(objects, width), scratch(objects, channels)
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, senders)
            if count == 0:
                continue
            first_layer(own, other, b, u, senders, count, hidden)
            multiply(hidden, weight, messages, count)
            for c in range(0, channels, LANES):
                best, winner, poison = splat(-np.inf), splat(-1), splat(0)
                for i in range(count):
                    message = load(messages, (i, c))
                    winner = if_equal(message, best, splat(-1), winner)
                    winner = if_less(best, message, splat(senders[i]), winner)
                    best = if_less(best, message, message, best)
                    poison = if_equal(message, message, poison, message)  # keeps any NaN
                store(out, (b, u, c), if_equal(poison, poison, best, poison))
                store(winners, (b, u, c), if_equal(poison, poison, winner, splat(-1)))


@kernel
def max_backward(
    own: Array,
    other: Array,
    mask: Array,
    weight: Array,
    weight_t: Array,
    out: Array,
    winners: Array,
    d_out: Array,
    d_own: Array,
    d_other: Array,
    d_weight_t: Array,
) -> None:
    """Only winning messages have a gradient. Those that tie share it evenly, as in PyG."""
    batch, objects, width = own.shape
    channels = weight.shape[1]
    senders = np.empty(objects, np.uint32)
    hidden, messages = scratch(objects, width), scratch(objects, channels)
    win_sender = np.empty(objects * channels, np.uint32)
    win_channel = np.empty(objects * channels, np.uint32)
    win_gradient = np.empty(objects * channels, np.float32)
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, senders)
            if count == 0:
                continue
            wins, recomputed = 0, False
            for c in range(channels):
                gradient = d_out[b, u, c]
                if winners[b, u, c] >= 0:
                    if gradient != 0:  # under a max readout most gradients are zero
                        win_sender[wins], win_channel[wins] = winners[b, u, c], c
                        win_gradient[wins] = gradient
                        wins += 1
                    continue
                best = out[b, u, c]
                if gradient == 0 and best == best:
                    continue
                if not recomputed:
                    first_layer(own, other, b, u, senders, count, hidden)
                    multiply(hidden, weight, messages, count)
                    recomputed = True
                first = wins
                for i in range(count):
                    if messages[i, c] == best or best != best:
                        win_sender[wins], win_channel[wins] = senders[i], c
                        wins += 1
                for i in range(first, wins):
                    win_gradient[i] = gradient / (wins - first) if best == best else best
            for k in range(0, width, LANES):
                mine, received = load(own, (b, u, k)), splat(0)
                for i in range(wins):
                    sender, row = (b, win_sender[i], k), (win_channel[i], k)
                    share, before = splat(win_gradient[i]), mine + load(other, sender)
                    add_to(d_weight_t, row, share * relu(before))
                    d_before = through_relu(before, share * load(weight_t, row))
                    add_to(d_other, sender, d_before)
                    received = received + d_before
                store(d_own, (b, u, k), received)


@kernel
def deep_sum_forward(
    own: Array, other: Array, mask: Array, weight: Array, bias: Array, out: Array, active: Array
) -> None:
    """`out[u] = sum over v of relu(relu(own[u] + other[v]) @ weight + bias)`.

    Unless it is empty, `active` gets a bit for each outer ReLU, which spares the backward pass a
    quarter of all the matrix products.
    """
    batch, objects, width = own.shape
    senders = np.empty(objects, np.uint32)
    hidden, before = scratch(objects, width), scratch(objects, width)
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, senders)
            first_layer(own, other, b, u, senders, count, hidden)
            multiply(hidden, weight, before, count)
            for c in range(0, width, LANES):
                shift, total = load(bias, (c,)), splat(0)
                for i in range(count):
                    value = load(before, (i, c)) + shift
                    total = total + relu(value)
                    if active.size:
                        active[b, u, c // LANES, i] = active_lanes(value)
                store(out, (b, u, c), total)


@kernel
def deep_sum_backward(
    own: Array,
    other: Array,
    mask: Array,
    weight_t: Array,
    active: Array,
    d_out: Array,
    d_own: Array,
    d_other: Array,
    d_weight: Array,
    d_bias: Array,
) -> None:
    """The weight's gradient sums over pairs, so several receivers' pairs are gathered in a tile."""
    batch, objects, width = own.shape
    senders = np.empty(objects, np.uint32)
    # A spare vector in each row keeps a column of the tile from falling into one set of the cache.
    hidden = scratch(PAIRS + objects, width + LANES)
    d_before = scratch(PAIRS + objects, width)
    d_hidden, product = scratch(objects, width), scratch(width, width)
    filled = 0
    for b in range(batch):
        for u in range(objects):
            count = find_senders(mask, b, u, senders)
            first_layer(own, other, b, u, senders, count, hidden[filled:])
            for c in range(0, width, LANES):
                gradient, total = load(d_out, (b, u, c)), splat(0)
                for i in range(count):
                    passed = keep_lanes(active[b, u, c // LANES, i], gradient)
                    store(d_before, (filled + i, c), passed)
                    total = total + passed
                add_to(d_bias, (c,), total)
            multiply(d_before[filled:], weight_t, d_hidden, count)
            for k in range(0, width, LANES):
                received = splat(0)
                for i in range(count):
                    passed = through_relu(load(hidden, (filled + i, k)), load(d_hidden, (i, k)))
                    add_to(d_other, (b, senders[i], k), passed)
                    received = received + passed
                store(d_own, (b, u, k), received)
            filled += count
            if filled >= PAIRS or (b == batch - 1 and u == objects - 1):
                add_product(hidden, d_before[:filled], product, d_weight)
                filled = 0
