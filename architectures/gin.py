"""PyG's own GIN layers (Xu et al., 2019), or GINE (Hu et al., 2020) where edges have features."""

from dataclasses import dataclass
from typing import Any

from torch import nn

import reasoning_bench as rb

from ._shared import HeadLayers, Layers, Width


@dataclass(frozen=True)
class GIN(rb.Architecture):
    """`h[u] = MLP((1 + eps) h[u] + sum over v of h[v])`: a message does not know its receiver."""

    name = "gin"
    family = "pairs"

    layers: Layers = 2
    width: Width = 32
    readout: rb.nn.Pooling = "sum"
    head: HeadLayers = 2

    def build(self, shape: rb.Shape) -> nn.Module:
        return Network(self, shape)

    def space(self) -> dict[str, list[Any]]:
        return {"layers": [1, 2], "readout": ["max", "sum"], "head": [0, 2]}


class Network(nn.Module):
    def __init__(self, gin: GIN, shape: rb.Shape) -> None:
        from torch_geometric.nn import GINConv, GINEConv

        super().__init__()
        width = gin.width
        self.edge_features, self.scale = shape.edge_features, 1 / shape.neighbours
        self.embed = rb.nn.MLP(shape.inputs, width)
        self.layers = nn.ModuleList()
        for _ in range(gin.layers):
            update = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            # The input is scaled down for the sum's sake; eps starts so that h[u] is not.
            options = {"eps": shape.neighbours - 1, "train_eps": True}
            self.layers.append(
                GINEConv(update, edge_dim=shape.edge_features, **options)
                if shape.edge_features
                else GINConv(update, **options)
            )
        self.head = rb.nn.Decoder(shape, width, gin.readout, gin.head, norm=True)

    def forward(self, batch: rb.Batch) -> Any:
        graph = batch.to_pyg()
        edges = (graph.edge_index, graph.edge_attr) if self.edge_features else (graph.edge_index,)
        h = self.embed(batch.inputs()[batch.mask])  # [real objects of all problems, width]
        for layer in self.layers:
            h = h + layer(h * self.scale, *edges)
        padded = h.new_zeros(*batch.mask.shape, h.shape[-1])
        return self.head(padded.masked_scatter(batch.mask[..., None], h), batch)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [GIN]
