"""Building an architecture's network, and storing its weights and its shape."""

import random
from collections.abc import Mapping
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.data.task_calls import stream
from reasoning_bench.errors import Unsupported
from reasoning_bench.nn.recurrent import EncodeProcessDecode
from reasoning_bench.nn.tracer import Tracer
from reasoning_bench.training.memory import within_memory
from reasoning_bench.training.random_problems import random_split


class WeightsDoNotFit(RuntimeError):
    """Stored weights have other names or sizes than a network's."""


def build(
    architecture: Architecture,
    shape: Shape,
    seed: int = 0,
    device: torch.device | None = None,
    tracing: Tracing | None = None,
) -> nn.Module:
    """Build a network, with every global generator seeded, whichever a plugin draws from."""
    number = int(stream(seed, "weights").integers(2**32))
    torch.manual_seed(number)
    np.random.seed(number)
    random.seed(number)
    with within_memory():
        model: object = architecture.build(shape)
    if not isinstance(model, nn.Module):
        raise TypeError(f"build() must return a torch.nn.Module, not {type(model).__name__}")
    if tracing is not None:
        _add_tracer(model, shape, tracing)
    return model if device is None else model.to(device)


def _add_tracer(model: nn.Module, shape: Shape, tracing: Tracing) -> None:
    """Give a network on the shared shell the layers with which it follows a trace."""
    if not isinstance(model, EncodeProcessDecode):
        raise Unsupported("it cannot take traces, as it is not an rb.nn.EncodeProcessDecode")
    example = random_split(shape, [shape.objects], low=0)
    was_training = model.training
    with torch.no_grad():
        state = model.eval().encoder(example.largest(example.whole)).initial_state
    if state.shape[1:-1] not in [(shape.objects,), (shape.objects, shape.objects)]:
        raise Unsupported("it cannot take traces, as its state is neither on objects nor on pairs")
    model.tracer = Tracer(tracing, shape, state)
    model.train(was_training)


def processor_of(model: nn.Module) -> nn.Module:
    """Give the part of a network that serves any task, or decline if it has none."""
    if not isinstance(model, EncodeProcessDecode):
        raise Unsupported("it has no processor, as it is not an rb.nn.EncodeProcessDecode")
    return model.processor


def device_of(model: nn.Module) -> torch.device:
    """Find the device of a model's tensors. One that has none is on the CPU."""
    tensors = chain(model.parameters(), model.buffers())
    return next(tensors, torch.empty(0)).device


def lazy_names(model: nn.Module) -> list[str]:
    """Name the parameters and buffers that have no size yet."""
    tensors = chain(model.named_parameters(), model.named_buffers())
    return [name for name, x in tensors if is_lazy(x)]


def to_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    """Save tensors as safetensors."""
    copies = {}
    for name, x in tensors.items():  # safetensors refuses views that share their memory
        copies[name] = x.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
    return safetensors.torch.save(copies)


def load_weights(model: nn.Module, weights: bytes) -> None:
    """Give a model the weights that `to_bytes` saved."""
    tensors = safetensors.torch.load(weights)
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise WeightsDoNotFit(str(error)) from error


def shape_to_json(shape: Shape) -> dict[str, Any]:
    """Describe a shape without its answers, which are stored with the encoding."""
    stored = {key: value for key, value in vars(shape).items() if key != "answers"}
    described = stored.pop("described")
    if described:
        stored["described"] = {part: list(map(asdict, described[part])) for part in described}
    return stored


def shape_from_json(stored: Mapping[str, Any], kinds: Kinds) -> Shape:
    """Undo `shape_to_json`."""
    described = {}
    for part, features in stored.get("described", {}).items():
        described[part] = tuple(Feature(**feature) for feature in features)
    parsed = {"columns": tuple(stored["columns"]), "answers": kinds, "described": described}
    return Shape(**{**stored, **parsed})
