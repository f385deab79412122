"""A transformer encoder (Vaswani et al., 2017), which sees positions only where order matters."""

from dataclasses import dataclass
from typing import Any

from torch import nn

import reasoning_bench as rb

from ._shared import HEADS, LAYERS, POOLINGS, WIDTHS, HeadLayers, Layers, Width, need_a_set


@dataclass(frozen=True)
class Transformer(rb.Architecture):
    """Self-attention among the objects."""

    name = "transformer"
    family = "attention"

    layers: Layers = 2
    width: Width = 32
    heads: Layers = 2
    readout: rb.nn.Pooling = "max"
    head: HeadLayers = 2

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise rb.InputError(f"width={self.width} must be a multiple of heads={self.heads}")

    def build(self, shape: rb.Shape) -> nn.Module:
        need_a_set(shape)
        return Network(self, shape)

    def space(self) -> dict[str, list[Any]]:
        return {"readout": POOLINGS, "layers": LAYERS, "width": WIDTHS, "head": HEADS}


class Network(nn.Module):
    def __init__(self, options: Transformer, shape: rb.Shape) -> None:
        super().__init__()
        width = options.width
        self.embed = rb.nn.MLP(shape.inputs, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, options.heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True
            )
            for _ in range(options.layers)
        )
        self.head = rb.nn.Decoder(shape, width, options.readout, options.head, norm=True)

    def forward(self, batch: rb.Batch) -> Any:
        h = self.embed(batch.inputs())  # [batch, objects, width]
        for layer in self.layers:
            h = layer(h, src_key_padding_mask=~batch.mask)
        return self.head(h, batch)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [Transformer]
