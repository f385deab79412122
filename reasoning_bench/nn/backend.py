"""Decides between the fused CPU kernels and plain torch."""

import functools
import logging
import os
from types import ModuleType

import torch

logger = logging.getLogger(__name__)


def fused_for(tensor: torch.Tensor) -> ModuleType | None:
    """The module `fused` if its kernels can take this tensor, else None."""
    if tensor.device.type != "cpu" or tensor.dtype != torch.float32:
        return None
    if torch.compiler.is_compiling() or os.environ.get("REASONING_BENCH_FUSED") == "0":
        return None
    return _load()


@functools.cache
def _load() -> ModuleType | None:
    try:
        import numba

        if numba.config.DISABLE_JIT:
            raise RuntimeError("NUMBA_DISABLE_JIT is set")
        from reasoning_bench.nn import fused, simd

        if simd.uncached:
            raise RuntimeError("it has no folder for its cache; set NUMBA_CACHE_DIR")
        one = torch.ones(1, 1, 1, dtype=torch.float32, device="cpu")
        fused.pool(one, one[0].bool(), 1.0)
    except Exception as error:
        logger.warning("Numba cannot run (%s), so the slower torch path is used.", error)
        return None
    return fused
