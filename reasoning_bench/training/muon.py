"""Muon (Jordan et al., 2024): momentum for a weight matrix, with its singular values evened out.

`torch.optim.Muon` reads its learning rate on the host, so a captured step could not change it, and
it computes in bfloat16, which many CPUs only emulate.
"""

import math

import torch
from torch import Tensor

MOMENTUM = 0.9
ITERATIONS = 5
QUINTIC = (3.4445, -4.7750, 2.0315)  # repeated, it takes most of 0..1 to between 0.7 and 1.2
TYPICAL_ADAMW = 0.2  # the root mean square of an AdamW update at a rate of 1 (Liu et al., 2025)


def is_matrix(parameter: Tensor) -> bool:
    return parameter.dim() == 2 and min(parameter.shape) > 1


def direction(gradient: Tensor, mean: Tensor) -> Tensor:
    """Move the running `mean` of the gradient, and return what to subtract at a rate of 1."""
    ahead = gradient.lerp(mean.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
    tall = ahead.shape[0] > ahead.shape[1]
    x, (a, b, c) = ahead.T if tall else ahead, QUINTIC
    x = x / torch.linalg.matrix_norm(x).clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.T if tall else x) * (TYPICAL_ADAMW * math.sqrt(x.shape[1]))
