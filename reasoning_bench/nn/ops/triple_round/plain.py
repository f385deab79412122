"""One round on the states of all pairs, in which a pair (i, j) reads every third object k."""

import math
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.tiles import by_rows

EPSILON = 1e-5  # of the layer norm

Weight = TypeVar("Weight")  # a tensor here, and an array in the kernels


class RoundWeights(NamedTuple, Generic[Weight]):
    """The weights of a round. Each matrix is [outputs, inputs], as in `nn.Linear`."""

    project: Weight  # [2 * width + 2 * products + counts, width]
    project_bias: Weight
    from_products: Weight  # [width, products]
    from_row: Weight  # [width, 2 * width + counts]
    from_column: Weight  # [width, 2 * width]
    out: Weight  # [width, width]
    out_bias: Weight
    norm_gain: Weight
    norm_shift: Weight


@operation
def triple_round(
    z: Tensor, start: Tensor, mask: Tensor, weights: RoundWeights[Tensor], gains: Tensor | None
) -> Tensor:
    """Update the states `z` from themselves and `start`, both [batch, i, j, width].

    Pairs with padding in them come out as zeros.
    """
    start = with_diagonal_neighbours(z, start, mask, gains)
    width = z.shape[-1]
    channels = weights.from_products.shape[1]
    counts = len(weights.project) - 2 * width - 2 * channels
    i_is_padding = ~mask[:, :, None, None]
    j_is_padding = ~mask[:, None, :, None]

    # One linear map gives all that a pair sends, to itself and to others.
    projected = nn.functional.linear(z, weights.project, weights.project_bias)
    own, mirrored, a, b, tests = projected.split([width, width, channels, channels, counts], dim=-1)

    # What the pair (i, j) learns by way of every third object.
    products = best_products(a, b, mask)  # [batch, i, j, channels]

    # What it learns from the whole of row i, and from the whole of column j.
    comparisons = compare_counts(tests, j_is_padding)  # [batch, i, counts]
    diagonal = z.diagonal(dim1=1, dim2=2).mT  # [batch, objects, width]
    row_maximum = z.masked_fill(j_is_padding, -math.inf).amax(2)
    column_maximum = z.masked_fill(i_is_padding, -math.inf).amax(1)
    row = torch.cat([row_maximum, diagonal, comparisons], dim=-1)
    column = torch.cat([column_maximum, diagonal], dim=-1)

    # The messages, each of which is [batch, i, j, width] or broadcasts to it.
    from_mirror = mirrored.transpose(1, 2)
    from_products = products @ weights.from_products.T
    from_row = (row @ weights.from_row.T)[:, :, None]
    from_column = (column @ weights.from_column.T)[:, None]

    hidden = torch.relu(start + own + from_mirror + from_products + from_row + from_column)
    new_z = z + nn.functional.linear(hidden, weights.out, weights.out_bias)
    new_z = nn.functional.layer_norm(new_z, [width], weights.norm_gain, weights.norm_shift, EPSILON)
    return new_z.masked_fill(i_is_padding | j_is_padding, 0)


def with_diagonal_neighbours(
    z: Tensor, start: Tensor, mask: Tensor, gains: Tensor | None
) -> Tensor:
    """Add the states of (i - 1, j - 1) and (i + 1, j + 1), each times its half of any gains."""
    if gains is None:
        return start
    real_pairs = mask[:, :, None, None] & mask[:, None, :, None]
    bordered = nn.functional.pad(z * real_pairs, (0, 0, 1, 1, 1, 1))
    before = bordered[:, :-2, :-2]
    after = bordered[:, 2:, 2:]
    gain_before, gain_after = gains.chunk(2)
    return start + gain_before * before + gain_after * after


def best_products(a: Tensor, b: Tensor, mask: Tensor) -> Tensor:
    """Find the best way from i to j through any k. All are [batch, i, j, channels].

    The first half of the channels is `max over k of a[i, k] + b[k, j]`, as in shortest paths. The
    rest is `max over k of min(a[i, k], b[k, j])`, as in reachability and bottlenecks.
    """
    k_is_padding = ~mask[:, None, :, None, None]

    def for_rows(rows: slice) -> Tensor:
        a_ik = a[:, rows, :, None]  # [batch, i, k, 1, channels]
        b_kj = b[:, None]  # [batch, 1, k, j, channels]
        a_for_sum, a_for_min = a_ik.tensor_split(2, dim=-1)
        b_for_sum, b_for_min = b_kj.tensor_split(2, dim=-1)
        sums = a_for_sum + b_for_sum
        minima = torch.minimum(a_for_min, b_for_min)
        candidates = torch.cat([sums, minima], dim=-1)  # [batch, i, k, j, channels]
        return candidates.masked_fill(k_is_padding, -math.inf).amax(2)

    return by_rows(for_rows, a)


def compare_counts(tests: Tensor, j_is_padding: Tensor) -> Tensor:
    """Count how often each test passes in row i, and compare the counts two at a time.

    `tests` is [batch, i, j, counts], and a test passes where it is positive. Each test in the first
    half is compared with its partner in the second. The result is [batch, i, counts].
    """
    # A test is a hard yes or no, so that counts stay exact at any size, with a soft gradient.
    hard = tests > 0
    soft = nn.functional.softsign(tests) / 2
    passed = hard + (soft - soft.detach())

    totals = passed.masked_fill(j_is_padding, 0).sum(2)
    first, second = totals.tensor_split(2, dim=-1)
    lead = first - second
    at_least_as_often = lead + 0.5  # positive if so
    more_often = lead - 0.5
    return torch.cat([at_least_as_often, more_often], dim=-1).tanh()
