"""A long short-term memory (Hochreiter and Schmidhuber, 1997): `state = step(state, x[t])`."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn

import reasoning_bench as rb

from ._shared import HeadLayers, Layers, Width, need_a_set


@dataclass(frozen=True)
class LSTM(rb.Architecture):
    """Reads the objects in order, with one update of its state for each, as an automaton does."""

    name = "lstm"
    family = "recurrent"
    order_invariant = False
    default_lr = 1e-2

    layers: Layers = 1
    width: Width = 64
    head: HeadLayers = 0

    def build(self, shape: rb.Shape) -> nn.Module:
        need_a_set(shape)
        return Network(self, shape)

    def space(self) -> dict[str, list[Any]]:
        return {"layers": [1, 2], "width": [32, 64, 128], "head": [0, 1]}


class Network(nn.Module):
    def __init__(self, options: LSTM, shape: rb.Shape) -> None:
        super().__init__()
        self.pooled, width = shape.pooled, options.width
        self.lstm = nn.LSTM(shape.inputs - shape.positions, width, options.layers, batch_first=True)
        # Torch's small input weights leave the gates nearly linear, where parity gives no gradient.
        nn.init.normal_(self.lstm.get_parameter("weight_ih_l0"))
        self.head = rb.nn.Decoder(shape, width * (2 - shape.pooled), "max", options.head)

    def forward(self, batch: rb.Batch) -> Any:
        # It reads in order, and a column of positions would only tie it to short sequences.
        h = self.lstm(replace(batch, positions=None).inputs())[0]  # [batch, objects, width]
        last = rb.nn.gather(h, batch.mask.sum(1, keepdim=True) - 1)
        if self.pooled:
            return self.head(last, rb.Batch(last, batch.mask[:, :1]))
        return self.head(torch.cat([h, last.expand_as(h)], dim=-1), batch)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [LSTM]
