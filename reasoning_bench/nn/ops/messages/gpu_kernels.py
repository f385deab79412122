"""Triton kernels for the pairs of a layer of message passing on a set.

    hidden[u, v] = relu(own[u] + other[v]), then through the middle layer if there is one
    out[u] = the sum over the senders v of hidden[u, v], or the maximum of last @ hidden[u, v]

A program holds a tile of one problem's objects, and goes through all their partners in turn. So
nothing about pairs is stored, and no two programs add to the same number.
"""

import triton
import triton.language as tl

from reasoning_bench.nn.ops.gpu_tiles import (
    INFINITY,
    TILE,
    is_real,
    load_matrix,
    load_row,
    load_tile,
    product,
    running_maximum,
    store_matrix,
    store_row,
    store_tile,
)


@triton.jit(do_not_specialize=["objects"])
def pairs_forward(
    own: tl.tensor,  # [batch, objects, width], as are `other` and the last three
    other: tl.tensor,
    mask: tl.tensor,
    middle: tl.tensor,  # [width, width], or None, as is `last`
    middle_bias: tl.tensor,
    last: tl.tensor,
    out: tl.tensor,
    winners: tl.tensor,  # the first sender of the greatest message
    ties: tl.tensor,  # how many have sent it
    objects: tl.tensor,
    width: tl.constexpr,
) -> None:
    """Aggregate the messages to a tile of receivers. Without `last` they are added up."""
    problem = tl.program_id(0).to(tl.int64)
    u = tl.program_id(1) * TILE + tl.arange(0, TILE)
    receivers = problem * objects + u
    u_is_real = is_real(mask, problem, u, objects)
    own_u = load_tile(own, receivers, u_is_real, width)

    total = tl.zeros([TILE, width], tl.float32)
    best = tl.full([TILE, width], -INFINITY, tl.float32)
    winner = tl.zeros([TILE, width], tl.float32)
    count = tl.zeros([TILE, width], tl.float32)
    for v in range(objects):
        linked = (u_is_real & is_real(mask, problem, v, objects) & (u != v))[:, None]
        hidden = _relu(own_u + load_row(other, problem * objects + v, width)[None, :])
        if middle is not None:
            hidden = _middle_layer(hidden, middle, middle_bias, width)
        if last is None:
            total += tl.where(linked, hidden, 0.0)
        else:
            messages = product(hidden, tl.trans(load_matrix(last, width, width, width)))
            messages = tl.where(linked, messages, -INFINITY)
            winner = tl.where(messages > best, v, winner)
            best, count = running_maximum(best, count, messages)

    if last is not None:
        total = tl.where(best == -INFINITY, 0.0, best)
        store_tile(winners, receivers, u < objects, winner)
        store_tile(ties, receivers, u < objects, count)
    store_tile(out, receivers, u < objects, total)


@triton.jit(do_not_specialize=["objects"])
def pairs_backward(
    own: tl.tensor,
    other: tl.tensor,
    mask: tl.tensor,
    middle: tl.tensor,
    middle_bias: tl.tensor,
    last: tl.tensor,
    out: tl.tensor,
    winners: tl.tensor,
    ties: tl.tensor,
    d_out: tl.tensor,
    d_other: tl.tensor,  # [batch, objects, width]
    d_own: tl.tensor,  # [batch, tiles, objects, width]: what each program adds, as for the weights
    d_middle: tl.tensor,  # [batch, tiles, width, width], as is `d_last`
    d_middle_bias: tl.tensor,
    d_last: tl.tensor,
    objects: tl.tensor,
    width: tl.constexpr,
) -> None:
    """Compute the messages of a tile of senders again, and carry their gradients back."""
    problem = tl.program_id(0).to(tl.int64)
    program = problem * tl.num_programs(1) + tl.program_id(1)
    v = tl.program_id(1) * TILE + tl.arange(0, TILE)
    senders = problem * objects + v
    v_is_real = is_real(mask, problem, v, objects)
    other_v = load_tile(other, senders, v_is_real, width)

    d_other_v = tl.zeros([TILE, width], tl.float32)
    d_middle_sum = tl.zeros([width, width], tl.float32)
    d_bias_sum = tl.zeros([width], tl.float32)
    d_last_sum = tl.zeros([width, width], tl.float32)
    for u in range(objects):
        receiver = problem * objects + u
        linked = (v_is_real & is_real(mask, problem, u, objects) & (v != u))[:, None]
        first = tl.where(linked, _relu(load_row(own, receiver, width)[None, :] + other_v), 0.0)
        hidden = first
        if middle is not None:
            hidden = _middle_layer(first, middle, middle_bias, width)

        d_hidden = tl.where(linked, load_row(d_out, receiver, width)[None, :], 0.0)
        if last is not None:  # the winners share the gradient evenly
            messages = product(hidden, tl.trans(load_matrix(last, width, width, width)))
            count = load_row(ties, receiver, width)[None, :]
            is_winner = v[:, None] == load_row(winners, receiver, width)[None, :]
            is_tied = (count > 1) & (messages == load_row(out, receiver, width)[None, :])
            d_messages = tl.where(is_winner | is_tied, d_hidden / count, 0.0)
            d_last_sum += product(tl.trans(d_messages), hidden)
            d_hidden = product(d_messages, load_matrix(last, width, width, width))

        if middle is not None:
            d_product = tl.where(hidden > 0, d_hidden, 0.0)
            d_middle_sum += product(tl.trans(d_product), first)
            d_bias_sum += tl.sum(d_product, 0)
            d_hidden = product(d_product, load_matrix(middle, width, width, width))

        d_pairs = tl.where(first > 0, d_hidden, 0.0)
        d_other_v += d_pairs
        store_row(d_own, program * objects + u, tl.sum(d_pairs, 0))

    store_tile(d_other, senders, v < objects, d_other_v)
    if middle is not None:
        store_matrix(d_middle + program * width * width, width, d_middle_sum)
        store_row(d_middle_bias, program, d_bias_sum)
    if last is not None:
        store_matrix(d_last + program * width * width, width, d_last_sum)


@triton.jit
def _relu(x: tl.tensor) -> tl.tensor:
    return tl.where(x < 0, 0.0, x)  # NaN stays NaN, as in torch


@triton.jit
def _middle_layer(
    x: tl.tensor, weight: tl.tensor, bias: tl.tensor, width: tl.constexpr
) -> tl.tensor:
    weight_t = tl.trans(load_matrix(weight, width, width, width))
    return _relu(product(x, weight_t) + load_row(bias, 0, width)[None, :])
