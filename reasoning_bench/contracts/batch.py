"""What a network receives."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Batch:
    """Encoded problems on the model's device. Padding comes last and holds zeros."""

    nodes: Tensor  # [batch, objects, features], float
    mask: Tensor  # [batch, objects], true for real objects
    edges: Tensor | None = None  # [batch, slots, 2]: source, target; None for sets
    edge_features: Tensor | None = None  # [batch, slots, features], perhaps with no features
    edge_mask: Tensor | None = None  # [batch, slots], true for real edges

    def to_pyg(self) -> Any:
        """A PyG `Batch` of the real objects, in the order of `nodes[mask]`.

        A set becomes a complete graph without self-loops. The sizes depend on the data, so on a
        GPU a model that calls this waits for the device and cannot be captured.
        """
        from torch_geometric.data import Batch as GeometricBatch

        edges, edge_mask = edge_list(self)
        sizes = self.mask.sum(1)
        pointers = torch.nn.functional.pad(sizes.cumsum(0), (1, 0))
        used = edge_mask.flatten().nonzero().squeeze(1)
        shifted = (edges + pointers[:-1, None, None]).flatten(0, 1)
        features = self.edge_features
        if features is not None:
            features = features.flatten(0, 1)[used] if features.shape[-1] else None
        return GeometricBatch(
            x=self.nodes[self.mask],
            edge_index=shifted.index_select(0, used).T.contiguous(),
            edge_attr=features,
            batch=torch.repeat_interleave(sizes),
            ptr=pointers,
        )


def edge_list(batch: Batch) -> tuple[Tensor, Tensor]:
    """Edges [batch, slots, 2] and their mask: a graph's own, or all ordered pairs of a set."""
    if batch.edges is not None and batch.edge_mask is not None:
        return batch.edges, batch.edge_mask
    count, objects = batch.mask.shape
    places = torch.arange(objects, device=batch.mask.device)
    others = places[:-1]
    sources = (others + (others >= places[:, None])).flatten()  # for each target, all but itself
    targets = places[:, None].expand(objects, objects - 1).flatten()
    edges = torch.stack([sources, targets], dim=-1).expand(count, -1, -1)
    return edges, batch.mask.index_select(1, sources) & batch.mask.index_select(1, targets)
