"""The definition of an MLP on edges in torch.

Its first layer splits into `A h[u] + B h[v] + C e`, so states are multiplied once for each node.
"""

from typing import NamedTuple

from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.layers import Layer
from reasoning_bench.nn.ops.linear.plain import linear


class Terms(NamedTuple):
    """What an edge's two ends and its own features add to the first layer."""

    first_end: Tensor  # [batch, objects, width], with the bias
    second_end: Tensor  # [batch, objects, width]
    edge: Tensor | None  # [batch, slots, width]


def first_layer_terms(h: Tensor, features: Tensor | None, layer: Layer) -> Terms:
    """Split a layer that reads an edge's first end, its second end, and then its features."""
    node_features = h.shape[2]
    edge_features = 0 if features is None else features.shape[2]
    columns = [node_features, node_features, edge_features]
    first_weight, second_weight, edge_weight = layer.weight.split(columns, dim=1)
    return Terms(
        first_end=linear(h, first_weight, layer.bias, rectify=False),
        second_end=linear(h, second_weight, None, rectify=False),
        edge=None if features is None else linear(features, edge_weight, None, rectify=False),
    )


@operation
def join_terms(
    first_end: Tensor,
    second_end: Tensor,
    edge: Tensor | None,
    ends: Tensor,
    used: Tensor,
    later_layers: list[Layer],
) -> Tensor:
    """Add up each edge's `Terms`, and apply the later layers, each after a ReLU.

    `ends` is [batch, slots, 2] and `used` is [batch, slots]. The result is [batch, slots, outputs],
    with zeros for padding.
    """
    width = first_end.shape[2]
    x = first_end.gather(1, ends[..., 0, None].expand(-1, -1, width))  # [batch, slots, width]
    x = x + second_end.gather(1, ends[..., 1, None].expand(-1, -1, width))
    if edge is not None:
        x = x + edge
    for layer in later_layers:
        x = linear(x.relu(), layer.weight, layer.bias, rectify=False)
    return x.masked_fill(~used[..., None], 0)
