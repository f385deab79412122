"""Aggregating, for each object, the values of all the other objects, without forming pairs."""

import math

import torch
from torch import Tensor, nn


def all_but_one(x: Tensor, mask: Tensor, aggregation: str) -> Tensor:
    """Compute `out[u] = AGG over the real v other than u of x[v]`, both [batch, objects, width].

    Values that tie share the gradient evenly. An object that is alone gets no meaningful result.
    """
    is_real = mask[..., None]
    if aggregation == "sum":
        x = torch.where(is_real, x, 0)
        # Taking an object's own value from the total would lose small values beside a large one.
        return _sum_of_earlier(x) + _sum_of_earlier(x.flip(1)).flip(1)
    if aggregation == "min":
        return -all_but_one(-x, mask, "max")

    # Every object hears the greatest value, but for the only one that has it.
    values = x.detach().masked_fill(~is_real, -math.inf)
    greatest = values.amax(1, keepdim=True)
    is_greatest = values == greatest
    is_alone_on_top = is_greatest & (is_greatest.sum(1, keepdim=True) == 1)
    values = values.masked_fill(is_greatest, -math.inf)
    second = values.amax(1, keepdim=True)
    is_second = is_real & (values == second)

    zeros = x - x.detach()  # they carry the gradient
    from_greatest = greatest + _mean_of_others(zeros, is_greatest)
    from_second = second + _mean_of_others(zeros, is_second)
    return torch.where(is_alone_on_top, from_second, from_greatest)


def _sum_of_earlier(x: Tensor) -> Tensor:
    """Add up, for each object, the values of the objects before it."""
    return nn.functional.pad(x, (0, 0, 1, 0))[:, :-1].cumsum(1)


def _mean_of_others(x: Tensor, chosen: Tensor) -> Tensor:
    """Average, for each object, the chosen values of all the other objects."""
    x = torch.where(chosen, x, 0)
    ones = chosen.to(x.dtype)
    others = ones.sum(1, keepdim=True) - ones
    return (x.sum(1, keepdim=True) - x) / others.clamp(min=1)
