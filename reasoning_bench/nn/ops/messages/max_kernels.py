"""CPU kernels for a whole layer of message passing on a set, under max or min.

    hidden[u, v] = relu(own[u] + other[v]), then through the middle layer if there is one
    messages[u, v] = sign * last @ hidden[u, v]
    out[u] = sign * (max over the senders v of messages[u, v]) + last_bias

The kernels take one problem at a time, and within it one receiver, so that nothing about pairs
leaves the cache. Inside them, widths are padded to whole vectors.

Only the winner of a channel has a gradient. The forward pass notes who that is, so the backward
pass visits one pair for each channel and not all of them.
"""

import math
from typing import NamedTuple

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    add_weight_gradient,
    back_through_relu,
    copy_row,
    fill_rows,
    padded,
    padded_bias,
    scale,
    scratch,
)
from reasoning_bench.nn.ops.messages.first_layer_kernels import (
    FirstLayer,
    FirstLayerGradients,
    add_first_layer_gradients,
    first_layer_backward,
    first_layer_forward,
    first_layer_pairs,
    first_layer_some_pairs,
    make_first_layer,
    make_first_layer_gradients,
)
from reasoning_bench.nn.ops.messages.middle_layer_kernels import (
    MiddleLayer,
    add_middle_layer_gradients,
    make_middle_layer,
    make_middle_layer_gradients,
    middle_layer_backward,
    middle_layer_forward,
)
from reasoning_bench.nn.ops.messages.weights import MessageWeights
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_scaled,
    add_to,
    if_equal,
    if_less,
    inlined,
    kernel,
    load,
    relu,
    splat,
    store,
    subroutine,
    through_relu,
)
from reasoning_bench.nn.ops.sparse_kernels import multiply_sparse

# In place of a winner:
TIED = -1  # several messages are the greatest
HAS_NAN = -2  # a message is NaN


class MaxForwardArrays(NamedTuple):
    """The arrays of `max_forward` that have a batch axis."""

    h: Array  # [batch, objects, features]
    mask: Array  # [batch, objects]
    out: Array  # [batch, objects, width], zeros at first
    # Written for the backward pass: the row of `other` that won, or `TIED`, or `HAS_NAN`.
    winners: Array  # [batch, receivers, padded width], in floats so that it fits a vector


class MaxBackwardArrays(NamedTuple):
    """The arrays of `max_backward` that have a batch axis."""

    h: Array
    mask: Array
    winners: Array
    d_out: Array
    d_h: Array  # zeros at first, or empty if it is not needed


class Wins(NamedTuple):
    """A list of the gradients that one receiver passes back, with an entry for each win."""

    sender: Array  # the row of `other` that won
    channel: Array  # the channel that it won
    gradient: Array  # its share of that channel's gradient


class LastLayerGradients(NamedTuple):
    """What the last layer's backward pass works with."""

    weight: Array  # [width, width]
    d_weight: Array  # [width, width], summed over all wins


@kernel
def max_forward(sign: float, batch: MaxForwardArrays, weights: MessageWeights) -> None:
    """Compute `out`, and keep `winners` for the backward pass."""
    problems, objects, width = batch.out.shape
    first = make_first_layer(weights, objects)
    middle = make_middle_layer(weights)
    signed_last_t = padded(weights.last.T)
    scale(signed_last_t, sign)
    last_bias = padded_bias(weights.last_bias)
    middle_inputs = scratch(objects, width)  # [senders, width], as are the next two
    hidden = scratch(objects, width)
    messages = scratch(objects, width)
    best = scratch(objects, width)  # [receivers, width]

    for b in range(problems):
        size = first_layer_forward(first, batch.h[b], batch.mask[b])
        senders = size - 1
        if senders < 1:
            continue
        winners = batch.winners[b]
        for u in range(size):
            _hidden_layers(first, middle, u, senders, middle_inputs, hidden)
            multiply_sparse(hidden, signed_last_t, messages, senders)
            _find_winners(messages, u, senders, best, winners)
        _write_out(sign, best, last_bias, first.places, size, batch.out[b])


@subroutine
def _hidden_layers(
    first: FirstLayer, middle: MiddleLayer, u: int, senders: int, middle_inputs: Array, out: Array
) -> None:
    """Compute what the last layer reads, with a row for each sender of `u`."""
    if middle.weight_t.size > 0:
        first_layer_pairs(first, u, senders, middle_inputs, 0)
        middle_layer_forward(middle, middle_inputs, senders, out)
    else:
        first_layer_pairs(first, u, senders, out, 0)


