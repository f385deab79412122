"""Random undirected graphs as edge lists, so that memory follows the edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb


def check_order(what: str, low: float, high: float) -> None:
    if low > high:
        raise rb.InputError(f"min_{what}={low} is above max_{what}={high}")


def random_pairs(rng: np.random.Generator, size: int, count: int) -> NDArray[Any]:
    """[count, 2]: distinct pairs (smaller, larger) of nodes, without listing all that there are."""
    chosen = rng.choice(size * (size - 1) // 2, count, replace=False)
    # Pairs are numbered (0, 1), (0, 2), (1, 2), (0, 3) and so on.
    larger = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int32)
    return np.stack([chosen - larger * (larger - 1) // 2, larger], axis=1).astype(np.int32)


def both_ways(pairs: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([pairs, pairs[:, ::-1]])
