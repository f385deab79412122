"""Small operations on padded batches. None of them reads a value back from the device."""

import math
from itertools import pairwise
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from reasoning_bench.errors import unknown
from reasoning_bench.nn.backend import fused_for

Aggregation = Literal["min", "max", "sum"]
Pooling = Literal["min", "max", "sum", "mean"]


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, rectify: bool = False) -> Tensor:
    """`x @ weight.T + bias`, through a ReLU if `rectify`."""
    if (fused := fused_for(x)) and fused.fits_linear(x, weight):
        return torch.as_tensor(fused.linear(x, weight, bias, rectify))
    out = nn.functional.linear(x, weight, bias)
    return out.relu() if rectify else out


class MLP(nn.Module):
    """Linear layers between the given widths, with a ReLU after each but the last.

    With `rectify`, the last has one too. Two widths make a single linear layer.
    """

    def __init__(self, *widths: int, rectify: bool = False) -> None:
        super().__init__()
        self.linears = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        self.layers = nn.ModuleList(self.linears)
        self.rectify = rectify

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.linears:
            x = linear(x, layer.weight, layer.bias, self.rectify or layer is not self.linears[-1])
        return x


def pool(x: Tensor, mask: Tensor, how: Pooling) -> Tensor:
    """Reduce [batch, objects, width] to [batch, width] over the objects where `mask` is true."""
    if how not in get_args(Pooling):
        raise unknown("pooling", how, get_args(Pooling))
    if (fused := fused_for(x)) and x.dim() == 3 and mask.shape == x.shape[:2]:
        total = torch.as_tensor(fused.pool(x, mask, {"min": -1.0, "max": 1.0}.get(how, 0.0)))
    elif how == "min":
        total = x.masked_fill(~mask[..., None], math.inf).amin(-2)
    elif how == "max":
        total = x.masked_fill(~mask[..., None], -math.inf).amax(-2)
    else:
        total = x.masked_fill(~mask[..., None], 0).sum(-2)
    return total / mask.sum(-1, keepdim=True).clamp(min=1) if how == "mean" else total


def gather(x: Tensor, index: Tensor) -> Tensor:
    """For each problem, the rows `index` [batch, slots] of `x` [batch, objects, width]."""
    batch, objects, width = x.shape
    first_rows = torch.arange(batch, device=x.device)[:, None] * objects
    rows = x.flatten(0, 1).index_select(0, (index + first_rows).flatten())
    return rows.view(batch, index.shape[1], width)


def sort_objects(nodes: Tensor, mask: Tensor, by: int = 0) -> Tensor:
    """The order [batch, objects] that sorts by one column, with padding last.

    The other columns break ties, so the sorted objects do not depend on how they arrived.
    """
    others = [column for column in range(nodes.shape[-1]) if column != by]
    keys = [nodes[..., column] for column in reversed(others)]
    keys.append(nodes[..., by].masked_fill(~mask, math.inf))
    order = keys[0].argsort(dim=1, stable=True)
    for key in keys[1:]:
        order = order.gather(1, key.gather(1, order).argsort(dim=1, stable=True))
    return order


def relax(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: Aggregation
) -> Tensor:
    """One round of relaxation: aggregate `kept[u]` with `sent[v] + cost[v, u]` over edges (v, u).

    `kept` and `sent` are [batch, objects, width], and `cost` is [batch, slots, width].
    """
    if how not in get_args(Aggregation):
        raise unknown("aggregation", how, get_args(Aggregation))
    if how != "sum" and kept.dtype == sent.dtype == cost.dtype and (fused := fused_for(kept)):
        _check_bounds(kept, sent, cost, edges, edge_mask)
        sign = 1.0 if how == "max" else -1.0
        return torch.as_tensor(fused.relax(kept, sent, cost, edges, edge_mask, sign))
    neutral = {"min": math.inf, "max": -math.inf, "sum": 0.0}[how]
    offers = (gather(sent, edges[..., 0]) + cost).masked_fill(~edge_mask[..., None], neutral)
    offers, targets = offers.to(kept.dtype), edges[..., 1, None].expand_as(offers)
    if how == "sum":
        return kept.scatter_add(1, targets, offers)
    return kept.scatter_reduce(1, targets, offers, f"a{how}")


def _check_bounds(kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, mask: Tensor) -> None:
    """The kernel trusts its indices, so a mistake has to be caught before it."""
    batch, objects, width = kept.shape
    slots = mask.shape[1]
    shapes = (sent.shape, cost.shape, edges.shape, mask.shape)
    if shapes != (kept.shape, (batch, slots, width), (batch, slots, 2), (batch, slots)):
        raise ValueError(f"relax got shapes that do not fit {tuple(kept.shape)}: {shapes}")
    ends = edges.numpy()
    if slots and not 0 <= ends.min() <= ends.max() < objects:
        raise IndexError(f"relax got an edge to a node outside 0 to {objects - 1}")
