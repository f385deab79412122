"""Computing over all triples of objects a few rows at a time, so that no tensor holds them all."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

# Floats in one tile. A CPU tile stays in cache; a GPU wants as few launches as fit.
CPU_TILE = 2**18
ACCELERATOR_TILE = 2**26


def by_rows(compute: Callable[[slice], Tensor], pairs: Tensor) -> Tensor:
    """Join `compute(rows)` along axis 1, where a row costs as much as all of `pairs`."""
    objects = pairs.shape[1]
    step = max(1, (CPU_TILE if pairs.is_cpu else ACCELERATOR_TILE) // max(1, pairs.numel()))
    tiles = [slice(start, start + step) for start in range(0, objects, step)]
    if len(tiles) == 1 or not torch.is_grad_enabled():
        return torch.cat([compute(rows) for rows in tiles], dim=1)
    # Computing a tile again in the backward pass is what keeps it from being stored.
    parts = [checkpoint(compute, x, use_reentrant=False, preserve_rng_state=False) for x in tiles]
    return torch.cat(parts, dim=1)