@subroutine
def _find_winners(messages: Array, u: int, senders: int, best: Array, winners: Array) -> None:
    """Put each channel's greatest message in `best[u]`, and its sender in `winners[u]`."""
    for c in range(0, best.shape[1], LANES):
        greatest = splat(-np.inf)
        winner = splat(TIED)
        nan_or_zero = splat(0)  # NaN loses every comparison, so it is kept apart
        sender = splat(u)
        for i in range(senders):
            sender = sender + splat(1)
            message = load(messages, (i, c))
            winner = if_equal(greatest, message, splat(TIED), winner)
            winner = if_less(greatest, message, sender, winner)
            greatest = if_less(greatest, message, message, greatest)
            nan_or_zero = if_equal(message, message, nan_or_zero, message)
        store(best, (u, c), greatest + nan_or_zero)
        store(winners, (u, c), if_equal(nan_or_zero, nan_or_zero, winner, splat(HAS_NAN)))


@subroutine
def _write_out(sign: float, best: Array, bias: Array, places: Array, size: int, out: Array) -> None:
    """Undo the sign, add the bias, and unpack the rows to their places in the problem."""
    for u in range(size):
        for c in range(0, best.shape[1], LANES):
            store(best, (u, c), splat(sign) * load(best, (u, c)) + load(bias, (c,)))
        copy_row(best, u, out, places[u], out.shape[1])


@kernel
def max_backward(
    sign: float, batch: MaxBackwardArrays, weights: MessageWeights, d_weights: MessageWeights
) -> None:
    """Fill `d_h` and add to `d_weights`. Messages that tie share a gradient evenly, as in PyG.

    For each receiver, list the wins and carry them back, through the middle layer only for the
    senders that have any. All messages are computed again only if a channel is unsettled, which
    means that `winners` does not say who gets its gradient.
    """
    problems, objects, width = batch.d_out.shape
    has_middle = weights.middle.size > 0
    first = make_first_layer(weights, objects)
    middle = make_middle_layer(weights)
    signed_last_t = padded(weights.last.T)
    scale(signed_last_t, sign)
    d_first = make_first_layer_gradients(weights, objects)
    d_middle = make_middle_layer_gradients(weights, objects)
    d_last = LastLayerGradients(weight=padded(weights.last), d_weight=scratch(width, width))
    d_last_bias = d_weights.last_bias
    middle_inputs = scratch(objects, width)  # [senders, width], as are the next two
    hidden = scratch(objects, width)
    messages = scratch(objects, width)
    has_win = np.zeros(2 * objects, np.uint32)  # for each row of `other`; zeros between receivers
    winning = np.empty(objects, np.uint32)  # the rows that have one
    place_of = np.empty(2 * objects, np.uint32)  # where in that list each of them is
    wins = Wins(  # with room for a tie of all senders in all channels
        sender=np.empty(objects * width, np.uint32),
        channel=np.empty(objects * width, np.uint32),
        gradient=np.empty(objects * width, np.float32),
    )
    queued = 0  # pairs in the middle layer's queue

    for b in range(problems):
        size = first_layer_forward(first, batch.h[b], batch.mask[b])
        senders = size - 1
        if senders < 1:
            continue
        for u in range(size):
            winners = batch.winners[b, u]
            d_out = batch.d_out[b, first.places[u]]
            count, unsettled = _list_wins(winners, d_out, wins, d_last_bias)
            if count == 0 and not unsettled:  # under a max readout, most receivers end here
                fill_rows(d_first.d_own, u, u + 1, 0)
                continue

            if unsettled:
                _hidden_layers(first, middle, u, senders, middle_inputs, hidden)
                multiply_sparse(hidden, signed_last_t, messages, senders)
                count = _list_shared_wins(messages, winners, d_out, u, senders, wins, count)

            if has_middle:
                pairs = _list_winning_senders(wins, count, u, senders, has_win, winning, place_of)
                inputs = d_middle.inputs[queued:]
                d_product = d_middle.d_product[queued : queued + pairs]
                first_layer_some_pairs(first, u, winning[:pairs], inputs)
                middle_layer_forward(middle, inputs, pairs, hidden)
                _wins_to_middle_layer(wins, count, place_of, hidden, d_last, d_product)
                queued = middle_layer_backward(d_middle, queued, u, winning[:pairs], d_first)
            else:
                _wins_to_first_layer(wins, count, u, first, d_last, d_first)
        first_layer_backward(first, d_first, size, batch.d_h[b])

    add_first_layer_gradients(d_first, d_weights)
    add_middle_layer_gradients(d_middle, queued, d_weights)
    add_weight_gradient(d_last.d_weight, d_weights.last)


