"""Widths are multiples of `LANES`. Values that tie share the gradient evenly, as in torch."""

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.simd import LANES, add_to, if_equal, kernel, load, maximum, splat, store


@kernel
def relax_forward(
    sign: float, kept: Array, sent: Array, cost: Array, edges: Array, used: Array, out: Array
) -> None:
    """`out[u] = max(kept[u], max over edges (v, u) of sent[v] + cost[v, u])`; min if `sign` < 0."""
    batch, objects, width = kept.shape
    flip = splat(sign)
    for b in range(batch):
        for c in range(0, width, LANES):
            for u in range(objects):
                store(out, (b, u, c), load(kept, (b, u, c)))
            for e in range(edges.shape[1]):
                if used[b, e]:
                    source, target = (b, edges[b, e, 0], c), (b, edges[b, e, 1], c)
                    offer = load(sent, source) + load(cost, (b, e, c))
                    store(out, target, flip * maximum(flip * load(out, target), flip * offer))


@kernel
def relax_backward(
    kept: Array,
    sent: Array,
    cost: Array,
    edges: Array,
    used: Array,
    out: Array,
    d_out: Array,
    d_kept: Array,
    d_sent: Array,
    d_cost: Array,
) -> None:
    """`d_sent` and `d_cost` must start as zeros."""
    batch, objects, width = kept.shape
    shares = np.empty((objects, LANES), np.float32)  # counts the ties, then holds each one's share
    for b in range(batch):
        for c in range(0, width, LANES):
            for u in range(objects):
                won = if_equal(load(kept, (b, u, c)), load(out, (b, u, c)), splat(1), splat(0))
                store(d_kept, (b, u, c), won)
                store(shares, (u, 0), won)
            for e in range(edges.shape[1]):
                if used[b, e]:
                    v, u = edges[b, e, 0], edges[b, e, 1]
                    offer = load(sent, (b, v, c)) + load(cost, (b, e, c))
                    won = if_equal(offer, load(out, (b, u, c)), splat(1), splat(0))
                    store(d_cost, (b, e, c), won)
                    add_to(shares, (u, 0), won)
            for u in range(objects):
                share = load(d_out, (b, u, c)) / load(shares, (u, 0))
                store(shares, (u, 0), share)
                store(d_kept, (b, u, c), load(d_kept, (b, u, c)) * share)
            for e in range(edges.shape[1]):
                if used[b, e]:
                    share = load(d_cost, (b, e, c)) * load(shares, (edges[b, e, 1], 0))
                    store(d_cost, (b, e, c), share)
                    add_to(d_sent, (b, edges[b, e, 0], c), share)
