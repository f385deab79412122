"""Muon (Jordan et al., 2024): momentum for a weight matrix, with its singular values evened out.

`torch.optim.Muon` reads its learning rate on the host, so a captured step could not change it, and
it computes in bfloat16, which many CPUs only emulate.
"""

import math

import torch
from torch import Tensor, nn

from reasoning_bench.training.flat_parameters import FlatParameters

MOMENTUM = 0.9
ITERATIONS = 5
QUINTIC = (3.4445, -4.7750, 2.0315)  # repeated, it takes most of 0..1 to between 0.7 and 1.2
TYPICAL_ADAMW = 0.2  # the root mean square of an AdamW update at a rate of 1 (Liu et al., 2025)


def is_matrix(parameter: Tensor) -> bool:
    """Tell whether Muon can train this parameter."""
    return parameter.dim() == 2 and min(parameter.shape) > 1


class Muon:
    """Trains weight matrices, one at a time.

    Args:
        flat: Holds the matrices.
        first: The index of the first matrix among its parameters. All later ones are matrices too.
        weight_decay: As in the recipe.
    """

    def __init__(self, flat: FlatParameters, first: int, weight_decay: float) -> None:
        self.weights = flat.weight_views[first:]
        self.gradients = flat.gradient_views[first:]
        self.weight_decay = weight_decay
        self.flat_means = torch.zeros_like(flat.weights)
        self.means = flat.views(self.flat_means)[first:]

    def step(self, lr: Tensor) -> None:
        """Move each matrix at this learning rate."""
        for weight, gradient, mean in zip(self.weights, self.gradients, self.means, strict=True):
            mean.lerp_(gradient, 1 - MOMENTUM)
            look_ahead = gradient.lerp(mean, MOMENTUM)  # Nesterov's momentum
            change = orthogonalise(look_ahead) * _scale(weight)
            change.add_(weight, alpha=self.weight_decay)
            weight.addcmul_(change, lr, value=-1)

    def state_dict(self) -> dict[str, list[Tensor]]:
        """Return the running means of the gradients, without copying them."""
        return {"means": self.means}

    def load_state_dict(self, state: dict[str, list[Tensor]]) -> None:
        """Copy a state into this one's tensors."""
        for mean, saved in zip(self.means, state["means"], strict=True):
            mean.copy_(saved)


class StackedMuon(Muon):
    """The same steps for a GPU, where launching an operation costs more than its arithmetic.

    All the matrices are padded with zeros to one size, which changes no singular value, and are
    orthogonalised as one stack.
    """

    def __init__(self, flat: FlatParameters, first: int, weight_decay: float) -> None:
        super().__init__(flat, first, weight_decay)
        start = sum(flat.sizes[:first])
        self.weight = flat.weights[start:]
        self.gradient = flat.gradient[start:]
        self.mean = self.flat_means[start:]

        # Where in the flat tensors each entry of the stack lies. Padding points just past them.
        end = len(self.weight)
        places = flat.views(torch.arange(len(flat.weights)) - start)[first:]
        wide = [matrix.T if len(matrix) > matrix.shape[1] else matrix for matrix in places]
        rows = max(matrix.shape[0] for matrix in wide)
        columns = max(matrix.shape[1] for matrix in wide)
        to_stack = torch.full((len(wide), rows, columns), end)
        for layer, matrix in zip(to_stack, wide, strict=True):
            layer[: matrix.shape[0], : matrix.shape[1]] = matrix

        # The way back, and each entry's scale. The gaps between matrices get a scale of zero.
        from_stack = torch.zeros(end + 1, dtype=torch.long)
        from_stack[to_stack.flatten()] = torch.arange(to_stack.numel())
        scales = torch.zeros(end)
        for matrix in places:
            scales[matrix] = _scale(matrix)

        device = self.weight.device
        self.to_stack = to_stack.to(device)
        self.from_stack = from_stack[:end].to(device)
        self.scales = scales.to(device)

    def step(self, lr: Tensor) -> None:
        """Move all the matrices at this learning rate."""
        self.mean.lerp_(self.gradient, 1 - MOMENTUM)
        look_ahead = self.gradient.lerp(self.mean, MOMENTUM)
        stack = nn.functional.pad(look_ahead, (0, 1))[self.to_stack]
        change = orthogonalise(stack).flatten()[self.from_stack] * self.scales
        change.add_(self.weight, alpha=self.weight_decay)
        self.weight.addcmul_(change, lr, value=-1)


def _scale(matrix: Tensor) -> float:
    """Give the factor that makes an orthogonal update of this shape as large as AdamW's."""
    return TYPICAL_ADAMW * math.sqrt(max(matrix.shape))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values of a matrix, or of each in a stack, near to 1 (Newton-Schulz)."""
    if matrix.shape[-2] > matrix.shape[-1]:  # the Gram matrix of a wide one is smaller
        return orthogonalise(matrix.mT).mT
    add_product = torch.addmm if matrix.dim() == 2 else torch.baddbmm
    a, b, c = QUINTIC
    x: Tensor = matrix / torch.linalg.matrix_norm(matrix, keepdim=True).clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        polynomial = add_product(gram, gram, gram, beta=b, alpha=c)  # b G + c G²
        x = add_product(x, polynomial, x, beta=a)  # a X + (b G + c G²) X
    return x
