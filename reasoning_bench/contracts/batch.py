"""What a network receives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Trace(NamedTuple):
    """What a batch is told of its algorithm's steps. Outside training it has no states."""

    steps: Tensor  # [batch]
    states: Mapping[str, Tensor]  # for each variable, [batch, steps, *axes]
    scored: Mapping[str, Tensor]  # the same, and true for the values that count


@dataclass(frozen=True, eq=False)
class Batch:
    """Encoded problems on the model's device. Padding comes last and holds zeros.

    Args:
        nodes: [batch, objects, features], floats.
        mask: [batch, objects], true for real objects.
        edges: [batch, slots, 2], the source and the target of each edge. None for sets.
        edge_features: [batch, slots, features], perhaps with no features. None for sets.
        edge_mask: [batch, slots], true for real edges. None for sets.
        context: [batch, features], the inputs of a problem as a whole, if the task has any.
        positions: [batch, objects], each object's index divided by its problem's size, if the
            task is ordered.
        trace: The algorithm's steps, which `rb.nn.EncodeProcessDecode` follows in training if the
            recipe asks for traces. A plugin has no need to read it.

    Example:
        >>> nodes = torch.tensor([[[3.0], [1.0]], [[4.0], [0.0]]])
        >>> mask = torch.tensor([[True, True], [True, False]])
        >>> batch = rb.Batch(nodes, mask, context=torch.tensor([[7.0], [9.0]]))
        >>> batch.inputs().tolist()
        [[[3.0, 7.0], [1.0, 7.0]], [[4.0, 9.0], [0.0, 0.0]]]
    """

    nodes: Tensor
    mask: Tensor
    edges: Tensor | None = None
    edge_features: Tensor | None = None
    edge_mask: Tensor | None = None
    context: Tensor | None = None
    positions: Tensor | None = None
    trace: Trace | None = None

    def inputs(self) -> Tensor:
        """Join each object's features, its position and its problem's context.

        Returns:
            [batch, objects, `shape.inputs`], with zeros for padding.
        """
        columns = [self.nodes]
        if self.positions is not None:
            columns.append(self.positions[..., None])
        if self.context is not None:
            columns.append(self.context[:, None] * self.mask[..., None])
        if len(columns) == 1:
            return self.nodes
        return torch.cat(columns, dim=-1)

    def to_pyg(self) -> Any:
        """Convert to a batch of PyTorch Geometric.

        A set becomes a complete graph without self-loops. The sizes depend on the data, so on a
        GPU a model that calls this waits for the device and cannot be captured.

        Returns:
            A `torch_geometric.data.Batch` of the real objects, in the order of `nodes[mask]`.
        """
        from torch_geometric.data import Batch as GeometricBatch

        edges, edge_mask = edge_list(self)
        sizes = self.mask.sum(1)
        node_starts = _starts(sizes)
        edge_starts = _starts(edge_mask.sum(1))

        # PyG numbers the nodes through all graphs, and has no padding.
        real_edges = edge_mask.flatten().nonzero().squeeze(1)
        renumbered = (edges + node_starts[:-1, None, None]).flatten(0, 1)
        edge_attr = None
        if self.edge_features is not None and self.edge_features.shape[-1] > 0:
            edge_attr = self.edge_features.flatten(0, 1)[real_edges]
        graphs = GeometricBatch(
            x=self.nodes[self.mask],
            edge_index=renumbered.index_select(0, real_edges).T.contiguous(),
            edge_attr=edge_attr,
            context=self.context,
            batch=torch.repeat_interleave(sizes),
            ptr=node_starts,
        )

        # What `from_data_list` would note, and `to_data_list` and indexing need.
        starts = {
            "x": node_starts,
            "edge_index": edge_starts,
            "edge_attr": edge_starts,
            "context": torch.arange(len(node_starts), device=node_starts.device),
        }
        graphs._num_graphs = len(sizes)
        graphs._slice_dict = {key: value for key, value in starts.items() if key in graphs}
        graphs._inc_dict = dict.fromkeys(graphs._slice_dict) | {"edge_index": node_starts[:-1]}
        return graphs


def masks_of(batch: Batch) -> dict[str, Tensor]:
    """Collect the mask of each axis that the batch has, for `fields.real_entries`."""
    if batch.edge_mask is None:
        return {"node": batch.mask}
    return {"node": batch.mask, "edge": batch.edge_mask}


def edge_list(batch: Batch) -> tuple[Tensor, Tensor]:
    """List a graph's own edges, or all ordered pairs of different objects of a set.

    Args:
        batch: Graphs or sets.

    Returns:
        The edges [batch, slots, 2] as source and target, and their mask [batch, slots].

    Example:
        >>> pair = rb.Batch(torch.zeros(1, 2, 1), torch.tensor([[True, True]]))
        >>> edges, edge_mask = rb.nn.edge_list(pair)
        >>> edges.tolist()
        [[[1, 0], [0, 1]]]
    """
    if batch.edges is not None and batch.edge_mask is not None:
        return batch.edges, batch.edge_mask
    count, objects = batch.mask.shape
    indices = torch.arange(objects, device=batch.mask.device)
    others = indices[:-1]
    is_past_target = others >= indices[:, None]  # [targets, objects - 1]
    sources = (others + is_past_target).flatten()  # for each target, all but itself
    targets = indices[:, None].expand(objects, objects - 1).flatten()
    edges = torch.stack([sources, targets], dim=-1).expand(count, -1, -1)
    source_is_real = torch.where(is_past_target, batch.mask[:, None, 1:], batch.mask[:, None, :-1])
    edge_mask = source_is_real & batch.mask[:, :, None]
    return edges, edge_mask.flatten(1)


def links(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """List the links, which are the edges and then a loop from each node to itself.

    Returns:
        Their sources, their targets and their mask, each [batch, slots + objects].
    """
    edges, edge_mask = edge_list(batch)
    nodes = torch.arange(batch.mask.shape[1], device=edge_mask.device).expand_as(batch.mask)
    edge_sources, edge_targets = edges.unbind(2)
    sources = torch.cat([edge_sources, nodes], dim=1)
    targets = torch.cat([edge_targets, nodes], dim=1)
    # Padding has loops too, so that every node has at least one link.
    link_mask = torch.cat([edge_mask, torch.ones_like(batch.mask)], dim=1)
    return sources, targets, link_mask


def _starts(counts: Tensor) -> Tensor:
    """Find where each graph's entries start once all are joined, and last where they end."""
    return torch.nn.functional.pad(counts.cumsum(0), (1, 0))
