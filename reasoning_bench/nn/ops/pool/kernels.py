"""Widths are multiples of `LANES`. Values that tie share the gradient evenly, as in torch."""

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.nn.ops.simd import LANES, if_equal, kernel, load, maximum, splat, store


@kernel
def pool_forward(sign: float, x: Array, mask: Array, out: Array) -> None:
    """Over the real objects: the maximum if `sign` is 1, the minimum if -1, the sum if 0."""
    batch, objects, width = x.shape
    for b in range(batch):
        for c in range(0, width, LANES):
            best, total = splat(-np.inf), splat(0)
            for u in range(objects):
                if mask[b, u] and sign:
                    best = maximum(best, splat(sign) * load(x, (b, u, c)))
                elif mask[b, u]:
                    total = total + load(x, (b, u, c))
            store(out, (b, c), splat(sign) * best if sign else total)


@kernel
def pool_backward(sign: float, x: Array, mask: Array, out: Array, d_out: Array, d_x: Array) -> None:
    batch, objects, width = x.shape
    for b in range(batch):
        for c in range(0, width, LANES):
            best, share, ties = load(out, (b, c)), load(d_out, (b, c)), splat(0)
            if sign:
                for u in range(objects):
                    if mask[b, u]:
                        ties = ties + if_equal(load(x, (b, u, c)), best, splat(1), splat(0))
                share = share / ties
            for u in range(objects):
                won = if_equal(load(x, (b, u, c)), best, splat(1), splat(0)) if sign else splat(1)
                store(d_x, (b, u, c), won * share if mask[b, u] else splat(0))
