"""CPU kernels for an MLP on edges, whose widths are multiples of `LANES`.

They list `BLOCK` real edges at a time and take those through all the layers, so that no hidden
layer leaves the cache. The backward pass computes them again, but only for the edges that have a
gradient. After a minimum or a maximum those are few.
"""

from typing import NamedTuple

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import (
    SPARE_ROWS,
    add_bias_gradient,
    add_transposed_gradient,
    back_through_relu,
    copy_matrix,
    padded,
    scratch,
    scratch_matrix,
    scratch_row,
)
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    inlined,
    kernel,
    load,
    nonzero_lanes,
    relu,
    splat,
    store,
    subroutine,
)
from reasoning_bench.nn.ops.sparse_kernels import add_sparse_product, multiply_sparse

BLOCK = 64  # edges


class LaterLayers(NamedTuple):
    """The layers after the first in torch's layout, or their gradients."""

    middle: Array  # [middle layers, width, width]
    middle_bias: Array  # [middle layers, width]
    last: Array  # [outputs, width]
    last_bias: Array  # [outputs]


class ForwardArrays(NamedTuple):
    """The arrays of `edge_mlp_forward` that have a batch axis."""

    ends: Array  # [batch, slots, 2]
    used: Array  # [batch, slots]
    first_end: Array  # [batch, objects, width]
    second_end: Array  # [batch, objects, width]
    edge: Array  # [batch, slots, width], or empty
    out: Array  # [batch, slots, outputs]


class BackwardArrays(NamedTuple):
    """The arrays of `edge_mlp_backward` that have a batch axis. The last three start as zeros."""

    ends: Array
    used: Array
    first_end: Array
    second_end: Array
    edge: Array
    d_out: Array
    d_first_end: Array
    d_second_end: Array
    d_edge: Array


class Block(NamedTuple):
    """Some edges, and their way through the hidden layers."""

    problem: Array  # [edges]
    slot: Array  # [edges]
    hidden: Array  # [1 + middle layers, edges, width]
    middle_t: Array  # [middle layers, width, width]
    middle_bias: Array  # [middle layers, width]


@kernel
def edge_mlp_forward(batch: ForwardArrays, layers: LaterLayers) -> None:
    """Compute `out`, with zeros for padding."""
    block = _make_block(layers)
    last_t = padded(layers.last.T)
    product = scratch(BLOCK, len(layers.last))

    position = 0
    while position < batch.used.size:
        rows, position = _list_edges(batch.used, position, block)
        _hidden_layers(batch, block, rows)
        multiply_sparse(block.hidden[-1], last_t, product, rows)
        _write_out(product, layers.last_bias, block, rows, batch.out)
    _clear_padding(batch.used, batch.out)


@kernel
def edge_mlp_backward(batch: BackwardArrays, layers: LaterLayers, d_layers: LaterLayers) -> None:
    """Add to the gradients of the terms and of the layers."""
    outputs, width = layers.last.shape
    depth = len(layers.middle)
    block = _make_block(layers)
    last = padded(layers.last)
    middle = _scratch_stack(depth, width, width)
    for layer in range(depth):
        copy_matrix(layers.middle[layer], middle[layer])
    d_last_t = scratch_matrix(width, outputs)
    d_last_bias = scratch_row(outputs)
    d_middle_t = _scratch_stack(depth, width, width)
    d_product = scratch(BLOCK, outputs)
    d_hidden = _scratch_stack(1 + depth, BLOCK + SPARE_ROWS, width)

    has_gradient = np.empty_like(batch.used)
    _mark_gradients(batch.d_out, batch.used, has_gradient)
    position = 0
    while position < has_gradient.size:
        rows, position = _list_edges(has_gradient, position, block)
        _hidden_layers(batch, block, rows)

        _read_d_out(batch.d_out, block, rows, d_product)
        _add_rows(d_product, rows, d_last_bias)
        add_sparse_product(block.hidden[depth], d_product[:rows], d_last_t)
        multiply_sparse(d_product, last, d_hidden[depth], rows)
        back_through_relu(block.hidden[depth], d_hidden[depth], rows)

        for layer in range(depth - 1, -1, -1):
            d_output = d_hidden[layer + 1]
            _add_rows(d_output, rows, d_layers.middle_bias[layer])
            add_sparse_product(block.hidden[layer], d_output[:rows], d_middle_t[layer])
            multiply_sparse(d_output, middle[layer], d_hidden[layer], rows)
            back_through_relu(block.hidden[layer], d_hidden[layer], rows)

        _add_to_terms(d_hidden[0], block, rows, batch)

    add_transposed_gradient(d_last_t, d_layers.last, 0)
    add_bias_gradient(d_last_bias, d_layers.last_bias)
    for layer in range(depth):
        add_transposed_gradient(d_middle_t[layer], d_layers.middle[layer], 0)


@inlined
def _scratch_stack(count: int, rows: int, width: int) -> Array:
    """Make `count` matrices of zeros, each of whose rows is whole, aligned vectors."""
    return scratch_matrix(count * rows, width).reshape(count, rows, width)


