"""Triton kernels for a round on the states of all pairs: `send`, and then `receive`.

A program takes row i of one problem, a tile of its pairs (i, j) at a time. It knows that row by
the number `row = problem * objects + i`, and a pair by `row * objects + j`. Padding reads as zeros.
"""

from typing import NamedTuple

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
    store_row,
    store_tile,
)
from reasoning_bench.nn.ops.triple_round import plain
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights

EPSILON = tl.constexpr(plain.EPSILON)


class Strides(NamedTuple):
    """How far apart the rows of these weights lie. They are read in place, as parts of a matrix."""

    from_products: int
    from_row: int
    from_column: int


class Pairs(NamedTuple):
    """What a round finds for each pair: [batch, i, j, ...]. The names are those of `plain.py`."""

    own: tl.tensor
    mirrored: tl.tensor
    a: tl.tensor
    b: tl.tensor
    tests: tl.tensor
    products: tl.tensor
    ties: tl.tensor  # how many third objects give each product
    hidden: tl.tensor


class Lines(NamedTuple):
    """What a round finds for each row, and for the column of the same number: [batch, i, ...]."""

    row_maximum: tl.tensor
    column_maximum: tl.tensor
    comparisons: tl.tensor
    from_row: tl.tensor
    from_column: tl.tensor


