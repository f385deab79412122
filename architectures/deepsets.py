"""Deep Sets (Zaheer et al., 2017): `MLP(POOL over u of MLP(x[u]))`. Objects never meet in pairs."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn

import reasoning_bench as rb

from ._shared import (
    EITHER,
    HEADS,
    LAYERS,
    POOLINGS,
    WIDTHS,
    HeadLayers,
    Layers,
    Width,
    need_a_set,
    unlike,
)


@dataclass(frozen=True)
class DeepSets(rb.Architecture):
    """Encodes each object alone, then pools."""

    name = "deepsets"
    family = "sets"

    pooling: rb.nn.Pooling = "max"
    layers: Layers = 2  # linear layers in an object's encoder
    width: Width = 64
    head: HeadLayers = 2
    norm: bool = True

    def build(self, shape: rb.Shape) -> nn.Module:
        need_a_set(shape)
        return Network(self, shape)

    def ablations(self) -> dict[str, rb.Architecture]:
        return {
            f"{self.pooling} pooling": replace(self, pooling=unlike(self.pooling)),
            "the encoder's hidden layers": replace(self, layers=1),
            "the head's hidden layers": replace(self, head=0),
            "the norm": replace(self, norm=False),
        }

    def space(self) -> dict[str, list[Any]]:
        return {
            "pooling": POOLINGS,
            "layers": LAYERS,
            "width": WIDTHS,
            "head": HEADS,
            "norm": EITHER,
        }


class Network(nn.Module):
    def __init__(self, sets: DeepSets, shape: rb.Shape) -> None:
        super().__init__()
        self.pooling, self.pooled = sets.pooling, shape.pooled
        self.encode = rb.nn.MLP(shape.inputs, *[sets.width] * sets.layers)
        self.head = rb.nn.Decoder(
            shape, sets.width * (2 - shape.pooled), sets.pooling, sets.head, sets.norm
        )

    def forward(self, batch: rb.Batch) -> Any:
        h = self.encode(batch.inputs())  # [batch, objects, width]
        if not self.pooled:  # each object answers from itself and the pooled set
            whole = rb.nn.pool(h, batch.mask, self.pooling) * self.head.scale
            h = torch.cat([h, whole[:, None].expand_as(h)], dim=-1)
        return self.head(h, batch)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [DeepSets]
