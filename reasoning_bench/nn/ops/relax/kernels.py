"""CPU kernels for relaxation, where the width is a multiple of `LANES`.

They take one graph at a time, so that its states stay in the cache.
"""

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.matrix_kernels import scratch_matrix
from reasoning_bench.nn.ops.signs import SUM
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    kernel,
    load,
    maximum,
    nonzero_lanes,
    one_if_equal,
    splat,
    store,
)


@kernel
def relax_forward(
    sign: float, kept: Array, sent: Array, cost: Array, edges: Array, edge_mask: Array, out: Array
) -> None:
    """Compute `out[u] = max(kept[u], sent[v] + cost[v, u] for edges (v, u))`, or the min or sum."""
    problems, objects, width = kept.shape
    slots = edges.shape[1]
    signs = splat(sign)
    for b in range(problems):
        for u in range(objects):
            for c in range(0, width, LANES):
                store(out, (b, u, c), load(kept, (b, u, c)))
        for slot in range(slots):
            if edge_mask[b, slot]:
                v = edges[b, slot, 0]
                u = edges[b, slot, 1]
                for c in range(0, width, LANES):
                    offer = load(sent, (b, v, c)) + load(cost, (b, slot, c))
                    best = load(out, (b, u, c))
                    if sign == SUM:
                        store(out, (b, u, c), best + offer)
                    else:
                        store(out, (b, u, c), signs * maximum(signs * best, signs * offer))


@kernel
def sum_backward(
    edges: Array, edge_mask: Array, d_out: Array, d_sent: Array, d_cost: Array
) -> None:
    """Give `d_out[u]` to every offer that `u` has added up. The gradients start as zeros."""
    problems, slots, width = d_cost.shape
    for b in range(problems):
        for slot in range(slots):
            if edge_mask[b, slot]:
                v = edges[b, slot, 0]
                u = edges[b, slot, 1]
                for c in range(0, width, LANES):
                    d_offer = load(d_out, (b, u, c))
                    store(d_cost, (b, slot, c), d_offer)
                    add_to(d_sent, (b, v, c), d_offer)


@kernel
def relax_backward(
    kept: Array,
    sent: Array,
    cost: Array,
    edges: Array,
    edge_mask: Array,
    out: Array,
    d_out: Array,
    d_kept: Array,
    d_sent: Array,
    d_cost: Array,
) -> None:
    """Share `d_out[u]` evenly among the values that equal `out[u]`, as torch does.

    The gradients must start as zeros. The edges into a node without a gradient are skipped.
    """
    problems, objects, width = kept.shape
    slots = edges.shape[1]
    winners = scratch_matrix(objects, LANES)  # how many values equal `out[u]`
    has_gradient = np.empty(objects, np.bool_)
    listed = np.empty(slots, np.uint32)  # the edges that get a gradient
    for b in range(problems):
        for c in range(0, width, LANES):
            # Give each winner the whole gradient, and count the winners.
            for u in range(objects):
                won = one_if_equal(load(kept, (b, u, c)), load(out, (b, u, c)))
                store(d_kept, (b, u, c), won * load(d_out, (b, u, c)))
                store(winners, (u, 0), won)
                has_gradient[u] = nonzero_lanes(load(d_out, (b, u, c))) != 0
            count = 0
            for slot in range(slots):
                v = edges[b, slot, 0]
                u = edges[b, slot, 1]
                if edge_mask[b, slot] and has_gradient[u]:
                    offer = load(sent, (b, v, c)) + load(cost, (b, slot, c))
                    won = one_if_equal(offer, load(out, (b, u, c)))
                    d_offer = won * load(d_out, (b, u, c))
                    store(d_cost, (b, slot, c), d_offer)
                    add_to(winners, (u, 0), won)
                    listed[count] = slot  # the next edge overwrites one without a gradient
                    count += int(nonzero_lanes(d_offer) != 0)

            # Divide it among them.
            for u in range(objects):
                if has_gradient[u]:
                    store(d_kept, (b, u, c), load(d_kept, (b, u, c)) / load(winners, (u, 0)))
            for index in range(count):
                edge = listed[index]
                v = edges[b, edge, 0]
                u = edges[b, edge, 1]
                d_offer = load(d_cost, (b, edge, c)) / load(winners, (u, 0))
                store(d_cost, (b, edge, c), d_offer)
                add_to(d_sent, (b, v, c), d_offer)
