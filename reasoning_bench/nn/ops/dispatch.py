"""The one place that decides whether an operation runs as kernels or in plain torch."""

import functools
import importlib
import importlib.util
import os
from collections.abc import Callable
from types import ModuleType
from typing import Concatenate, ParamSpec

import torch
from torch import Tensor

from reasoning_bench.nn.ops.trials import TRIALS

Rest = ParamSpec("Rest")
Operation = Callable[Concatenate[Tensor, Rest], Tensor]

TRITON_DEVICES = ("cuda",)


def operation(plain: Operation[Rest]) -> Operation[Rest]:
    """Make a definition in torch run as kernels wherever they can take its arguments.

    Beside the definition, the module `fused` has its CPU kernels, and `gpu` any in Triton. Each has
    two functions with the definition's arguments: `fits` says whether the kernels can take them,
    and `forward` runs the kernels.
    """

    @functools.wraps(plain)
    def dispatch(x: Tensor, /, *args: Rest.args, **kwargs: Rest.kwargs) -> Tensor:
        kernels = _kernels_for(x, plain.__module__)
        if kernels is None or not kernels.fits(x, *args, **kwargs):
            return plain(x, *args, **kwargs)
        form: Operation[Rest] = kernels.forward
        if x.device.type not in TRITON_DEVICES:
            return form(x, *args, **kwargs)
        with torch.cuda.device_of(x):  # Triton launches on the current card
            form = TRIALS.choose(plain, form, (x, *args, *kwargs.values()))
            return form(x, *args, **kwargs)

    return dispatch


def _kernels_for(x: Tensor, plain_module: str) -> ModuleType | None:
    """Find the kernels for this device and type, unless something has turned them off."""
    if x.dtype != torch.float32 or torch.compiler.is_compiling():
        return None
    if os.environ.get("REASONING_BENCH_FUSED") == "0":
        return None
    if x.device.type in TRITON_DEVICES:
        return None if torch.is_autocast_enabled() else _import_gpu(plain_module)
    if x.is_cpu and os.environ.get("NUMBA_DISABLE_JIT", "0") == "0":
        return _import_fused(plain_module)
    return None


@functools.cache
def _import_gpu(plain_module: str) -> ModuleType | None:
    """Import the `gpu` module beside a `plain` one, if it exists and torch came with Triton."""
    name = importlib.util.resolve_name("..gpu", plain_module)
    if importlib.util.find_spec(name) is None or importlib.util.find_spec("triton") is None:
        return None
    return importlib.import_module(name)


@functools.cache
def _import_fused(plain_module: str) -> ModuleType:
    """Import the `fused` module beside a `plain` one. Only this loads Numba."""
    try:
        return importlib.import_module("..fused", plain_module)
    except Exception as error:
        raise RuntimeError(
            f"the CPU kernels do not load ({error}). Reinstall Numba, or set "
            "REASONING_BENCH_FUSED=0 to use the slower plain torch."
        ) from error
