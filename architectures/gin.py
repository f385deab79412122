"""PyG's own GIN layers (Xu et al., 2019), or GINE (Hu et al., 2020) where edges have features."""

from dataclasses import dataclass

from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import (
    HEAD_CHOICES,
    LAYER_CHOICES,
    POOLING_CHOICES,
    WIDTH_CHOICES,
    HeadLayers,
    Layers,
    Scores,
    Space,
    Width,
)


@dataclass(frozen=True)
class GIN(rb.Architecture):
    """Adds the states of an object's neighbours to its own, and passes the sum through an MLP.

    Args:
        layers: The number of rounds of message passing, each with its own weights.
        width: The width of an object's state.
        readout: How the states are pooled for an answer per problem.
        head: The number of hidden layers after the readout.
    """

    name = "gin"
    family = "pairs"

    layers: Layers = 2
    width: Width = 32
    readout: rb.nn.Pooling = "sum"
    head: HeadLayers = 2

    def build(self, shape: rb.Shape) -> nn.Module:
        """Build the network, which takes on every task."""
        return Network(self, shape)

    def space(self) -> Space:
        """List the values that `search` may try."""
        return {
            "readout": POOLING_CHOICES,
            "layers": LAYER_CHOICES,
            "width": WIDTH_CHOICES,
            "head": HEAD_CHOICES,
        }


class Network(nn.Module):
    """GIN layers with skip connections, and a decoder."""

    def __init__(self, options: GIN, shape: rb.Shape) -> None:
        super().__init__()
        self.has_edge_features = shape.edge_features > 0
        self.scale = 1 / shape.neighbours
        self.embed = rb.nn.MLP(shape.inputs, options.width)
        self.layers = nn.ModuleList(gin_layer(shape, options.width) for _ in range(options.layers))
        self.head = rb.nn.Decoder(shape, options.width, options.readout, options.head, norm=True)

    def forward(self, batch: rb.Batch) -> Scores:
        """Score the task's outputs."""
        h = self.on_sets(batch) if batch.edges is None else self.on_graphs(batch)
        scores: Scores = self.head(h, batch)
        return scores

    def on_sets(self, batch: rb.Batch) -> Tensor:
        """Apply the layers without any pairs: the sum over the others is the total less oneself."""
        h: Tensor = self.embed(batch.inputs())  # [batch, objects, width]
        for layer in self.layers:
            mlp = layer.get_submodule("nn")
            eps = layer.get_parameter("eps")
            scaled = h * self.scale
            own = eps * scaled
            total = rb.nn.pool(scaled, batch.mask, "sum")
            h = h + mlp(own + total[:, None])
        return h

    def on_graphs(self, batch: rb.Batch) -> Tensor:
        """Apply the layers as PyG does, to the real nodes of all problems in one list."""
        graph = batch.to_pyg()
        h: Tensor = self.embed(batch.inputs()[batch.mask])  # [real nodes, width]
        for layer in self.layers:
            scaled = h * self.scale
            if self.has_edge_features:
                h = h + layer(scaled, graph.edge_index, graph.edge_attr)
            else:
                h = h + layer(scaled, graph.edge_index)
        padded = h.new_zeros(*batch.mask.shape, h.shape[-1])
        return padded.masked_scatter(batch.mask[..., None], h)


def gin_layer(shape: rb.Shape, width: int) -> nn.Module:
    """Make one of PyG's layers."""
    from torch_geometric.nn import GINConv, GINEConv  # here, as PyG takes seconds to load

    mlp = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
    # The input is scaled down for the sum's sake; eps starts so that h[u] is not.
    eps = shape.neighbours - 1
    layer: nn.Module
    if shape.edge_features:
        layer = GINEConv(mlp, eps=eps, train_eps=True, edge_dim=shape.edge_features)
    else:
        layer = GINConv(mlp, eps=eps, train_eps=True)
    return layer


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    """Register `gin`."""
    return [GIN]