@inlined
def _make_block(layers: LaterLayers) -> Block:
    """Lay out the middle layers for `multiply`, and make room for `BLOCK` edges."""
    depth, width = layers.middle_bias.shape
    middle_t = _scratch_stack(depth, width, width)
    for layer in range(depth):
        copy_matrix(layers.middle[layer].T, middle_t[layer])
    return Block(
        problem=np.empty(BLOCK, np.uint32),
        slot=np.empty(BLOCK, np.uint32),
        hidden=_scratch_stack(1 + depth, BLOCK + SPARE_ROWS, width),
        middle_t=middle_t,
        middle_bias=layers.middle_bias,
    )


@subroutine
def _mark_gradients(d_out: Array, used: Array, has_gradient: Array) -> None:
    """Mark the real edges whose gradient is not zero."""
    problems, slots, outputs = d_out.shape
    for b in range(problems):
        for slot in range(slots):
            is_nonzero = False
            for c in range(0, outputs, LANES):
                is_nonzero |= nonzero_lanes(load(d_out, (b, slot, c))) != 0
            has_gradient[b, slot] = used[b, slot] & is_nonzero


@subroutine
def _list_edges(wanted: Array, position: int, block: Block) -> tuple[int, int]:
    """List the next wanted edges from a position in [batch * slots] on.

    Returns their number, and the position at which the next block begins.
    """
    problems, slots = wanted.shape
    b, slot = divmod(position, slots)
    rows = 0
    while rows < BLOCK and b < problems:
        # Every edge is written to the end of the list, and the next overwrites an unwanted one.
        block.problem[rows] = b
        block.slot[rows] = slot
        rows += int(wanted[b, slot])
        slot += 1
        if slot == slots:
            slot = 0
            b += 1
    return rows, b * slots + slot


@subroutine
def _hidden_layers(batch: ForwardArrays | BackwardArrays, block: Block, rows: int) -> None:
    """Compute each hidden layer of the listed edges, after its ReLU."""
    hidden = block.hidden
    width = hidden.shape[2]
    for row in range(rows):
        b = block.problem[row]
        slot = block.slot[row]
        u = batch.ends[b, slot, 0]
        v = batch.ends[b, slot, 1]
        for k in range(0, width, LANES):
            total = load(batch.first_end, (b, u, k)) + load(batch.second_end, (b, v, k))
            if batch.edge.size > 0:
                total = total + load(batch.edge, (b, slot, k))
            store(hidden, (0, row, k), relu(total))

    for layer in range(len(block.middle_t)):
        multiply_sparse(hidden[layer], block.middle_t[layer], hidden[layer + 1], rows)
        for k in range(0, width, LANES):
            bias = load(block.middle_bias, (layer, k))
            for row in range(rows):
                store(hidden, (layer + 1, row, k), relu(load(hidden, (layer + 1, row, k)) + bias))


@subroutine
def _write_out(product: Array, bias: Array, block: Block, rows: int, out: Array) -> None:
    """Add the bias, and unpack the rows to their edges."""
    for row in range(rows):
        b = block.problem[row]
        slot = block.slot[row]
        for c in range(0, len(bias), LANES):
            store(out, (b, slot, c), load(product, (row, c)) + load(bias, (c,)))


@subroutine
def _clear_padding(used: Array, out: Array) -> None:
    problems, slots, outputs = out.shape
    for b in range(problems):
        for slot in range(slots):
            if not used[b, slot]:
                for c in range(0, outputs, LANES):
                    store(out, (b, slot, c), splat(0))


@subroutine
def _read_d_out(d_out: Array, block: Block, rows: int, d_product: Array) -> None:
    """Copy the gradients of the listed edges to the rows of `d_product`."""
    for row in range(rows):
        for c in range(0, d_product.shape[1], LANES):
            store(d_product, (row, c), load(d_out, (block.problem[row], block.slot[row], c)))


@subroutine
def _add_rows(matrix: Array, rows: int, total: Array) -> None:
    """Do `total += matrix[:rows].sum(0)`."""
    for k in range(0, matrix.shape[1], LANES):
        column_sum = splat(0)
        for row in range(rows):
            column_sum = column_sum + load(matrix, (row, k))
        add_to(total, (k,), column_sum)


@subroutine
def _add_to_terms(d_total: Array, block: Block, rows: int, batch: BackwardArrays) -> None:
    """Hand the gradient of each listed edge's sum to its terms."""
    for row in range(rows):
        b = block.problem[row]
        slot = block.slot[row]
        u = batch.ends[b, slot, 0]
        v = batch.ends[b, slot, 1]
        for k in range(0, d_total.shape[1], LANES):
            gradient = load(d_total, (row, k))
            add_to(batch.d_first_end, (b, u, k), gradient)
            add_to(batch.d_second_end, (b, v, k), gradient)
            if batch.d_edge.size > 0:
                store(batch.d_edge, (b, slot, k), gradient)
