"""Message passing in plain PyG: the definition of `MessageLayer`, and its form for any network."""

import functools

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import OptTensor

from reasoning_bench.contracts.batch import Batch, edge_list


class PairMessages(MessagePassing):
    """`h[u] = AGG over edges (v, u) of network(h[u], h[v], edge features)`."""

    def forward(
        self, h: Tensor, edge_index: Tensor, edge_attr: OptTensor, network: nn.Module
    ) -> Tensor:
        out: Tensor = self.propagate(edge_index, h=h, edge_attr=edge_attr, network=network)
        return out

    def message(self, h_i: Tensor, h_j: Tensor, edge_attr: OptTensor, network: nn.Module) -> Tensor:
        parts = [h_i, h_j] if edge_attr is None else [h_i, h_j, edge_attr]
        out: Tensor = network(torch.cat(parts, dim=-1))
        return out


@functools.cache
def convolution(aggregation: str) -> PairMessages:
    """It has no weights of its own, so all layers share one."""
    return PairMessages(aggr=aggregation)


def pass_messages(network: nn.Module, aggregation: str, h: Tensor, batch: Batch) -> Tensor:
    """Run a padded batch through PyG as one large graph."""
    count, objects, _ = h.shape
    edges, used = edge_list(batch)
    first_rows = torch.arange(count, device=h.device)[:, None, None] * objects
    edges, used = (edges + first_rows).flatten(0, 1), used.flatten()
    features = None if batch.edge_features is None else batch.edge_features.flatten(0, 1)
    if h.is_cpu:
        edges, features = edges[used], None if features is None else features[used]
    else:
        # Dropping the padding would make the host wait for its size, so it goes to a spare node.
        edges = torch.where(used[:, None], edges, count * objects)
    nodes = nn.functional.pad(h.flatten(0, 1), (0, 0, 0, 1))
    out: Tensor = convolution(aggregation)(nodes, edges.T.contiguous(), features, network)
    return out[:-1].view(count, objects, -1)
