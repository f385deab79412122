"""AdamW (Loshchilov and Hutter, 2019) on one flat tensor of weights.

Its learning rate and its count of steps are tensors, so that a captured step can change them.
"""

import torch
from torch import Tensor

from reasoning_bench.contracts.recipe import Recipe

BETA1 = 0.9
EPSILON = 1e-8
FUSED_DEVICES = ("cpu", "cuda")


class AdamW:
    """With the recipe's `optimiser=adam`, the weight decay is a part of the gradient instead."""

    def __init__(self, weights: Tensor, gradient: Tensor, count: Tensor, recipe: Recipe) -> None:
        self.weights = weights
        self.gradient = gradient
        self.count = count  # the number of this step, from 1
        self.beta2 = recipe.beta2
        self.decay_in_gradient = recipe.weight_decay if recipe.optimiser == "adam" else 0.0
        self.decay = 0.0 if recipe.optimiser == "adam" else recipe.weight_decay
        self.mean = torch.zeros_like(weights)
        self.variance = torch.zeros_like(weights)

    def step(self, lr: Tensor) -> None:
        """Move the weights at this learning rate."""
        gradient = self.gradient
        if self.decay_in_gradient:
            gradient = gradient.add(self.weights, alpha=self.decay_in_gradient)
        if self.weights.device.type in FUSED_DEVICES:
            self._fused_update(gradient, lr)
        else:
            self._plain_update(gradient, lr)

    def _plain_update(self, gradient: Tensor, lr: Tensor) -> None:
        self.mean.lerp_(gradient, 1 - BETA1)
        self.variance.lerp_(gradient.square(), 1 - self.beta2)
        # Both averages start at zero, and these divisions take that bias out.
        mean = self.mean / (1 - BETA1**self.count)
        variance = self.variance / (1 - self.beta2**self.count)
        self.weights *= 1 - lr * self.decay
        self.weights -= lr * mean / (variance.sqrt() + EPSILON)

    def _fused_update(self, gradient: Tensor, lr: Tensor) -> None:
        """Do the same with the kernel behind `torch.optim.AdamW(fused=True)`."""
        torch._fused_adamw_(
            [self.weights],
            [gradient],
            [self.mean],
            [self.variance],
            [],
            [self.count],
            lr=lr,
            beta1=BETA1,
            beta2=self.beta2,
            weight_decay=self.decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def state_dict(self) -> dict[str, Tensor]:
        """Return the running averages, without copying them."""
        return {"mean": self.mean, "variance": self.variance}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Copy a state into this one's tensors."""
        for name, tensor in self.state_dict().items():
            tensor.copy_(state[name])
