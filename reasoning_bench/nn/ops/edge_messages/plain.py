"""Message passing along a graph's edges. It must equal the definition in `messages/pyg.py`.

The first linear layer splits into `A h[u] + B h[v] + C e`, so states are multiplied once per node.
"""

from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.linear.plain import linear


@operation
def messages_on_edges(
    h: Tensor,
    features: Tensor,
    edges: Tensor,
    used: Tensor,
    aggregation: str,
    weights: list[Tensor],
) -> Tensor:
    """`weights` holds the weight and then the bias of each of a message's linear layers."""
    (count, objects, inputs), width = h.shape, len(weights[0])
    own, other, edge = weights[0].split([inputs, inputs, features.shape[2]], dim=1)
    sources, targets = (edges[..., end, None].expand(-1, -1, width) for end in (0, 1))
    x = linear(h, own, weights[1], False).gather(1, targets)
    x = x + linear(h, other, None, False).gather(1, sources) + linear(features, edge, None, False)
    for weight, bias in zip(weights[2::2], weights[3::2], strict=True):
        x = linear(x.relu(), weight, bias, False)
    # Padding goes to a spare node, since dropping it would make the host wait for its size.
    targets = targets.masked_fill(~used[..., None], objects)
    how = "sum" if aggregation == "sum" else f"a{aggregation}"
    out = x.new_zeros(count, objects + 1, width)
    return out.scatter_reduce(1, targets, x, how, include_self=False)[:, :-1]
