"""CPU kernels for a whole round on pairs, one problem at a time, so that it stays in the cache.

A problem's real pairs are packed into the rows `i * size + j` of the workspace. The backward pass
computes the round again, so nothing is kept between the two but its inputs.
"""

from typing import Any

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import Arrays, add_product, multiply, padded, scratch
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    fma,
    if_at_most,
    if_equal,
    if_less,
    inlined,
    kernel,
    lane_sum,
    load,
    magnitude,
    relu,
    splat,
    store,
    through_relu,
)
from reasoning_bench.nn.ops.triple_round.plain import EPSILON


@kernel
def _workspace(objects: int, weights: Arrays) -> Any:
    """The weights transposed, a flag for each channel that adds, and room for one problem."""
    project, _, from_thirds, from_rows, from_columns, out, _, _, _ = weights
    pairs, (width, channels) = objects**2, from_thirds.shape
    adds = scratch(1, channels)
    adds[0, : (channels + 1) // 2] = 1
    transposed = (
        padded(project.T),
        padded(from_thirds.T),
        padded(from_rows.T),
        padded(from_columns.T),
        padded(out.T),
        adds,
    )
    per_pair = (
        scratch(pairs, width),
        scratch(pairs, len(project)),
        scratch(pairs, channels),
        scratch(pairs, width),
        scratch(pairs, width),
    )
    per_object = (
        scratch(objects, from_rows.shape[1]),
        scratch(objects, 2 * width),
        scratch(objects, width),
        scratch(objects, width),
    )
    return transposed, per_pair, per_object, np.empty(pairs, np.float32)


@inlined
def _offer(adds: Any, a: Any, b: Any) -> Any:
    return if_less(splat(0), adds, a + b, if_less(a, b, a, b))


@inlined
def _greater(a: Any, b: Any) -> Any:
    return if_less(a, b, b, a)


@kernel
def _products(projected: Array, adds: Array, size: int, first: int, thirds: Array) -> None:
    """Two running maxima at a time, since one would wait for each comparison in turn."""
    channels = thirds.shape[1]
    for c in range(0, channels, LANES):
        flags, at_a, at_b = load(adds, (0, c)), first + c, first + channels + c
        for i in range(size):
            for j in range(0, size, 2):
                j2 = min(j + 1, size - 1)
                best = best2 = splat(-np.inf)
                for k in range(size):
                    a = load(projected, (i * size + k, at_a))
                    best = _greater(best, _offer(flags, a, load(projected, (k * size + j, at_b))))
                    best2 = _greater(
                        best2, _offer(flags, a, load(projected, (k * size + j2, at_b)))
                    )
                store(thirds, (i * size + j, c), best)
                store(thirds, (i * size + j2, c), best2)


@kernel
def _round(z: Array, start: Array, real: Array, weights: Arrays, space: Any) -> None:
    """Leaves the new states in `normed`, before the norm's gain and shift."""
    project_t, thirds_t, rows_t, columns_t, out_t, adds = space[0]
    states, projected, thirds, hidden, normed = space[1]
    rows, columns, from_row, from_column = space[2]
    size, width, bias, out_bias, scales = len(real), z.shape[2], weights[1], weights[6], space[3]
    first_test, pairs = 2 * width + 2 * thirds.shape[1], size * size
    tests = projected.shape[1] - first_test
    for i in range(size):
        for j in range(size):
            for c in range(0, width, LANES):
                store(states, (i * size + j, c), load(z, (real[i], real[j], c)))
    multiply(states, project_t, projected, pairs)
    for pair in range(pairs):
        for c in range(0, projected.shape[1], LANES):
            add_to(projected, (pair, c), load(bias, (0, c)))
    _products(projected, adds, size, 2 * width, thirds)
    for i in range(size):
        for c in range(0, width, LANES):
            across = down = splat(-np.inf)
            for j in range(size):
                across = _greater(across, load(states, (i * size + j, c)))
                down = _greater(down, load(states, (j * size + i, c)))
            store(rows, (i, c), across)
            store(columns, (i, c), down)
            store(rows, (i, width + c), load(states, (i * size + i, c)))
            store(columns, (i, width + c), load(states, (i * size + i, c)))
        for c in range(0, tests, LANES):
            count = splat(0)
            for j in range(size):
                count = count + if_less(
                    splat(0), load(projected, (i * size + j, first_test + c)), splat(1), splat(0)
                )
            store(rows, (i, 2 * width + c), count)
        for c in range(2 * width, 2 * width + tests // 2):
            lead = rows[i, c] - rows[i, c + tests // 2]
            rows[i, c], rows[i, c + tests // 2] = np.tanh(lead + 0.5), np.tanh(lead - 0.5)
    multiply(rows, rows_t, from_row, size)
    multiply(columns, columns_t, from_column, size)
    multiply(thirds, thirds_t, hidden, pairs)
    for i in range(size):
        for j in range(size):
            for c in range(0, width, LANES):
                total = load(start, (real[i], real[j], c)) + load(hidden, (i * size + j, c))
                total = (
                    total
                    + load(projected, (i * size + j, c))
                    + load(projected, (j * size + i, width + c))
                )
                store(
                    hidden,
                    (i * size + j, c),
                    relu(total + load(from_row, (i, c)) + load(from_column, (j, c))),
                )
    multiply(hidden, out_t, normed, pairs)
    share = np.float32(1 / width)
    for pair in range(pairs):
        total = squares = splat(0)
        for c in range(0, width, LANES):
            add_to(normed, (pair, c), load(states, (pair, c)) + load(out_bias, (0, c)))
            total = total + load(normed, (pair, c))
        centre = splat(-share * lane_sum(total))
        for c in range(0, width, LANES):
            value = load(normed, (pair, c)) + centre
            squares = fma(value, value, squares)
        scales[pair] = np.float32(1) / np.sqrt(share * lane_sum(squares) + np.float32(EPSILON))
        for c in range(0, width, LANES):
            store(normed, (pair, c), (load(normed, (pair, c)) + centre) * splat(scales[pair]))


@kernel
def round_forward(batched: Arrays, weights: Arrays) -> None:
    z, start, mask, out = batched
    space, gain, shift = _workspace(mask.shape[1], weights), weights[7], weights[8]
    normed = space[1][4]
    for b in range(len(z)):
        real = np.flatnonzero(mask[b])
        _round(z[b], start[b], real, weights, space)
        for i in range(len(real)):
            for j in range(len(real)):
                for c in range(0, z.shape[3], LANES):
                    value = fma(
                        load(normed, (i * len(real) + j, c)),
                        load(gain, (0, c)),
                        load(shift, (0, c)),
                    )
                    store(out, (b, real[i], real[j], c), value)


@kernel
def _product_gradients(
    projected: Array,
    adds: Array,
    size: int,
    first: int,
    thirds: Array,
    d_thirds: Array,
    d_projected: Array,
) -> None:
    """Offers that tie share the gradient evenly, and so do the two sides of a minimum."""
    channels, zero, half, one = thirds.shape[1], splat(0), splat(0.5), splat(1)
    for c in range(0, channels, LANES):
        flags, at_a, at_b = load(adds, (0, c)), first + c, first + channels + c
        for pair in range(size * size):
            store(d_projected, (pair, at_a), zero)
            store(d_projected, (pair, at_b), zero)
        for i in range(size):
            for j in range(size):
                best, ties = load(thirds, (i * size + j, c)), zero
                for k in range(size):
                    offer = _offer(
                        flags,
                        load(projected, (i * size + k, at_a)),
                        load(projected, (k * size + j, at_b)),
                    )
                    ties = ties + if_equal(offer, best, one, zero)
                share = load(d_thirds, (i * size + j, c)) / ties
                for k in range(size):
                    a, b = (
                        load(projected, (i * size + k, at_a)),
                        load(projected, (k * size + j, at_b)),
                    )
                    won = if_equal(_offer(flags, a, b), best, share, zero)
                    split = if_equal(a, b, won * half, won)
                    add_to(
                        d_projected,
                        (i * size + k, at_a),
                        if_less(zero, flags, won, if_at_most(a, b, split, zero)),
                    )
                    add_to(
                        d_projected,
                        (k * size + j, at_b),
                        if_less(zero, flags, won, if_at_most(b, a, split, zero)),
                    )


@kernel
def _line_gradients(
    states: Array, lines: Array, d_lines: Array, size: int, steps: Any, d_states: Array
) -> None:
    """Of the maximum and the diagonal of each row, or with the `steps` exchanged of each column."""
    width, (outer, inner) = states.shape[1], steps
    for i in range(size):
        for c in range(0, width, LANES):
            best, ties = load(lines, (i, c)), splat(0)
            for j in range(size):
                ties = ties + if_equal(
                    load(states, (i * outer + j * inner, c)), best, splat(1), splat(0)
                )
            share = load(d_lines, (i, c)) / ties
            for j in range(size):
                pair = i * outer + j * inner
                add_to(
                    d_states, (pair, c), if_equal(load(states, (pair, c)), best, share, splat(0))
                )
            add_to(d_states, (i * size + i, c), load(d_lines, (i, width + c)))


@kernel
def round_backward(batched: Arrays, weights: Arrays, totals: Arrays) -> None:
    z, start, mask, d_out, d_z, d_start = batched
    project, from_thirds, out, gain = (
        padded(weights[0]),
        padded(weights[2]),
        padded(weights[5]),
        weights[7],
    )
    from_rows, from_columns = padded(weights[3]), padded(weights[4])
    objects, (width, channels) = mask.shape[1], from_thirds.shape
    space, first_test = _workspace(objects, weights), 2 * width + 2 * channels
    states, projected, thirds, hidden, normed = space[1]
    rows, columns, d_row, d_column = space[2]  # the last two are free once the round is done
    tests, share = len(project) - first_test, np.float32(1 / width)
    d_projected, d_thirds = scratch(objects**2, len(project)), scratch(objects**2, channels)
    d_states, d_rows, d_columns = (
        scratch(objects**2, width),
        np.empty_like(rows),
        np.empty_like(columns),
    )
    # The matrices' gradients are gathered transposed, in the order of the weights.
    gathered = [
        scratch(x.shape[1], len(x))[: x.shape[1]]
        for x in (project, from_thirds, from_rows, from_columns, out)
    ]
    for b in range(len(z)):
        real = np.flatnonzero(mask[b])
        size, pairs = len(real), len(real) ** 2
        _round(z[b], start[b], real, weights, space)
        for i in range(size):  # through the norm, after which `normed` holds its input's gradient
            for j in range(size):
                pair, total, aligned = i * size + j, splat(0), splat(0)
                for c in range(0, width, LANES):
                    d, value = load(d_out, (b, real[i], real[j], c)), load(normed, (pair, c))
                    add_to(totals[7], (0, c), d * value)
                    add_to(totals[8], (0, c), d)
                    total, aligned = (
                        fma(d, load(gain, (0, c)), total),
                        fma(d * load(gain, (0, c)), value, aligned),
                    )
                total, aligned = splat(-share * lane_sum(total)), splat(-share * lane_sum(aligned))
                for c in range(0, width, LANES):
                    d = fma(load(d_out, (b, real[i], real[j], c)), load(gain, (0, c)), total)
                    d = fma(load(normed, (pair, c)), aligned, d) * splat(space[3][pair])
                    store(normed, (pair, c), d)
                    add_to(totals[6], (0, c), d)
        add_product(hidden, normed[:pairs], gathered[4])
        multiply(normed, out, d_states, pairs)
        d_row[:], d_column[:] = 0, 0
        for i in range(size):  # through the ReLU, after which `hidden` holds its input's gradient
            for j in range(size):
                for c in range(0, width, LANES):
                    d = through_relu(
                        load(hidden, (i * size + j, c)), load(d_states, (i * size + j, c))
                    )
                    store(hidden, (i * size + j, c), d)
                    store(d_start, (b, real[i], real[j], c), d)
                    store(d_projected, (i * size + j, c), d)
                    store(d_projected, (j * size + i, width + c), d)
                    add_to(d_row, (i, c), d)
                    add_to(d_column, (j, c), d)
        add_product(thirds, hidden[:pairs], gathered[1])
        add_product(rows, d_row[:size], gathered[2])
        add_product(columns, d_column[:size], gathered[3])
        multiply(hidden, from_thirds, d_thirds, pairs)
        multiply(d_row, from_rows, d_rows, size)
        multiply(d_column, from_columns, d_columns, size)
        _product_gradients(projected, space[0][5], size, 2 * width, thirds, d_thirds, d_projected)
        for i in range(size):
            for c in range(2 * width, 2 * width + tests // 2):
                other = c + tests // 2
                d_lead = d_rows[i, c] * (1 - rows[i, c] ** 2) + d_rows[i, other] * (
                    1 - rows[i, other] ** 2
                )
                d_rows[i, c], d_rows[i, other] = d_lead / 2, -d_lead / 2
            for c in range(0, tests, LANES):
                for pair in range(i * size, (i + 1) * size):
                    spread = magnitude(load(projected, (pair, first_test + c))) + splat(1)
                    store(
                        d_projected,
                        (pair, first_test + c),
                        load(d_rows, (i, 2 * width + c)) / (spread * spread),
                    )
        for c in range(0, len(project), LANES):
            total = load(totals[1], (0, c))
            for pair in range(pairs):
                total = total + load(d_projected, (pair, c))
            store(totals[1], (0, c), total)
        add_product(states, d_projected[:pairs], gathered[0])
        multiply(d_projected, project, d_states, pairs)
        _line_gradients(states, rows, d_rows, size, (size, 1), d_states)
        _line_gradients(states, columns, d_columns, size, (1, size), d_states)
        for i in range(size):
            for j in range(size):
                for c in range(0, width, LANES):
                    store(
                        d_z,
                        (b, real[i], real[j], c),
                        load(d_states, (i * size + j, c)) + load(normed, (i * size + j, c)),
                    )
    for index, matrix in enumerate((totals[0], totals[2], totals[3], totals[4], totals[5])):
        for r in range(len(matrix)):
            for c in range(matrix.shape[1]):
                matrix[r, c] += gathered[index][c, r]
