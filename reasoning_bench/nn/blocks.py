"""Layers and functions for padded batches. None of them reads a value back from the device."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, TypeGuard, TypeVar, cast, get_args

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.batch import Batch, edge_list
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.nn.ops.best_paths.plain import least_costs
from reasoning_bench.nn.ops.edge_messages.plain import messages_on_edges
from reasoning_bench.nn.ops.edge_mlp.plain import first_layer_terms, join_terms
from reasoning_bench.nn.ops.layers import Layer
from reasoning_bench.nn.ops.linear.plain import linear
from reasoning_bench.nn.ops.messages.plain import messages_in_set
from reasoning_bench.nn.ops.pool.plain import reduce_objects
from reasoning_bench.nn.ops.relax.plain import relax_edges

Aggregation = Literal["min", "max", "sum"]
Pooling = Literal["min", "max", "sum", "mean"]
_Module = TypeVar("_Module", bound=nn.Module)


class MLP(nn.Module):
    """Linear layers with a ReLU after each but the last.

    Args:
        *widths: The width of the input, of each hidden layer and of the output. Two widths make a
            single linear layer.
        rectify: Whether the last layer has a ReLU too.

    Example:
        >>> mlp = rb.nn.MLP(3, 16, 2)
        >>> mlp(torch.zeros(5, 3)).shape
        torch.Size([5, 2])
    """

    def __init__(self, *widths: int, rectify: bool = False) -> None:
        super().__init__()
        self.layers = linear_layers(*widths)
        self.rectify = rectify

    @property
    def linears(self) -> list[nn.Linear]:
        """List the linear layers, from first to last."""
        return cast(list[nn.Linear], list(self.layers))

    def forward(self, x: Tensor) -> Tensor:
        """Apply the layers along the last axis.

        Args:
            x: [..., the first width].

        Returns:
            [..., the last width].
        """
        return apply_layers(self.layers, x, self.rectify)


def linear_layers(*widths: int) -> nn.ModuleList:
    """Make a linear layer from each width to the next."""
    return nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths))


def apply_layers(layers: nn.ModuleList, x: Tensor, rectify_last: bool = False) -> Tensor:
    """Apply layers in turn with ReLUs between them, fusing the two where that changes nothing."""
    last = len(layers) - 1
    for index, layer in enumerate(layers):
        rectify = rectify_last or index < last
        if _is_unmodified(layer, nn.Linear):
            x = linear(x, layer.weight, layer.bias, rectify)
        elif rectify:
            x = layer(x).relu()
        else:
            x = layer(x)
    return x


def _is_unmodified(module: nn.Module, expected: type[_Module]) -> TypeGuard[_Module]:
    """Tell whether using a module's weights is the same as calling it.

    It is not if the user has replaced the module or its `forward`, or has given it a hook.
    """
    hooks = (
        module._forward_hooks,
        module._forward_pre_hooks,
        module._backward_hooks,
        module._backward_pre_hooks,
    )
    return type(module) is expected and not any(hooks) and "forward" not in vars(module)


class MessageLayer(nn.Module):
    """`h[u] = AGG over neighbours v of MLP(h[u], h[v], features of the edge from v to u)`.

    In a set, every other object is a neighbour. A node without neighbours gets zeros, and so does
    padding.

    Args:
        features: The width of the states that it reads.
        width: The width of each layer of the MLP, and so of the result.
        aggregation: How a node combines its messages: `min`, `max` or `sum`.
        depth: The number of linear layers in the MLP.
        edge_features: The width of `batch.edge_features`.
        rectify: Whether the MLP ends in a ReLU.

    Raises:
        InputError: If the aggregation is unknown, or the depth is below 1.
    """

    def __init__(
        self,
        features: int,
        width: int,
        aggregation: Aggregation,
        depth: int = 2,
        edge_features: int = 0,
        rectify: bool = False,
    ) -> None:
        super().__init__()
        if aggregation not in get_args(Aggregation):
            raise unknown("aggregation", aggregation, get_args(Aggregation))
        if depth < 1:
            raise InputError(f"a message needs at least one layer, not {depth}")
        self.aggregation = aggregation
        widths = [width] * depth
        self.message = MLP(2 * features + edge_features, *widths, rectify=rectify)

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        """Pass messages once.

        Args:
            h: The objects' states, [batch, objects, features].
            batch: Gives the mask, and the edges if there are any.

        Returns:
            Each object's aggregated messages, [batch, objects, width].
        """
        if batch.mask.shape != h.shape[:2]:
            raise ValueError(f"states {tuple(h.shape)} do not fit a mask {tuple(batch.mask.shape)}")

        weights = self._weights_for_fast_forms()
        if not weights:
            # Imported here, as PyG takes seconds to load.
            from reasoning_bench.nn.ops.messages.pyg import pass_messages

            return pass_messages(self.message, self.aggregation, h, batch)

        if batch.edges is None:
            return messages_in_set(h, batch.mask, self.aggregation, weights)

        edges, edge_mask = edge_list(batch)
        edge_features = batch.edge_features
        if edge_features is None:
            edge_features = h.new_zeros(*edge_mask.shape, 0)
        return messages_on_edges(h, edge_features, edges, edge_mask, self.aggregation, weights)

    def _weights_for_fast_forms(self) -> list[Tensor] | None:
        """List each layer's weight and bias, or give None if the fast forms compute another MLP."""
        if not _is_unmodified(self.message, MLP) or self.message.rectify:
            return None
        weights: list[Tensor] = []
        widths = set()
        for layer in self.message.layers:
            if not _is_unmodified(layer, nn.Linear) or layer.bias is None:
                return None
            weights += [layer.weight, layer.bias]
            widths.add(layer.out_features)
        if len(widths) > 1:
            return None
        return weights


