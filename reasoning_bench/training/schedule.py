"""The learning rate, as a function of the step's number."""

import torch
from torch import Tensor

from reasoning_bench.contracts.recipe import Recipe


def learning_rate(recipe: Recipe, step: int, device: torch.device) -> Tensor:
    """Warm up linearly, then decay linearly to zero or halve after each third.

    The rate is a tensor, so that a captured step can read another each time.
    """
    warmup_steps = max(1.0, recipe.warmup * recipe.steps)
    warmup = (step + 1) / warmup_steps
    if recipe.schedule == "halving":
        decay = 0.5 ** (3 * step // recipe.steps)
    else:
        decay = (recipe.steps - step) / max(1.0, recipe.steps - warmup_steps)
    rate = recipe.lr * min(warmup, decay, 1)
    return torch.full((), rate, dtype=torch.float32, device=device)
