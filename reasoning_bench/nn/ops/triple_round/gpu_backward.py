"""Triton kernels for the backward pass of a round, which run in the order of this file.

Programs and pairs are numbered as in `gpu_forward.py`. Each program writes its own part of the
weights' gradients, `parts` floats after that of the program before, and torch adds those up.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from reasoning_bench.nn.ops.gpu_tiles import (
    TILE,
    is_real,
    load_matrix,
    load_row,
    load_tile,
    product,
    store_matrix,
    store_row,
    store_tile,
)
from reasoning_bench.nn.ops.triple_round.gpu_forward import (
    Lines,
    Pairs,
    Strides,
    along_diagonal,
    candidates,
    is_summed,
    load_diagonal,
    locate,
    pairing,
    update,
)
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights


class Parts(NamedTuple):
    """The first program's part of the gradients of the weights that follow the first linear map."""

    from_products: tl.tensor
    from_row: tl.tensor
    from_column: tl.tensor
    out: tl.tensor
    out_bias: tl.tensor
    norm_gain: tl.tensor
    norm_shift: tl.tensor


class Gradients(NamedTuple):
    """What the kernels hand on. A share is the gradient of each value that ties for a maximum."""

    # For each pair:
    d_z: tl.tensor  # but for what passes the first linear map
    d_projected: tl.tensor
    d_start: tl.tensor  # and so of every message
    d_skip: tl.tensor
    product_share: tl.tensor
    # For each row:
    row_share: tl.tensor
    column_share: tl.tensor
    d_diagonal: tl.tensor
    d_totals: tl.tensor


@triton.jit(do_not_specialize=["objects"])
def receive_backward(
    z: tl.tensor,
    mask: tl.tensor,
    weights: RoundWeights[tl.tensor],
    pairs: Pairs,
    d_new_z: tl.tensor,
    gradients: Gradients,
    d_weights: Parts,
    d_gains: tl.tensor,  # or None
    parts: tl.tensor,
    objects: tl.tensor,
    strides: Strides,
    width: tl.constexpr,
    channels: tl.constexpr,
    counts: tl.constexpr,
) -> None:
    """Go back through the norm, the last linear map and the ReLU, to the messages."""
    row, problem, i = locate(objects)
    d_gain = tl.zeros([width], tl.float32)
    d_shift = tl.zeros([width], tl.float32)
    d_out = tl.zeros([width, width], tl.float32)
    d_out_bias = tl.zeros([width], tl.float32)
    d_from_products = tl.zeros([width, channels], tl.float32)
    d_before = tl.zeros([width], tl.float32)
    d_after = tl.zeros([width], tl.float32)
    for first in range(0, objects, TILE):
        j = first + tl.arange(0, TILE)
        ij = row * objects + j
        real = is_real(mask, problem, i, objects) & is_real(mask, problem, j, objects)
        hidden = load_tile(pairs.hidden, ij, real, width)
        normalised, factor = update(load_tile(z, ij, real, width), hidden, weights, width)

        d_result = load_tile(d_new_z, ij, real, width)
        d_gain += tl.sum(d_result * normalised, 0)
        d_shift += tl.sum(d_result, 0)
        d_normalised = d_result * load_row(weights.norm_gain, 0, width)[None, :]
        along_mean = tl.sum(d_normalised, 1)[:, None] / width
        along_itself = tl.sum(d_normalised * normalised, 1)[:, None] / width
        d_skip = factor * (d_normalised - along_mean - normalised * along_itself)

        d_out += product(tl.trans(d_skip), hidden)
        d_out_bias += tl.sum(d_skip, 0)
        d_hidden = product(d_skip, load_matrix(weights.out, width, width, width))
        d_total = tl.where(hidden > 0, d_hidden, 0.0)

        products = load_tile(pairs.products, ij, real, channels)
        ties = tl.maximum(load_tile(pairs.ties, ij, real, channels), 1.0)
        d_from_products += product(tl.trans(d_total), products)
        d_products = product(
            d_total, load_matrix(weights.from_products, strides.from_products, width, channels)
        )
        if d_gains is not None:
            before = along_diagonal(z, mask, problem, i, j, -1, objects, width)
            after = along_diagonal(z, mask, problem, i, j, 1, objects, width)
            d_before += tl.sum(d_total * before, 0)
            d_after += tl.sum(d_total * after, 0)

        store_tile(gradients.d_skip, ij, j < objects, d_skip)
        store_tile(gradients.d_start, ij, j < objects, d_total)
        store_tile(gradients.product_share, ij, j < objects, d_products / ties)

    part = row * parts
    store_row(d_weights.norm_gain + part, 0, d_gain)
    store_row(d_weights.norm_shift + part, 0, d_shift)
    store_matrix(d_weights.out + part, width, d_out)
    store_row(d_weights.out_bias + part, 0, d_out_bias)
    store_matrix(d_weights.from_products + part, channels, d_from_products)
    if d_gains is not None:
        store_row(d_gains + part, 0, d_before)
        store_row(d_gains + part, 1, d_after)


