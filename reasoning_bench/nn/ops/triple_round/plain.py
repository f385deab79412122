"""One round on the states of all pairs, in which a pair (i, j) hears every third object k."""

import math

import torch
from torch import Tensor, nn

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.tiles import by_rows

EPSILON = 1e-5  # of the layer norm


@operation
def triple_round(z: Tensor, start: Tensor, mask: Tensor, weights: list[Tensor]) -> Tensor:
    """`z` and `start` are [batch, i, j, width]. Pairs with padding in them come out as zeros."""
    project, bias, from_thirds, from_rows, from_columns, out, out_bias, gain, shift = weights
    width, channels = z.shape[-1], from_thirds.shape[1]
    sizes = [width, width, channels, channels, len(project) - 2 * width - 2 * channels]
    own, mirrored, a, b, tests = nn.functional.linear(z, project, bias).split(sizes, dim=-1)
    absent = ~mask[..., None]

    # Half the channels are a (max, +) matrix product, as in shortest paths; the rest are
    # (max, min), as in reachability and bottlenecks.
    def products(rows: slice) -> Tensor:
        (a1, a2), (b1, b2) = a[:, rows, :, None].tensor_split(2, -1), b[:, None].tensor_split(2, -1)
        offers = torch.cat([a1 + b1, torch.minimum(a2, b2)], dim=-1)  # [batch, i, k, j, channels]
        return offers.masked_fill(absent[:, None, :, None], -math.inf).amax(2)

    # A test is a hard yes or no, so that counts stay exact at any size, with a soft gradient.
    soft = nn.functional.softsign(tests) / 2
    passed = ((tests > 0) + (soft - soft.detach())).masked_fill(absent[:, None], 0)
    these, those = passed.sum(2).tensor_split(2, -1)
    tallies = torch.cat([these - those + 0.5, these - those - 0.5], dim=-1).tanh()

    diagonal = z.diagonal(dim1=1, dim2=2).mT
    row = torch.cat([z.masked_fill(absent[:, None], -math.inf).amax(2), diagonal, tallies], dim=-1)
    column = torch.cat([z.masked_fill(absent[:, :, None], -math.inf).amax(1), diagonal], dim=-1)
    hidden = start + own + mirrored.transpose(1, 2) + by_rows(products, a) @ from_thirds.T
    hidden = (hidden + (row @ from_rows.T)[:, :, None] + (column @ from_columns.T)[:, None]).relu()
    new = z + nn.functional.linear(hidden, out, out_bias)
    new = nn.functional.layer_norm(new, [width], gain, shift, EPSILON)
    return new.masked_fill(absent[:, None] | absent[:, :, None], 0)
