"""How much memory a model needs for one problem, found by watching it work on one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
import torch
from torch.overrides import TorchFunctionMode

from reasoning_bench.errors import InputError
from reasoning_bench.training.device_split import DeviceSplit

BYTES_PER_PARAMETER = (
    40  # weights, two gradients, Adam's moments, the best weights and a checkpoint
)
LIVE_TENSORS = 6  # without gradients, about this many of the largest tensor exist at one time
BYTES_PER_PAIR = 8  # a floor for sets, as attention keeps its scores where they cannot be watched


@dataclass(frozen=True)
class Footprint:
    """Bytes for one problem. They depend on shapes alone, so batch sizes are repeatable."""

    evaluation: int
    training: int


class _Watcher(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[int] = [0]

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not result._is_view():
            self.sizes.append(result.numel() * result.element_size())
        return result


@contextmanager
def within_memory() -> Iterator[None]:
    """Stop building a model as soon as it is too large to train, before its weights are filled."""
    limit, count = psutil.virtual_memory().total, 0

    def tally(module: torch.nn.Module, name: str, parameter: torch.nn.Parameter) -> None:
        nonlocal count
        count += 0 if torch.nn.parameter.is_lazy(parameter) else parameter.numel()
        if (need := BYTES_PER_PARAMETER * count) > limit:
            raise InputError(
                f"training its first {count:,} parameters needs {need / 1e9:,.1f} GB, and this "
                f"machine has {limit / 1e9:,.1f} GB"
            )

    with torch.nn.modules.module.register_module_parameter_registration_hook(tally):
        yield


def footprint(model: torch.nn.Module, data: DeviceSplit) -> Footprint:
    """Leaves the model in evaluation mode."""
    model.eval()
    batch = data.batch(torch.tensor([data.largest], device=data.device))
    with torch.no_grad(), _Watcher() as watcher:
        model(batch)
    floor = BYTES_PER_PAIR * batch.mask.shape[1] ** (2 if batch.edges is None else 1)
    total = sum(watcher.sizes)
    return Footprint(max(floor, min(total, LIVE_TENSORS * max(watcher.sizes))), max(floor, total))
