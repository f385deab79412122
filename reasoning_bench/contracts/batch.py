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
    context: Tensor | None = None  # [batch, features]: inputs of a problem as a whole
    positions: Tensor | None = None  # [batch, objects]: index / size, if the task is ordered

    def inputs(self) -> Tensor:
        """[batch, objects, `shape.inputs`]: each object's columns, its position and the context."""
        columns = [self.nodes]
        if self.positions is not None:
            columns.append(self.positions[..., None])
        if self.context is not None:
            columns.append(self.context[:, None] * self.mask[..., None])
        return torch.cat(columns, dim=-1) if columns[1:] else self.nodes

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
        graphs = GeometricBatch(
            x=self.nodes[self.mask],
            edge_index=shifted.index_select(0, used).T.contiguous(),
            edge_attr=features,
            context=self.context,
            batch=torch.repeat_interleave(sizes),
            ptr=pointers,
        )
        # What `from_data_list` would note, and `to_data_list` and indexing need.
        edge_starts = torch.nn.functional.pad(edge_mask.sum(1).cumsum(0), (1, 0))
        starts = {"x": pointers, "edge_index": edge_starts, "edge_attr": edge_starts}
        starts["context"] = torch.arange(len(pointers), device=pointers.device)
        graphs._num_graphs = len(sizes)
        graphs._slice_dict = {key: value for key, value in starts.items() if key in graphs}
        graphs._inc_dict = dict.fromkeys(graphs._slice_dict) | {"edge_index": pointers[:-1]}
        return graphs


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


def links(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Sources, targets and mask [batch, slots + objects] of the edges, then of a loop per node."""
    edges, used = edge_list(batch)
    selves = torch.arange(batch.mask.shape[1], device=used.device).expand_as(batch.mask)
    sources, targets = (torch.cat([ends, selves], dim=1) for ends in edges.unbind(2))
    return sources, targets, torch.cat([used, torch.ones_like(batch.mask)], dim=1)
