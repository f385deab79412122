import math

from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation


@operation
def relax_edges(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: str
) -> Tensor:
    """Aggregate `kept[u]` with `sent[v] + cost[v, u]` over the edges (v, u)."""
    neutral = {"min": math.inf, "max": -math.inf, "sum": 0.0}[how]
    sources, targets = (edges[..., end, None].expand(-1, -1, sent.shape[2]) for end in (0, 1))
    offers = (sent.gather(1, sources) + cost).masked_fill(~edge_mask[..., None], neutral)
    if how == "sum":
        return kept.scatter_add(1, targets, offers.to(kept.dtype))
    return kept.scatter_reduce(1, targets, offers.to(kept.dtype), f"a{how}")
