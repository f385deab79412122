"""How far one network's training has come."""

from dataclasses import dataclass, field
from typing import Any, Self

import torch
from torch import Tensor, nn

from reasoning_bench.store.record import Point
from reasoning_bench.training.step import StepLoss


@dataclass
class History:
    """What the training loop keeps from step to step."""

    loss_sum: Tensor  # since the last validation; it stays on the device
    steps: int = 0
    seconds: float = 0.0
    extra_loss: bool = False  # whether the model ever added a loss of its own
    curve: list[Point] = field(default_factory=list)
    best_step: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def add_step(self, loss: StepLoss) -> None:
        """Count a step and its loss."""
        self.steps += 1
        self.loss_sum += loss.of_answers
        self.extra_loss |= loss.has_extra

    def mean_loss(self) -> float:
        """Average the training loss since the last validation."""
        last_validation = self.curve[-1].step if self.curve else 0
        return float(self.loss_sum) / (self.steps - last_validation)

    def add_validation(self, point: Point) -> None:
        """Add a point to the curve."""
        self.curve.append(point)
        self.loss_sum.zero_()

    def keep_as_best(self, model: nn.Module) -> None:
        """Copy the model's weights, as those to be tested unless better ones come."""
        self.best_step = self.steps
        self.best_weights = {name: x.clone() for name, x in model.state_dict().items()}

    def state_dict(self) -> dict[str, Any]:
        """Describe it in tensors and plain values."""
        return vars(self) | {"curve": [point.model_dump() for point in self.curve]}

    @classmethod
    def from_state_dict(cls, state: dict[str, Any], device: torch.device) -> Self:
        """Undo `state_dict`."""
        history = cls(**state)
        history.curve = [Point(**point) for point in state["curve"]]
        history.loss_sum = history.loss_sum.to(device)
        return history
