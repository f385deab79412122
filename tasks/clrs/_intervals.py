"""The dynamic programme over intervals that `matrix-chain` and `optimal-bst` share."""

from collections.abc import Callable

import numpy as np

from ._base import Array


def best_splits(alone: Array, cost: Callable[[Array, Array, Array], Array]) -> Array:
    """For i < j, the k from i to j - 1 that gives the least `total[i, j]`, where

    `total[i, i] = alone[i]` and `total[i, j] = total[i, k] + total[k + 1, j] + cost(i, k, j)`.
    """
    size = len(alone)
    total, splits = np.diag(alone), np.zeros((size, size), int)
    for length in range(1, size):
        i = np.arange(size - length)[:, None]
        j, k = i + length, i + np.arange(length)  # [intervals, 1], [intervals, splits]
        options = total[i, k] + total[k + 1, j] + cost(i, k, j)
        total[i, j] = options.min(axis=1, keepdims=True)
        splits[i, j] = i + options.argmin(axis=1, keepdims=True)
    return splits
