"""Building an architecture's network, anew or from a stored cell."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.data.task_calls import stream
from reasoning_bench.training.memory import within_memory


def build(architecture: Architecture, shape: Shape, seed: int = 0) -> nn.Module:
    """The network, with every global generator seeded, whichever of them a plugin draws from."""
    number = int(stream(seed, "weights").integers(2**32))
    torch.manual_seed(number)
    np.random.seed(number)
    random.seed(number)
    with within_memory():
        model: object = architecture.build(shape)
    if not isinstance(model, nn.Module):
        raise TypeError(f"build() must return a torch.nn.Module, not {type(model).__name__}")
    return model


def restore(architecture: Architecture, shape: Shape, weights: bytes) -> nn.Module:
    model = build(architecture, shape)
    model.load_state_dict(safetensors.torch.load(weights))
    return model.eval()


def lazy_names(model: nn.Module) -> list[str]:
    """The parameters and buffers that have no size yet."""
    return [name for name, x in (*model.named_parameters(), *model.named_buffers()) if is_lazy(x)]


def shape_to_json(shape: Shape) -> dict[str, Any]:
    """Without its answers, which are stored with the encoding."""
    return {key: value for key, value in vars(shape).items() if key != "answers"}


def shape_from_json(stored: Mapping[str, Any], kinds: Kinds) -> Shape:
    return replace(Shape(**stored), columns=tuple(stored["columns"]), answers=kinds)


def to_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    """Tensors as safetensors, which refuses views that share their memory."""
    own = torch.contiguous_format
    return safetensors.torch.save(
        {name: x.detach().to("cpu", copy=True, memory_format=own) for name, x in tensors.items()}
    )