@triton.jit(do_not_specialize=["objects"])
def lines_backward(
    z: tl.tensor,
    mask: tl.tensor,
    weights: RoundWeights[tl.tensor],
    lines: Lines,
    gradients: Gradients,
    d_weights: Parts,
    parts: tl.tensor,
    objects: tl.tensor,
    strides: Strides,
    width: tl.constexpr,
    channels: tl.constexpr,
    counts: tl.constexpr,
) -> None:
    """Go back from the messages of a row and of its column to what they were made of."""
    row, problem, i = locate(objects)
    i_is_real = is_real(mask, problem, i, objects)
    row_maximum = load_row(lines.row_maximum, row, width)
    column_maximum = load_row(lines.column_maximum, row, width)
    comparisons = load_row(lines.comparisons, row, counts)
    diagonal = load_diagonal(z, row, i, i_is_real, objects, width)

    d_row = tl.zeros([width], tl.float32)  # of `from_row`
    d_column = tl.zeros([width], tl.float32)
    row_ties = tl.zeros([width], tl.float32)
    column_ties = tl.zeros([width], tl.float32)
    for first in range(0, objects, TILE):
        j = first + tl.arange(0, TILE)
        ij = row * objects + j
        ji = (problem * objects + j) * objects + i
        real = i_is_real & is_real(mask, problem, j, objects)
        d_row += tl.sum(load_tile(gradients.d_start, ij, real, width), 0)
        d_column += tl.sum(load_tile(gradients.d_start, ji, real, width), 0)
        row_ties += _count_equal(load_tile(z, ij, real, width), real, row_maximum)
        column_ties += _count_equal(load_tile(z, ji, real, width), real, column_maximum)

    of_row = d_weights.from_row + row * parts
    row_inputs: tl.constexpr = 2 * width + counts
    store_matrix(of_row, row_inputs, d_row[:, None] * row_maximum[None, :])
    store_matrix(of_row + width, row_inputs, d_row[:, None] * diagonal[None, :])
    store_matrix(of_row + 2 * width, row_inputs, d_row[:, None] * comparisons[None, :])
    of_column = d_weights.from_column + row * parts
    store_matrix(of_column, 2 * width, d_column[:, None] * column_maximum[None, :])
    store_matrix(of_column + width, 2 * width, d_column[:, None] * diagonal[None, :])

    d_row_maximum = _back(d_row, load_matrix(weights.from_row, strides.from_row, width, width))
    d_column_maximum = _back(
        d_column, load_matrix(weights.from_column, strides.from_column, width, width)
    )
    d_diagonal = _back(d_row, load_matrix(weights.from_row + width, strides.from_row, width, width))
    d_diagonal += _back(
        d_column, load_matrix(weights.from_column + width, strides.from_column, width, width)
    )
    d_comparisons = _back(
        d_row, load_matrix(weights.from_row + 2 * width, strides.from_row, width, counts)
    )
    d_lead = d_comparisons * (1 - comparisons * comparisons)
    store_row(gradients.row_share, row, d_row_maximum / tl.maximum(row_ties, 1.0))
    store_row(gradients.column_share, row, d_column_maximum / tl.maximum(column_ties, 1.0))
    store_row(gradients.d_diagonal, row, d_diagonal)
    store_row(gradients.d_totals, row, _back(d_lead, pairing(counts)))


