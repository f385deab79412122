"""PyG's own GIN layers (Xu et al., 2019), or GINE (Hu et al., 2020) where edges have features."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import HEADS, LAYERS, POOLINGS, WIDTHS, HeadLayers, Layers, Width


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
        return {"readout": POOLINGS, "layers": LAYERS, "width": WIDTHS, "head": HEADS}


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
        h = self.among_all(batch) if batch.edges is None else self.along_edges(batch)
        return self.head(h, batch)

    def among_all(self, batch: rb.Batch) -> Tensor:
        """In a set, the sum over the others is the total less oneself, so no pair is needed."""
        h: Tensor = self.embed(batch.inputs())
        layer: Any
        for layer in self.layers:
            x = h * self.scale
            h = h + layer.nn(layer.eps * x + rb.nn.pool(x, batch.mask, "sum")[:, None])
        return h

    def along_edges(self, batch: rb.Batch) -> Tensor:
        graph = batch.to_pyg()
        edges = (graph.edge_index, graph.edge_attr) if self.edge_features else (graph.edge_index,)
        h = self.embed(batch.inputs()[batch.mask])  # [real objects of all problems, width]
        for layer in self.layers:
            h = h + layer(h * self.scale, *edges)
        padded: Tensor = h.new_zeros(*batch.mask.shape, h.shape[-1])
        return padded.masked_scatter(batch.mask[..., None], h)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [GIN]
