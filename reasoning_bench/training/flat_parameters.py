"""A model's parameters as views of one flat tensor.

Clipping and AdamW then cost a handful of operations, however many layers there are.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

ALIGNMENT = 16  # floats; fast matrix products want each weight to start on such a boundary


class FlatParameters:
    """The flat `weights` and their flat `gradient`, and a view of each for every parameter."""

    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        if not parameters:
            raise ValueError("the model has no parameters to train")
        if any(parameter.dtype != torch.float32 for parameter in parameters):
            raise ValueError("the model's parameters must all be float32")
        self.parameters = list(parameters)
        self.sizes = [_aligned(parameter.numel()) for parameter in parameters]
        self.weights = parameters[0].new_zeros(sum(self.sizes))
        self.gradient = torch.zeros_like(self.weights)
        self.weight_views = self.views(self.weights)
        self.gradient_views = self.views(self.gradient)
        self.gradient_of: dict[Tensor, Tensor] = dict(
            zip(self.parameters, self.gradient_views, strict=True)
        )
        self.were_moved = False  # whether the model has moved a parameter out of `weights`
        for parameter, view in zip(self.parameters, self.weight_views, strict=True):
            parameter.data = view.copy_(parameter.data)

    def take_back_moved_parameters(self) -> None:
        """Make a view again of any parameter that the model has moved, as cuDNN's LSTM does."""
        for parameter, view in zip(self.parameters, self.weight_views, strict=True):
            if parameter.data_ptr() != view.data_ptr():
                parameter.data = view.copy_(parameter.data)
                self.were_moved = True

    def views(self, flat: Tensor) -> list[Tensor]:
        """View a tensor of the flat layout as one of each parameter's shape."""
        views = []
        for parameter, piece in zip(self.parameters, flat.split(self.sizes), strict=True):
            views.append(piece[: parameter.numel()].view(parameter.shape))
        return views


def _aligned(size: int) -> int:
    """Round up to a multiple of `ALIGNMENT`."""
    return size + -size % ALIGNMENT
