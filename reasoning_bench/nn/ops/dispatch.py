"""The one place that decides whether an operation runs as fused CPU kernels or in plain torch."""

import functools
import importlib
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch

Function = TypeVar("Function", bound=Callable[..., torch.Tensor])


def operation(plain: Function) -> Function:
    """Run `forward` of the module `fused` beside this definition, wherever its `fits` allows.

    Both take the definition's arguments, by position.
    """

    @functools.wraps(plain)
    def dispatch(x: torch.Tensor, *rest: Any) -> Any:
        if _kernels_wanted(x) and (fused := _fused_form(plain.__module__)).fits(x, *rest):
            return fused.forward(x, *rest)
        return plain(x, *rest)

    return cast(Function, dispatch)


def _kernels_wanted(x: torch.Tensor) -> bool:
    if not x.is_cpu or x.dtype != torch.float32 or torch.compiler.is_compiling():
        return False
    turned_off = os.environ.get("REASONING_BENCH_FUSED") == "0"
    return not turned_off and os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"


@functools.cache
def _fused_form(definition: str) -> Any:
    try:
        return importlib.import_module("..fused", definition)
    except Exception as error:
        raise RuntimeError(
            f"the CPU kernels do not load ({error}). Reinstall Numba, or set "
            "REASONING_BENCH_FUSED=0 to use the slower plain torch."
        ) from error
