"""Message passing along a graph's edges. It must equal the definition in `messages/pyg.py`."""

import torch
from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.edge_mlp.plain import first_layer_terms, mlp_on_edges
from reasoning_bench.nn.ops.layers import Layer, as_layers
from reasoning_bench.nn.ops.relax.plain import NEUTRAL, relax_edges

REDUCTIONS = {"min": "amin", "max": "amax", "sum": "sum"}  # as `scatter_reduce` names them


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
    layers = as_layers(weights)
    if len(layers) == 1:
        return _linear_messages(h, features, edges, used, aggregation, layers[0])

    problems, objects, _ = h.shape
    receiver_first = edges.flip(2)
    messages = mlp_on_edges(h, features, receiver_first, used, layers)  # [batch, slots, width]

    # Padding goes to a spare node, since dropping it would make the host wait for its size.
    spare_node = objects
    receivers = edges[..., 1].masked_fill(~used, spare_node)[..., None].expand_as(messages)
    out = messages.new_zeros(problems, objects + 1, messages.shape[2])
    out = out.scatter_reduce(1, receivers, messages, REDUCTIONS[aggregation], include_self=False)
    return out[:, :spare_node]


def _linear_messages(
    h: Tensor, features: Tensor, edges: Tensor, used: Tensor, aggregation: str, layer: Layer
) -> Tensor:
    """Aggregate messages of one layer. The receiver's term comes out, which leaves a relaxation."""
    own, other, cost = first_layer_terms(h, features, layer)
    assert cost is not None
    nothing = torch.full_like(other, NEUTRAL[aggregation])
    offered = relax_edges(nothing, other, cost, edges, used, aggregation)

    senders = h.new_zeros(h.shape[:2]).scatter_add(1, edges[..., 1], used.to(h.dtype))[..., None]
    if aggregation == "sum":
        return offered + senders * own
    return torch.where(senders > 0, offered + own, 0)