@triton.jit(do_not_specialize=["objects"])
def send(
    z: tl.tensor,
    mask: tl.tensor,
    weights: RoundWeights[tl.tensor],
    pairs: Pairs,
    lines: Lines,
    objects: tl.tensor,
    strides: Strides,
    width: tl.constexpr,
    channels: tl.constexpr,
    counts: tl.constexpr,
) -> None:
    """Compute what each pair of a row sends, and what that row and its column send."""
    row, problem, i = locate(objects)
    i_is_real = is_real(mask, problem, i, objects)

    row_maximum = tl.full([width], -INFINITY, tl.float32)
    column_maximum = tl.full([width], -INFINITY, tl.float32)
    totals = tl.zeros([counts], tl.float32)
    for first in range(0, objects, TILE):
        j = first + tl.arange(0, TILE)
        ij = row * objects + j
        ji = (problem * objects + j) * objects + i
        j_is_real = is_real(mask, problem, j, objects)
        z_ij = load_tile(z, ij, i_is_real & j_is_real, width)
        z_ji = load_tile(z, ji, i_is_real & j_is_real, width)

        in_range = j < objects
        store_tile(pairs.own, ij, in_range, _project(z_ij, weights, 0, width))
        store_tile(pairs.mirrored, ij, in_range, _project(z_ij, weights, width, width))
        store_tile(pairs.a, ij, in_range, _project(z_ij, weights, 2 * width, channels))
        store_tile(pairs.b, ij, in_range, _project(z_ij, weights, 2 * width + channels, channels))
        tests = _project(z_ij, weights, 2 * width + 2 * channels, counts)
        store_tile(pairs.tests, ij, in_range, tests)

        totals += tl.sum((j_is_real[:, None] & (tests > 0)).to(tl.float32), 0)
        row_maximum = tl.maximum(row_maximum, _maximum_of_real(z_ij, j_is_real))
        column_maximum = tl.maximum(column_maximum, _maximum_of_real(z_ji, j_is_real))

    lead = _times(pairing(counts), totals)
    margin = tl.where(tl.arange(0, counts) < counts // 2, 0.5, -0.5)
    comparisons = 2 * tl.sigmoid(2 * (lead + margin)) - 1  # tanh
    diagonal = load_diagonal(z, row, i, i_is_real, objects, width)

    from_row = _times(load_matrix(weights.from_row, strides.from_row, width, width), row_maximum)
    from_row += _times(
        load_matrix(weights.from_row + width, strides.from_row, width, width), diagonal
    )
    from_row += _times(
        load_matrix(weights.from_row + 2 * width, strides.from_row, width, counts), comparisons
    )
    from_column = _times(
        load_matrix(weights.from_column, strides.from_column, width, width), column_maximum
    )
    from_column += _times(
        load_matrix(weights.from_column + width, strides.from_column, width, width), diagonal
    )

    store_row(lines.row_maximum, row, row_maximum)
    store_row(lines.column_maximum, row, column_maximum)
    store_row(lines.comparisons, row, comparisons)
    store_row(lines.from_row, row, from_row)
    store_row(lines.from_column, row, from_column)


@triton.jit(do_not_specialize=["objects"])
def receive(
    z: tl.tensor,
    start: tl.tensor,
    mask: tl.tensor,
    weights: RoundWeights[tl.tensor],
    gains: tl.tensor,  # [2 * width], or None
    pairs: Pairs,
    lines: Lines,
    new_z: tl.tensor,
    objects: tl.tensor,
    strides: Strides,
    width: tl.constexpr,
    channels: tl.constexpr,
    counts: tl.constexpr,
) -> None:
    """Gather the messages to each pair of a row, and update its state."""
    row, problem, i = locate(objects)
    for first in range(0, objects, TILE):
        j = first + tl.arange(0, TILE)
        ij = row * objects + j
        ji = (problem * objects + j) * objects + i
        in_range = j < objects
        real = is_real(mask, problem, i, objects) & is_real(mask, problem, j, objects)

        products = tl.full([TILE, channels], -INFINITY, tl.float32)
        ties = tl.zeros([TILE, channels], tl.float32)
        for k in range(objects):
            if is_real(mask, problem, k, objects):
                a_ik = load_row(pairs.a, row * objects + k, channels)[None, :]
                b_kj = load_tile(pairs.b, (problem * objects + k) * objects + j, real, channels)
                products, ties = running_maximum(products, ties, candidates(a_ik, b_kj))

        total = load_tile(start, ij, real, width)
        if gains is not None:
            before = along_diagonal(z, mask, problem, i, j, -1, objects, width)
            after = along_diagonal(z, mask, problem, i, j, 1, objects, width)
            total += load_row(gains, 0, width)[None, :] * before
            total += load_row(gains, 1, width)[None, :] * after
        total += load_tile(pairs.own, ij, real, width)
        total += load_tile(pairs.mirrored, ji, real, width)
        from_products = load_matrix(weights.from_products, strides.from_products, width, channels)
        total += product(products, tl.trans(from_products))
        total += load_row(lines.from_row, row, width)[None, :]
        total += load_tile(lines.from_column, problem * objects + j, real, width)
        hidden = tl.where(total < 0, 0.0, total)

        normalised, _ = update(load_tile(z, ij, real, width), hidden, weights, width)
        result = normalised * load_row(weights.norm_gain, 0, width)[None, :]
        result += load_row(weights.norm_shift, 0, width)[None, :]
        store_tile(new_z, ij, in_range, tl.where(real[:, None], result, 0.0))
        store_tile(pairs.products, ij, in_range, products)
        store_tile(pairs.ties, ij, in_range, ties)
        store_tile(pairs.hidden, ij, in_range, hidden)


# Steps that the backward pass takes too


@triton.jit
def locate(objects: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Give this program's row, its problem, and its i."""
    row = tl.program_id(0).to(tl.int64)
    return row, row // objects, row % objects


@triton.jit
def candidates(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    """Give `a + b` in the first half of the channels, and the smaller in the second."""
    return tl.where(is_summed(a.shape[1]), a + b, tl.minimum(a, b))


@triton.jit
def is_summed(channels: tl.constexpr) -> tl.tensor:
    """Mark the first half of the channels: [1, channels]."""
    return (tl.arange(0, channels) < channels // 2)[None, :]


@triton.jit
def pairing(counts: tl.constexpr) -> tl.tensor:
    """Make the matrix that gives each comparison its first test's total less its second's."""
    first = (tl.arange(0, counts) % (counts // 2))[:, None]
    test = tl.arange(0, counts)[None, :]
    return (test == first).to(tl.float32) - (test == first + counts // 2).to(tl.float32)


@triton.jit
def load_diagonal(
    z: tl.tensor,
    row: tl.tensor,
    i: tl.tensor,
    i_is_real: tl.tensor,
    objects: tl.tensor,
    width: tl.constexpr,
) -> tl.tensor:
    """Read the state of the pair (i, i)."""
    return tl.where(i_is_real, load_row(z, row * objects + i, width), 0.0)


@triton.jit
def along_diagonal(
    array: tl.tensor,
    mask: tl.tensor,
    problem: tl.tensor,
    i: tl.tensor,
    j: tl.tensor,
    step: tl.constexpr,
    objects: tl.tensor,
    width: tl.constexpr,
) -> tl.tensor:
    """Read the pairs (i + step, j + step)."""
    real = is_real(mask, problem, i + step, objects) & is_real(mask, problem, j + step, objects)
    return load_tile(array, (problem * objects + i + step) * objects + j + step, real, width)


@triton.jit
def update(
    z: tl.tensor, hidden: tl.tensor, weights: RoundWeights[tl.tensor], width: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """Add the last linear map to the state and normalise it. Give also the norm's factor."""
    total = z + product(hidden, tl.trans(load_matrix(weights.out, width, width, width)))
    total += load_row(weights.out_bias, 0, width)[None, :]
    centred = total - tl.sum(total, 1)[:, None] / width
    factor = tl.rsqrt(tl.sum(centred * centred, 1)[:, None] / width + EPSILON)
    return centred * factor, factor


@triton.jit
def _project(
    z: tl.tensor, weights: RoundWeights[tl.tensor], first: tl.constexpr, outputs: tl.constexpr
) -> tl.tensor:
    """Compute some outputs of the first linear map."""
    width: tl.constexpr = z.shape[1]
    weight = load_matrix(weights.project + first * width, width, outputs, width)
    bias = load_row(weights.project_bias + first, 0, outputs)
    return product(z, tl.trans(weight)) + bias[None, :]


@triton.jit
def _maximum_of_real(tile: tl.tensor, real: tl.tensor) -> tl.tensor:
    return tl.max(tl.where(real[:, None], tile, -INFINITY), 0)


@triton.jit
def _times(matrix: tl.tensor, vector: tl.tensor) -> tl.tensor:
    return tl.sum(matrix * vector[None, :], 1)
