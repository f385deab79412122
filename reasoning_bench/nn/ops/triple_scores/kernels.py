"""CPU kernels for the scores of all triples, which keep no channels per triple."""

from reasoning_bench.nn.ops.matrix_kernels import Arrays
from reasoning_bench.nn.ops.simd import (
    LANES,
    add_to,
    fma,
    if_less,
    kernel,
    lane_sum,
    load,
    magnitude,
    splat,
)


@kernel
def scores_forward(batched: Arrays, weights: Arrays) -> None:
    (terms, out), (weight,) = batched, weights
    size, width = terms.shape[1], len(weight)
    for b in range(len(terms)):
        for c in range(0, width, LANES):
            for i in range(size):
                for j in range(size):
                    p = load(terms, (b, i, j, c))
                    for k in range(size):
                        x = (
                            p
                            + load(terms, (b, i, k, width + c))
                            + load(terms, (b, k, j, 2 * width + c))
                        )
                        out[b, i, j, k] += lane_sum(magnitude(x) * load(weight, (c,)))


@kernel
def scores_backward(batched: Arrays, weights: Arrays, totals: Arrays) -> None:
    (terms, d_out, d_terms), (weight,), (d_weight,) = batched, weights, totals
    size, width, zero = terms.shape[1], len(weight), splat(0)
    for b in range(len(terms)):
        for c in range(0, width, LANES):
            for i in range(size):
                for j in range(size):
                    p, d_p, d_w = load(terms, (b, i, j, c)), zero, zero
                    for k in range(size):
                        x = (
                            p
                            + load(terms, (b, i, k, width + c))
                            + load(terms, (b, k, j, 2 * width + c))
                        )
                        d = d_out[b, i, j, k]
                        signed = if_less(x, zero, splat(-d), if_less(zero, x, splat(d), zero))
                        d_x = signed * load(weight, (c,))
                        d_p, d_w = d_p + d_x, fma(signed, x, d_w)
                        add_to(d_terms, (b, i, k, width + c), d_x)
                        add_to(d_terms, (b, k, j, 2 * width + c), d_x)
                    add_to(d_terms, (b, i, j, c), d_p)
                    add_to(d_weight, (c,), d_w)
