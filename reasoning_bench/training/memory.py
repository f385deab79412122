"""How much memory a model needs for one problem, found by watching it work on one."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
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
BYTES_PER_SCORE = 12  # a float32, its masked copy and its log-probability
BYTES_PER_PAIR = 8  # a floor for sets, as attention keeps its scores where they cannot be watched


@dataclass(frozen=True)
class Footprint:
    """Bytes for one problem. They depend only on shapes and kernels, so batch sizes repeat."""

    evaluation: int
    training: int


class Watcher(TorchFunctionMode):
    """Runs a model on a batch, and notes the tensors that it makes and the fields that it reads."""

    def __init__(self, model: nn.Module, batch: Batch) -> None:
        super().__init__()
        self.sizes = [0]  # in bytes
        self.read: set[str] = set()
        self._names = {id(x): name for name, x in vars(batch).items() if x is not None}
        model.eval()
        with torch.no_grad(), self:
            model(batch)

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        result = func(*args, **(kwargs or {}))
        # Asking a field for its shape gives no tensor, and is not reading it.
        if any(isinstance(leaf, Tensor) for leaf in tree_leaves(result)):
            for argument in tree_leaves((args, kwargs)):
                if id(argument) in self._names:
                    self.read.add(self._names[id(argument)])
        if isinstance(result, Tensor) and not result._is_view():
            self.sizes.append(result.numel() * result.element_size())
        return result


@contextmanager
def within_memory() -> Iterator[None]:
    """Stop building a model as soon as it is too large to train, before its weights are filled."""
    limit = machine.memory()
    count = 0

    def count_parameter(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        nonlocal count
        if not nn.parameter.is_lazy(parameter):
            count += parameter.numel()
        need = BYTES_PER_PARAMETER * count
        if need > limit:
            raise InputError(
                f"training its first {count:,} parameters needs {need / 1e9:,.1f} GB, and this "
                f"machine has {limit / 1e9:,.1f} GB"
            )

    with nn.modules.module.register_module_parameter_registration_hook(count_parameter):
        yield


def footprints(
    model: nn.Module, data: DeviceSplit, batch_size: int, mixed: bool = False
) -> dict[Bucket, Footprint]:
    """Group a split into buckets, and find what one problem of each costs."""
    _refuse_huge_answers(data)
    try:
        buckets = buckets_of(data.sizes, data.edge_counts, batch_size, mixed)
        return {bucket: _footprint(model, data.largest(bucket)) for bucket in buckets}
    except Unsupported:
        raise
    except Exception:  # a network that flattens its input may count on the split's full padding
        whole = replace(data.whole, batch_size=batch_size)
        return {whole: _footprint(model, data.largest(whole))}


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether a device ran out of memory. MPS has no type of error for that."""
    return isinstance(error, torch.OutOfMemoryError) or "MPS backend out of memory" in str(error)


def _refuse_huge_answers(data: DeviceSplit) -> None:
    """Refuse a split if the scores for just one of its problems would not fit in memory."""
    lengths = data.whole.lengths | {"link": data.whole.objects + data.whole.slots}
    scores = 0
    for kind in data.kinds.values():
        scores += math.prod(lengths[axis] for axis in kind.score_axes) * (kind.width or 1)
    need = BYTES_PER_SCORE * scores
    if data.device.type == "cpu" and need > machine.memory():
        raise MemoryError(  # and no decline, which a larger machine would go on reusing
            f"the scores for one problem of {data.whole.objects:,} objects need about "
            f"{need / 1e9:,.0f} GB, and this machine has {machine.memory() / 1e9:,.0f} GB"
        )


def _footprint(model: nn.Module, batch: Batch) -> Footprint:
    sizes = Watcher(model, batch).sizes
    objects = batch.mask.shape[1]
    pairs = objects**2 if batch.edges is None else objects
    floor = BYTES_PER_PAIR * pairs
    evaluation = min(sum(sizes), LIVE_TENSORS * max(sizes))
    return Footprint(evaluation=max(floor, evaluation), training=max(floor, sum(sizes)))
