"""Trying the training step for a GPU, on a machine that has none.

Torch's `meta` device holds shapes but no values, so it raises wherever a GPU would make the host
wait. It lets some CPU operands through that a GPU would refuse, and `OneDevice` catches those.
"""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.step import Step

_aten = torch.ops.aten
# A GPU accepts these with operands on the host, but copies them over, which a capture cannot hold.
_TRANSFERS = (_aten.copy_, _aten._to_copy, _aten.index, _aten.index_put, _aten.index_put_)


class MixedDevices(RuntimeError):
    """An operation that would fail on a GPU."""


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        operands = tree_leaves((args, kwargs))
        tensors = [one for one in operands if isinstance(one, torch.Tensor)]
        stray = [one for one in tensors if one.is_cpu and one.dim()]  # a CPU scalar may mix
        if (
            stray
            and any(one.is_meta and one.dim() for one in tensors)
            and func.overloadpacket not in _TRANSFERS
        ):
            name = func.overloadpacket.__name__
            raise MixedDevices(f"{name} gets tensors on two devices")
        result = func(*args, **(kwargs or {}))
        if stray and any(getattr(one, "is_meta", False) for one in tree_leaves(result)):
            raise RuntimeError("a tensor is copied from the host in every step")
        return result


def step_on_meta_device(model: torch.nn.Module, data: DeviceSplit) -> None:
    """Move the model to `meta` and take a step. Raises `MixedDevices`, or at a host read."""
    step = Step(model.to("meta").train(), data, Recipe(batch_size=len(data)))
    with OneDevice():
        step()
