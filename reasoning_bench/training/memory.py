"""How much memory a model needs for one problem, found by watching it work on one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from reasoning_bench import machine
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.data.buckets import Bucket, buckets_of
from reasoning_bench.errors import InputError, Unsupported
from reasoning_bench.training.device_split import DeviceSplit

# Weights, two gradients, Adam's moments, the best weights and a checkpoint.
BYTES_PER_PARAMETER = 40
LIVE_TENSORS = 6  # without gradients, about this many of the largest tensor exist at one time
BYTES_PER_PAIR = 8  # a floor for sets, as attention keeps its scores where they cannot be watched


@dataclass(frozen=True)
class Footprint:
    """Bytes for one problem. They depend on shapes alone, so batch sizes are repeatable."""

    evaluation: int
    training: int


class Watcher(TorchFunctionMode):
    """Runs a model on a batch, and notes the tensors that it makes and the fields that it reads."""

    def __init__(self, model: torch.nn.Module, batch: Batch) -> None:
        super().__init__()
        self.sizes, self.read = [0], set[str]()
        self._fields = {id(x): name for name, x in vars(batch).items() if x is not None}
        model.eval()
        with torch.no_grad(), self:
            model(batch)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if any(isinstance(one, torch.Tensor) for one in tree_leaves(result)):
            self.read |= {self._fields.get(id(one), "") for one in tree_leaves((args, kwargs))}
        if isinstance(result, torch.Tensor) and not result._is_view():
            self.sizes.append(result.numel() * result.element_size())
        return result


@contextmanager
def within_memory() -> Iterator[None]:
    """Stop building a model as soon as it is too large to train, before its weights are filled."""
    limit, count = machine.memory(), 0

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


def footprints(
    spare: torch.nn.Module, data: DeviceSplit, batch_size: int, mixed: bool = False
) -> dict[Bucket, Footprint]:
    """The split's buckets, each with what one of its problems costs."""
    try:
        buckets = buckets_of(data.sizes, data.edge_counts, batch_size, mixed)
        return {bucket: _footprint(spare, data.largest(bucket)) for bucket in buckets}
    except Unsupported:
        raise
    except Exception:  # a network that flattens its input may count on the split's full padding
        whole = replace(data.whole, batch_size=batch_size)
        return {whole: _footprint(spare, data.largest(whole))}


def is_out_of_memory(error: BaseException) -> bool:
    """MPS raises a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or "MPS backend out of memory" in str(error)


def _footprint(model: torch.nn.Module, batch: Batch) -> Footprint:
    sizes = Watcher(model, batch).sizes
    floor = BYTES_PER_PAIR * batch.mask.shape[1] ** (2 if batch.edges is None else 1)
    evaluation = min(sum(sizes), LIVE_TENSORS * max(sizes))
    return Footprint(max(floor, evaluation), max(floor, sum(sizes)))