@inlined
def _is_unsettled(winner: float, gradient: float) -> bool:
    """Say whether a channel needs its messages again.

    A trained network ties often, but seldom where there is a gradient to share.
    """
    return (winner == HAS_NAN) | ((winner == TIED) & (gradient != 0))


@subroutine
def _list_wins(winners: Array, d_out: Array, wins: Wins, d_bias: Array) -> tuple[int, bool]:
    """List the channels that have a single winner and a gradient, and add to `d_bias`.

    Returns the length of the list, and whether any channel is unsettled.
    """
    count = 0
    unsettled = False
    for c in range(len(d_out)):
        winner = winners[c]
        gradient = d_out[c]
        d_bias[c] += gradient
        # The processor could not predict a branch here. So every channel is written to the end of
        # the list, and the next one overwrites it unless it is a win.
        wins.sender[count] = np.int32(winner)
        wins.channel[count] = c
        wins.gradient[count] = gradient
        is_win = (winner >= 0) & (gradient != 0)
        count += int(is_win)
        unsettled |= _is_unsettled(winner, gradient)
    return count, unsettled


@subroutine
def _list_shared_wins(
    messages: Array, winners: Array, d_out: Array, u: int, senders: int, wins: Wins, count: int
) -> int:
    """Append the winners of the unsettled channels to `count` wins, and return the new length.

    In a channel with a NaN, every sender gets NaN for a gradient.
    """
    for c in range(len(d_out)):
        if not _is_unsettled(winners[c], d_out[c]):
            continue
        greatest = messages[0, c]
        for i in range(1, senders):
            if messages[i, c] > greatest or math.isnan(messages[i, c]):
                greatest = messages[i, c]
        has_nan = math.isnan(greatest)

        start = count
        for i in range(senders):
            if messages[i, c] == greatest or has_nan:
                wins.sender[count] = u + 1 + i
                wins.channel[count] = c
                count += 1
        share = np.nan if has_nan else d_out[c] / (count - start)
        for win in range(start, count):
            wins.gradient[win] = share
    return count


@subroutine
def _wins_to_first_layer(
    wins: Wins,
    count: int,
    u: int,
    first: FirstLayer,
    d_last: LastLayerGradients,
    d_first: FirstLayerGradients,
) -> None:
    """Carry the wins of `u` back through a last layer that follows the first one."""
    for k in range(0, first.own.shape[1], LANES):
        own = load(first.own, (u, k))
        d_own = splat(0)
        for win in range(count):
            v = wins.sender[win]
            c = wins.channel[win]
            d_message = splat(wins.gradient[win])
            pair = own + load(first.other, (v, k))
            add_to(d_last.d_weight, (c, k), d_message * relu(pair))
            d_pair = through_relu(pair, d_message * load(d_last.weight, (c, k)))
            add_to(d_first.d_other, (v, k), d_pair)
            d_own = d_own + d_pair
        store(d_first.d_own, (u, k), d_own)


@subroutine
def _list_winning_senders(
    wins: Wins, count: int, u: int, senders: int, has_win: Array, winning: Array, place_of: Array
) -> int:
    """List each sender of `u` that has a win, note its place, and return the list's length."""
    for win in range(count):
        has_win[wins.sender[win]] = 1
    length = 0
    for v in range(u + 1, u + 1 + senders):
        winning[length] = v  # the next sender overwrites it unless it has a win
        place_of[v] = length
        length += int(has_win[v])
        has_win[v] = 0
    return length


@subroutine
def _wins_to_middle_layer(
    wins: Wins,
    count: int,
    place_of: Array,
    hidden: Array,
    d_last: LastLayerGradients,
    d_product: Array,
) -> None:
    """Carry some wins back through the last layer, to `d_product` [winning senders, width]."""
    fill_rows(d_product, 0, len(d_product), 0)
    for win in range(count):
        i = place_of[wins.sender[win]]
        c = wins.channel[win]
        d_message = splat(wins.gradient[win])
        for k in range(0, hidden.shape[1], LANES):
            add_scaled(d_last.d_weight, (c, k), d_message, load(hidden, (i, k)))
            add_scaled(d_product, (i, k), d_message, load(d_last.weight, (c, k)))
    back_through_relu(hidden, d_product, len(d_product))