def edge_mlp(h: Tensor, batch: Batch, layers: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
    """Compute `MLP(h[source], h[target], the edge's features)` on each edge of `edge_list(batch)`.

    On a CPU it stores no hidden layer, and its backward pass skips the edges without a gradient.
    That needs hidden layers of one width. It and the output's should be multiples of 16.

    Args:
        h: The objects' states, [batch, objects, features].
        batch: Gives the edges and their features.
        layers: The weight and bias of each linear layer. A ReLU follows each but the last.

    Returns:
        [batch, slots, outputs], with zeros for padding.

    Example:
        >>> pair = rb.Batch(torch.tensor([[[1.0], [5.0]]]), torch.tensor([[True, True]]))
        >>> difference = (torch.tensor([[1.0, -1.0]]), torch.zeros(1))
        >>> rb.nn.edge_mlp(pair.nodes, pair, [difference]).tolist()
        [[[4.0], [-4.0]]]
    """
    edges, edge_mask = edge_list(batch)
    first, *later_layers = [Layer(weight, bias) for weight, bias in layers]
    terms = first_layer_terms(h, batch.edge_features, first)
    return join_terms(*terms, edges, edge_mask, later_layers)


def pool(x: Tensor, mask: Tensor, how: Pooling) -> Tensor:
    """Reduce each problem's real objects to one vector.

    Args:
        x: [batch, objects, width].
        mask: [batch, objects], true for the objects that take part.
        how: `min`, `max`, `sum` or `mean`.

    Returns:
        [batch, width].
    """
    if how not in get_args(Pooling):
        raise unknown("pooling", how, get_args(Pooling))
    if how == "mean":
        sizes = mask.sum(-1, keepdim=True).clamp(min=1)
        return reduce_objects(x, mask, "sum") / sizes
    return reduce_objects(x, mask, how)


def gather(x: Tensor, index: Tensor) -> Tensor:
    """Pick rows of each problem by their indices.

    Args:
        x: [batch, objects, width].
        index: [batch, slots], the rows to pick.

    Returns:
        [batch, slots, width].

    Example:
        >>> x = torch.tensor([[[10.0], [20.0], [30.0]]])
        >>> rb.nn.gather(x, torch.tensor([[2, 0]])).tolist()
        [[[30.0], [10.0]]]
    """
    count, objects, width = x.shape
    first_rows = torch.arange(count, device=x.device)[:, None] * objects
    rows = x.flatten(0, 1).index_select(0, (index + first_rows).flatten())
    return rows.view(count, index.shape[1], width)


def adjacency(batch: Batch, features: Tensor | None = None) -> Tensor:
    """Lay a batch's edges out as a matrix, in both directions.

    Args:
        batch: The problems.
        features: [batch, slots, features], to use in place of the edges' own.

    Returns:
        [batch, u, v, 2 * (1 + features)]: the number of edges from u to v and the sum of their
        features, and then the same from v to u. For a set the last axis is empty.
    """
    count, objects = batch.mask.shape
    if batch.edges is None or batch.edge_mask is None or batch.edge_features is None:
        return batch.nodes.new_zeros(count, objects, objects, 0)
    if features is None:
        features = batch.edge_features

    real = batch.edge_mask[..., None]
    entries = torch.cat([real.to(features.dtype), features], dim=-1)
    entries = torch.where(real, entries, 0)  # [batch, slots, 1 + features]

    sources, targets = batch.edges.unbind(-1)
    places = (sources * objects + targets)[..., None].expand_as(entries)
    matrix = entries.new_zeros(count, objects**2, entries.shape[-1])
    matrix = matrix.scatter_add(1, places, entries).unflatten(1, (objects, objects))
    return torch.cat([matrix, matrix.transpose(1, 2)], dim=-1)


def with_reverse_edges(batch: Batch) -> Batch:
    """Add each edge's reverse, so that messages pass both ways and can tell which way.

    Args:
        batch: The problems. A set is returned as it is.

    Returns:
        A batch with twice the slots, and with the `2 * (1 + features)` columns of `adjacency` as
        its edge features. An edge fills the first half with a 1 and its features, and its reverse
        fills the second half.
    """
    if batch.edges is None or batch.edge_mask is None or batch.edge_features is None:
        return batch
    marked = nn.functional.pad(batch.edge_features, (1, 0), value=1)
    blank = torch.zeros_like(marked)
    on_edges = torch.cat([marked, blank], dim=-1)
    on_reverses = torch.cat([blank, marked], dim=-1)
    return replace(
        batch,
        edges=torch.cat([batch.edges, batch.edges.flip(2)], dim=1),
        edge_features=torch.cat([on_edges, on_reverses], dim=1),
        edge_mask=batch.edge_mask.repeat(1, 2),
    )


def sort_objects(nodes: Tensor, mask: Tensor, by: int = 0) -> Tensor:
    """Find the order that sorts each problem's objects by one column, with padding last.

    The other columns break ties, so the sorted objects do not depend on how they arrived.

    Args:
        nodes: [batch, objects, features].
        mask: [batch, objects], true for real objects.
        by: The index of the column.

    Returns:
        [batch, objects]: indices to give to `gather`.

    Example:
        >>> nodes = torch.tensor([[[5.0], [2.0], [0.0]]])
        >>> rb.nn.sort_objects(nodes, torch.tensor([[True, True, False]])).tolist()
        [[1, 0, 2]]
    """
    # Each stable sort keeps the order of the one before among its ties, so the main key is last.
    other_columns = [column for column in range(nodes.shape[-1]) if column != by]
    keys = [nodes[..., column] for column in reversed(other_columns)]
    keys.append(nodes[..., by].masked_fill(~mask, math.inf))

    order = keys[0].argsort(dim=1, stable=True)
    for key in keys[1:]:
        moves = key.gather(1, order).argsort(dim=1, stable=True)
        order = order.gather(1, moves)
    return order


def best_paths(
    starts: Tensor, costs: Tensor, edges: Tensor, edge_mask: Tensor, how: Literal["sum", "max"]
) -> Tensor:
    """Find the least cost of any path to each node. The gradient follows the path that wins.

    A path may begin at any node, for that node's start. An infinite start or cost rules it out.

    Args:
        starts: [batch, searches, objects], the starts in each of several searches of one graph.
        costs: [batch, slots], the cost of each edge, which should not be negative.
        edges: [batch, slots, 2], the source and target of each edge.
        edge_mask: [batch, slots], true for real edges.
        how: Whether a path costs the `sum` of its start and its edges' costs, or their `max`.

    Returns:
        [batch, searches, objects].

    Example:
        >>> starts = torch.tensor([[[0.0, torch.inf, torch.inf]]])
        >>> edges = torch.tensor([[[0, 1], [1, 2], [0, 2]]])
        >>> costs = torch.tensor([[1.0, 2.0, 4.0]])
        >>> rb.nn.best_paths(starts, costs, edges, costs > 0, "sum").tolist()
        [[[0.0, 1.0, 3.0]]]
    """
    if how not in ("sum", "max"):
        raise unknown("cost of a path", how, ("sum", "max"))
    return least_costs(starts, costs, edges, edge_mask, how)


def relax(
    kept: Tensor, sent: Tensor, cost: Tensor, edges: Tensor, edge_mask: Tensor, how: Aggregation
) -> Tensor:
    """Relax every edge once: aggregate `kept[u]` with `sent[v] + cost[v, u]` over edges (v, u).

    Args:
        kept: [batch, objects, width], what each node has if no edge offers it better.
        sent: [batch, objects, width], what each node sends along its edges.
        cost: [batch, slots, width], what each edge adds.
        edges: [batch, slots, 2], the source and target of each edge.
        edge_mask: [batch, slots], true for real edges.
        how: `min`, `max` or `sum`. With `min` it is a round of Bellman-Ford.

    Returns:
        [batch, objects, width].
    """
    if how not in get_args(Aggregation):
        raise unknown("aggregation", how, get_args(Aggregation))
    return relax_edges(kept, sent, cost, edges, edge_mask, how)
