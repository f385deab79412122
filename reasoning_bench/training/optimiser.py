"""The optimiser: it gathers gradients, clips them, and lets its update rules move the weights."""

from typing import Any, Protocol

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.training.adamw import AdamW
from reasoning_bench.training.flat_parameters import FlatParameters
from reasoning_bench.training.muon import Muon, StackedMuon, is_matrix

State = dict[str, Any]  # as torch's own optimisers have it


class UpdateRule(Protocol):
    """Moves some of the weights, given their gradients."""

    def step(self, lr: Tensor) -> None:
        """Move the weights at this learning rate."""

    def state_dict(self) -> State:
        """Return all that a step changes besides the weights, without copying it."""

    def load_state_dict(self, state: State) -> None:
        """Put a state back."""


class Optimiser:
    """Trains all of a model's parameters."""

    def __init__(self, flat: FlatParameters, clip: float) -> None:
        self.flat = flat
        self.clip = clip
        self.device = flat.weights.device
        self.count = flat.weights.new_zeros(())  # of steps; a tensor, so that a replay counts too
        self.rules: list[UpdateRule] = []
        self.plugin_name: str | None = None  # the class of the architecture's own optimiser

    def zero_grad(self) -> None:
        """Forget the last step's gradient."""
        self.flat.gradient.zero_()

    def backward(self, loss: Tensor) -> None:
        """Add the gradient of a loss to that of this step."""
        gradients = torch.autograd.grad(loss, self.flat.parameters, materialize_grads=True)
        torch._foreach_add_(self.flat.gradient_views, gradients)

    def step(self, lr: Tensor) -> None:
        """Clip the gradient, and move the weights."""
        if self.clip:
            norm = torch.linalg.vector_norm(self.flat.gradient)
            self.flat.gradient /= (norm / self.clip).clamp(min=1)
        self.flat.take_back_moved_parameters()
        self.count += 1
        for rule in self.rules:
            rule.step(lr)

    def state_dict(self) -> State:
        """Return the weights and the rules' states, without copying them."""
        rules = [rule.state_dict() for rule in self.rules]
        return {"weights": self.flat.weights, "count": self.count, "rules": rules}

    def load_state_dict(self, state: State) -> None:
        """Put a state back. Every tensor stays at its address, where a captured step finds it."""
        self.flat.weights.copy_(state["weights"])
        self.count.copy_(state["count"])
        for rule, rule_state in zip(self.rules, state["rules"], strict=True):
            rule.load_state_dict(rule_state)


class PluginRule:
    """An architecture's own torch optimiser, whose learning rates follow the recipe's schedule."""

    def __init__(self, own: torch.optim.Optimizer, flat: FlatParameters, peak_lr: float) -> None:
        self.own = own
        self.flat = flat
        self.scales = [group["lr"] / peak_lr for group in own.param_groups]

    def step(self, lr: Tensor) -> None:
        """Hand the gradients and the rate to the optimiser, and let it take its step."""
        for group, scale in zip(self.own.param_groups, self.scales, strict=True):
            group["lr"] = scale * float(lr)
        for parameter, gradient in zip(self.flat.parameters, self.flat.gradient_views, strict=True):
            parameter.grad = gradient
        self.own.step()
        for parameter in self.flat.parameters:
            parameter.grad = None

    def state_dict(self) -> State:
        """Return the optimiser's state."""
        return self.own.state_dict()

    def load_state_dict(self, state: State) -> None:
        """Put the optimiser's state back."""
        self.own.load_state_dict(state)


def make_optimiser(model: nn.Module, recipe: Recipe, own: object = None) -> Optimiser:
    """Make the recipe's optimiser, or else wrap what `Architecture.optimiser` returned as `own`."""
    if not isinstance(own, torch.optim.Optimizer | None):
        raise TypeError(f"optimiser() must return a torch optimiser, not {type(own).__name__}")
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    matrices = []
    others = []
    for parameter in parameters:
        if recipe.optimiser == "muon" and is_matrix(parameter):
            matrices.append(parameter)
        else:
            others.append(parameter)
    flat = FlatParameters(others + matrices)
    optimiser = Optimiser(flat, recipe.clip)
    if own is not None:
        optimiser.rules.append(PluginRule(own, flat, recipe.lr))
        optimiser.plugin_name = type(own).__name__
        return optimiser

    if matrices:
        muon = Muon if flat.weights.is_cpu else StackedMuon
        optimiser.rules.append(muon(flat, len(others), recipe.weight_decay))
    if others:
        end = sum(flat.sizes[: len(others)])
        adamw = AdamW(flat.weights[:end], flat.gradient[:end], optimiser.count, recipe)
        optimiser.rules.append(adamw)
    return optimiser
