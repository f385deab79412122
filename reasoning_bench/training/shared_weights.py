"""The weights of one processor, which the networks of several tasks train in turn.

Each network has a processor of its own, into which these are copied before its step. So it keeps
its own optimiser and captured step, and a task's step can move no weight of another task.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from reasoning_bench.training.network import processor_of


class SharedWeights:
    """Those parameters of the models' processors whose size does not depend on the task.

    Attributes:
        tensors: Their present values, by name.
        left_out: The names of the parameters whose size does, and which stay with each task.
    """

    def __init__(self, models: Sequence[nn.Module] = ()) -> None:
        """Without models, nothing is shared."""
        self.tensors: dict[str, Tensor] = {}
        self.left_out: set[str] = set()
        self._parameters = {model: _processor_parameters(model) for model in models}
        for parameters in self._parameters.values():
            for name, parameter in parameters.items():
                first = self.tensors.setdefault(name, parameter.detach().clone())
                if first.shape != parameter.shape:
                    self.left_out.add(name)
        for name in self.left_out:
            del self.tensors[name]

        # The steps of n tasks point in different directions, and add up to about √n times one.
        self._share_of_step = 1 / math.sqrt(max(1, len(models)))

    @torch.no_grad()
    def lend(self, model: nn.Module) -> None:
        """Copy the weights into a model."""
        for shared, own in self._beside_own(model):
            own.copy_(shared)

    @torch.no_grad()
    def take_back(self, model: nn.Module) -> None:
        """Move the weights in the direction in which the model's step has moved its own."""
        for shared, own in self._beside_own(model):
            shared.lerp_(own, self._share_of_step)

    def _beside_own(self, model: nn.Module) -> list[tuple[Tensor, Tensor]]:
        own = self._parameters.get(model, {})
        return [(self.tensors[name], own[name]) for name in own if name in self.tensors]


def _processor_parameters(model: nn.Module) -> dict[str, nn.Parameter]:
    return dict(processor_of(model).named_parameters(prefix="processor"))