@triton.jit(do_not_specialize=["objects"])
def send_backward(
    z: tl.tensor,
    mask: tl.tensor,
    gains: tl.tensor,
    pairs: Pairs,
    lines: Lines,
    gradients: Gradients,
    objects: tl.tensor,
    strides: Strides,
    width: tl.constexpr,
    channels: tl.constexpr,
    counts: tl.constexpr,
) -> None:
    """Find the gradient of all that each pair has sent, up to the first linear map."""
    row, problem, i = locate(objects)
    for first in range(0, objects, TILE):
        j = first + tl.arange(0, TILE)
        ij = row * objects + j
        ji = (problem * objects + j) * objects + i
        real = is_real(mask, problem, i, objects) & is_real(mask, problem, j, objects)
        z_ij = load_tile(z, ij, real, width)

        # The outputs of the first linear map, side by side.
        d_own = load_tile(gradients.d_start, ij, real, width)
        d_mirrored = load_tile(gradients.d_start, ji, real, width)
        d_a, d_b = _products_backward(pairs, gradients, problem, i, j, real, objects, channels)
        softness = 1 + tl.abs(load_tile(pairs.tests, ij, real, counts))
        d_totals = tl.where(real[:, None], load_row(gradients.d_totals, row, counts)[None, :], 0.0)
        d_tests = d_totals / (2 * softness * softness)
        places = gradients.d_projected + ij[:, None] * (2 * width + 2 * channels + counts)
        places = _append(places, j < objects, d_own)
        places = _append(places, j < objects, d_mirrored)
        places = _append(places, j < objects, d_a)
        places = _append(places, j < objects, d_b)
        _append(places, j < objects, d_tests)

        # Where the state was read as it is.
        columns = problem * objects + j
        tops_row = z_ij == load_row(lines.row_maximum, row, width)[None, :]
        tops_column = z_ij == load_tile(lines.column_maximum, columns, real, width)
        d_z = tl.where(tops_row, load_row(gradients.row_share, row, width)[None, :], 0.0)
        d_z += tl.where(tops_column, load_tile(gradients.column_share, columns, real, width), 0.0)
        d_z += load_tile(gradients.d_diagonal, columns, j == i, width)
        d_z += load_tile(gradients.d_skip, ij, real, width)
        if gains is not None:
            d_next = along_diagonal(gradients.d_start, mask, problem, i, j, 1, objects, width)
            d_last = along_diagonal(gradients.d_start, mask, problem, i, j, -1, objects, width)
            d_z += load_row(gains, 0, width)[None, :] * d_next
            d_z += load_row(gains, 1, width)[None, :] * d_last
        store_tile(gradients.d_z, ij, j < objects, tl.where(real[:, None], d_z, 0.0))


@triton.jit
def _products_backward(
    pairs: Pairs,
    gradients: Gradients,
    problem: tl.tensor,
    i: tl.tensor,
    j: tl.tensor,
    real: tl.tensor,
    objects: tl.tensor,
    channels: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    """Give the gradients of `a[i, j]` and `b[i, j]`, from the ways that they have won."""
    row = problem * objects + i
    a_ij = load_tile(pairs.a, row * objects + j, real, channels)
    b_ij = load_tile(pairs.b, row * objects + j, real, channels)
    d_a = tl.zeros([TILE, channels], tl.float32)
    d_b = tl.zeros([TILE, channels], tl.float32)
    for k in range(objects):
        # The way from i through j to k.
        ik = row * objects + k
        b_jk = load_tile(pairs.b, (problem * objects + j) * objects + k, real, channels)
        best = load_row(pairs.products, ik, channels)[None, :]
        share = load_row(gradients.product_share, ik, channels)[None, :]
        d_a += _gradient_of_first(a_ij, b_jk, best, share)

        # The way from k through i to j.
        kj = (problem * objects + k) * objects + j
        a_ki = load_row(pairs.a, (problem * objects + k) * objects + i, channels)[None, :]
        best_kj = load_tile(pairs.products, kj, real, channels)
        share_kj = load_tile(gradients.product_share, kj, real, channels)
        d_b += _gradient_of_first(b_ij, a_ki, best_kj, share_kj)
    return tl.where(real[:, None], d_a, 0.0), d_b


@triton.jit
def _gradient_of_first(
    first: tl.tensor, second: tl.tensor, best: tl.tensor, share: tl.tensor
) -> tl.tensor:
    """Give one half of a way its gradient. In a minimum, equal halves share it, as in torch."""
    in_minimum = tl.where(first == second, 0.5, (first < second).to(tl.float32))
    slope = tl.where(is_summed(first.shape[1]), 1.0, in_minimum)
    return tl.where(candidates(first, second) == best, share * slope, 0.0)


@triton.jit
def _append(places: tl.tensor, wanted: tl.tensor, values: tl.tensor) -> tl.tensor:
    """Write each wanted row of a tile to its place, [TILE, 1], and give the places after them."""
    width: tl.constexpr = values.shape[1]
    tl.store(places + tl.arange(0, width)[None, :], values, mask=wanted[:, None])
    return places + width


@triton.jit
def _count_equal(tile: tl.tensor, real: tl.tensor, values: tl.tensor) -> tl.tensor:
    return tl.sum((real[:, None] & (tile == values[None, :])).to(tl.float32), 0)


@triton.jit
def _back(d_outputs: tl.tensor, matrix: tl.tensor) -> tl.tensor:
    """Compute `d_outputs @ matrix`."""
    return tl.sum(d_outputs[:, None] * matrix, 0)
