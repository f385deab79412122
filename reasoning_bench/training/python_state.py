"""The state of a model that lives in Python. A CUDA graph cannot replay a change to it."""

import pickle
import random
from types import ModuleType

import numpy as np
import torch
from torch import Tensor, nn

# A module keeps its members in these, but people know them as its own attributes.
REGISTRIES = ("_modules", "_buffers", "_parameters")
GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, torch.Generator)


class PythonState:
    """A snapshot of the global random generators and of every attribute within a model."""

    def __init__(self, model: nn.Module, device: torch.device) -> None:
        self.values: dict[str, object] = {
            "the state of `random`": random.getstate(),
            "the state of `numpy.random`": repr(np.random.get_state(legacy=False)),
        }
        if device.type != "cpu":  # a replay draws anew only from the device's own generator
            self.values["torch's random state on the host"] = _state(torch.default_generator)
        self._tensors: list[Tensor] = []  # kept alive, so that no new tensor gets their addresses
        self._visited: set[int] = set()
        self._visit("model", model)

    def first_change_since(self, earlier: "PythonState") -> str | None:
        """Name something that differs from an earlier snapshot, if anything does."""
        for name, value in self.values.items():
            if value != earlier.values.get(name):
                return name
        return None

    def _visit(self, name: str, value: object) -> None:
        if isinstance(value, Tensor):
            self.values[name] = (value.data_ptr(), value.shape)
            self._tensors.append(value.detach())
        elif isinstance(value, np.ndarray):
            self.values[name] = repr(value.tolist())
        elif isinstance(value, GENERATORS):
            self.values[name] = _state(value)
        elif isinstance(value, int | float | str | np.generic | None):
            self.values[name] = repr(value)
        elif id(value) not in self._visited and not isinstance(value, type | ModuleType):
            self._visited.add(id(value))
            for key, member in _members(value).items():
                self._visit(name if key in REGISTRIES else f"{name}.{key}", member)


def _state(generator: object) -> object:
    """Give a value that changes whenever a number is drawn from one of the `GENERATORS`."""
    if isinstance(generator, torch.Generator):
        return generator.get_state().tolist()
    if isinstance(generator, random.SystemRandom):  # it has no state, and never repeats
        return generator.random()
    return pickle.dumps(generator)


def _members(value: object) -> dict[object, object]:
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return dict(getattr(value, "__dict__", {}))
