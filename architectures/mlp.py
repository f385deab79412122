"""Multilayer perceptrons on a whole problem laid out as one vector, as it comes or sorted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import Layers, Width, need_a_set

MOST_INPUTS = 200_000
STATE = 32  # numbers for each object, where a decoder has to read the answer from them


@dataclass(frozen=True)
class MLP(rb.Architecture):
    """An MLP on all objects side by side; for a graph, with its adjacency matrix."""

    name = "mlp"
    family = "flat"
    order_invariant = False
    default_lr = 1e-3

    layers: Layers = 5  # hidden layers
    width: Width = 256

    def build(self, shape: rb.Shape) -> nn.Module:
        if shape.parallel_edges and shape.edge_features:
            raise rb.Unsupported("an adjacency matrix cannot hold the features of parallel edges")
        return for_any_answer(shape, lambda own: Flat(own, [self.width] * self.layers))

    def space(self) -> dict[str, list[Any]]:
        return {"layers": [1, 2, 3, 5], "width": [64, 128, 256, 512]}


@dataclass(frozen=True)
class SortedMLP(MLP):
    """The MLP on objects sorted by a column: what is left to learn once the loop is done for it."""

    name = "sorted-mlp"
    order_invariant = True

    column: str | None = None  # by default the one that the task suggests, or else the first

    def build(self, shape: rb.Shape) -> nn.Module:
        need_a_set(shape)
        by = shape.sort_by or 0
        if self.column is not None:
            names = [name.partition("=")[0] for name in shape.columns]
            if self.column not in names:
                raise rb.Unsupported(
                    f"no column {self.column!r} among {list(dict.fromkeys(names))}"
                )
            by = names.index(self.column)
        hidden = [self.width] * self.layers
        return for_any_answer(shape, lambda own: Sorted(Flat(own, hidden, True), by, own.per_node))


def for_any_answer(shape: rb.Shape, network: Callable[[rb.Shape], nn.Module]) -> nn.Module:
    if shape.simple:
        return network(shape)
    states = network(replace(shape, outputs=STATE, per_node=True, answers={}))
    return Decoded(states, rb.nn.Decoder(shape, STATE, layers=1))


class Decoded(nn.Module):
    def __init__(self, states: nn.Module, head: rb.nn.Decoder) -> None:
        super().__init__()
        self.states, self.head = states, head

    def forward(self, batch: rb.Batch) -> Any:
        return self.head(self.states(batch), batch)


class Flat(nn.Module):
    def __init__(self, shape: rb.Shape, hidden: list[int], norm: bool = False) -> None:
        super().__init__()
        self.shape = shape
        inputs = shape.objects * (shape.inputs + shape.ragged)
        inputs += shape.graph * shape.objects**2 * (1 + shape.edge_features)
        if inputs > MOST_INPUTS:
            raise rb.Unsupported(f"it would need {inputs:,} inputs; its limit is {MOST_INPUTS:,}")
        self.norm = _gains(inputs) if norm else nn.Identity()
        self.mlp = rb.nn.MLP(inputs, *hidden, shape.outputs * shape.objects**shape.per_node)

    def forward(self, batch: rb.Batch) -> Tensor:
        count, objects = batch.mask.shape
        room = self.shape.objects
        if objects > room:
            raise rb.Unsupported(f"its input has room for {room} objects, not {objects}")
        rows = batch.inputs()
        if self.shape.ragged:  # tell padding from an object that happens to be all zeros
            rows = torch.cat([rows, batch.mask[..., None].to(rows.dtype)], dim=-1)
        x = nn.functional.pad(rows, (0, 0, 0, room - objects)).flatten(1)
        if batch.edge_features is not None:
            edges, used = rb.nn.edge_list(batch)
            present = used[..., None].to(x.dtype)
            entries = torch.cat([present, batch.edge_features * present], dim=-1)
            places = (edges[..., 0] * room + edges[..., 1])[..., None].expand_as(entries)
            matrix = x.new_zeros(count, room * room, entries.shape[-1])
            x = torch.cat([x, matrix.scatter_add(1, places, entries).flatten(1)], dim=1)
        out: Tensor = self.mlp(self.norm(x))
        return out.view(count, room, -1)[:, :objects] if self.shape.per_node else out


def _gains(inputs: int) -> nn.Module:
    """Standardises each input anew, and gives it a gain that starts small.

    Once sorted, a place holds nearly the same value in every problem, and the norm spreads it out.
    The gains let the few inputs that matter outgrow the many that only invite memorising.
    """
    norm = nn.BatchNorm1d(inputs)
    nn.init.constant_(norm.weight, 0.1)
    return norm


class Sorted(nn.Module):
    def __init__(self, flat: Flat, by: int, per_node: bool) -> None:
        super().__init__()
        self.flat, self.by, self.per_node = flat, by, per_node

    def forward(self, batch: rb.Batch) -> Tensor:
        order = rb.nn.sort_objects(batch.nodes, batch.mask, self.by)
        out: Tensor = self.flat(rb.Batch(rb.nn.gather(batch.inputs(), order), batch.mask))
        return rb.nn.gather(out, order.argsort(dim=1)) if self.per_node else out


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [MLP, SortedMLP]
