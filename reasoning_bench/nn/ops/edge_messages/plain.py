"""Message passing along a graph's edges. It must equal the definition in `messages/pyg.py`."""

import torch
from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.edge_mlp.plain import first_layer_terms, join_terms
from reasoning_bench.nn.ops.layers import as_layers
from reasoning_bench.nn.ops.relax.plain import NEUTRAL, relax_edges


@operation
def messages_on_edges(
    h: Tensor,
    features: Tensor,
    edges: Tensor,
    used: Tensor,
    aggregation: str,
    weights: list[Tensor],
) -> Tensor:
    """Compute `out[u] = AGG over edges (v, u) of MLP(h[u], h[v], the edge's features)`.

    Args:
        h: The states, [batch, objects, node features].
        features: The edges' features, [batch, slots, edge features].
        edges: Each edge's sender and receiver, [batch, slots, 2].
        used: Which slots hold a real edge, [batch, slots].
        aggregation: `min`, `max` or `sum`.
        weights: The weight and then the bias of each of the MLP's linear layers.

    Returns:
        [batch, objects, width], with zeros for a node that no edge leads to.
    """
    first, *later_layers = as_layers(weights)
    own, other, cost = first_layer_terms(h, features, first)
    assert cost is not None
    nothing = torch.full_like(own, NEUTRAL[aggregation])
    senders = h.new_zeros(h.shape[:2]).scatter_add(1, edges[..., 1], used.to(h.dtype))[..., None]

    if later_layers:
        receiver_first = edges.flip(2)
        messages = join_terms(own, other, cost, receiver_first, used, later_layers)
        zeros = messages.new_zeros(own.shape)  # an offer is then its message alone
        out = relax_edges(nothing, zeros, messages, edges, used, aggregation)
    else:  # the receiver's term moves outside the aggregation
        own_count = senders if aggregation == "sum" else 1
        out = own_count * own + relax_edges(nothing, other, cost, edges, used, aggregation)
    return torch.where(senders > 0, out, 0)
