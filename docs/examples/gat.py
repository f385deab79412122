"""PyG's graph attention network as an architecture."""

from dataclasses import dataclass

from torch import nn
from torch_geometric.nn import GAT, global_max_pool

import reasoning_bench as rb


@dataclass(frozen=True)
class GraphAttention(rb.Architecture):
    """GATv2, from PyTorch Geometric."""

    name = "gat"
    layers: int = 2
    width: int = 32

    def build(self, shape):
        return Network(shape, self.layers, self.width)


class Network(nn.Module):
    def __init__(self, shape, layers, width):
        super().__init__()
        self.per_node, self.head = shape.per_node, rb.nn.MLP(width, 128, shape.outputs)
        self.gat = GAT(shape.features, width, layers, v2=True, edge_dim=shape.edge_features or None)

    def forward(self, batch):
        graph = batch.to_pyg()
        h = self.gat(graph.x, graph.edge_index, edge_attr=graph.edge_attr)  # [real nodes, width]
        if not self.per_node:
            return self.head(global_max_pool(h, graph.batch))
        padded = h.new_zeros(*batch.mask.shape, h.shape[1])
        return self.head(padded.masked_scatter(batch.mask[..., None], h))


@rb.hookimpl
def register_architectures():
    return [GraphAttention]
