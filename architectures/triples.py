"""A recurrence over a third object: `d[i, j] = best over k of d[i, k], d[k, j]`.

Floyd-Warshall, transitive closure and the dynamic programmes over intervals all have this form. A
round can double the length of what a pair knows about, so a logarithm of rounds is often enough.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import Growth, HeadLayers, Width, growing_rounds

Channels = Annotated[int, rb.Range(0, 256)]
# About what is held for each number in a pair's state, and for each score of a triple.
BYTES_PER_STATE, BYTES_PER_SCORE = 100, 16
MOST_BYTES = 8e9


@dataclass(frozen=True)
class Triples(rb.Architecture):
    """Keeps a state on every ordered pair, and updates it through every third object."""

    name = "triples"
    family = "triples"
    default_lr = 5e-3

    width: Width = 32
    per_doubling: Growth = 1  # more rounds for twice the objects
    per_object: Growth = 0  # more rounds for each object beyond those of training
    extra_rounds: Annotated[int, rb.Range(1, 10_000)] = 2
    products: Channels = 16  # channels of products over a third object
    counts: Channels = 16  # tests whose counts over a row are compared
    comparisons: bool = True  # whether a pair sees which of any two of its columns is greater
    values: bool = True  # whether it sees the columns themselves
    directions: bool = False  # whether it sees their difference, scaled to a length of 1
    ranks: bool = False  # whether it sees its edges' ranks in the graph, in place of their weights
    # These three need objects in an order.
    indices: bool = False  # whether an object's index takes part in the comparisons
    ranges: bool = False  # whether a pair sees each column's sum from one object to the other
    diagonals: bool = False  # whether (i, j) hears (i - 1, j - 1) and (i + 1, j + 1)
    head: HeadLayers = 1

    def build(self, shape: rb.Shape) -> nn.Module:
        if (self.indices or self.ranges or self.diagonals) and not shape.ordered:
            raise rb.Unsupported("indices, ranges and diagonals need objects in an order")
        return Network(self, shape)

    def ablations(self) -> dict[str, rb.Architecture]:
        switches = "products counts comparisons values directions ranks indices ranges diagonals"
        off: dict[str, Any] = {key: type(getattr(self, key))() for key in switches.split()}
        parts = {key: replace(self, **{key: nothing}) for key, nothing in off.items()}
        return {**parts, "rounds per object": replace(self, per_object=0)}

    def space(self) -> dict[str, list[Any]]:
        return {"products": [0, 16], "counts": [0, 16], "values": [True, False]}


class Network(nn.Module):
    def __init__(self, options: Triples, shape: rb.Shape) -> None:
        super().__init__()
        self.options, width, columns = options, options.width, shape.features + shape.context
        features = 2 + 3 * shape.positions + 2 * shape.graph * (1 + shape.edge_features)
        features += (
            2 * options.values + options.directions
        ) * columns + options.ranges * shape.features
        features += options.comparisons * (columns + options.indices) ** 2
        self.triple_outputs = sum(len(kind.score_axes) == 3 for kind in shape.answers.values())
        self.rounds = growing_rounds(
            shape, options.extra_rounds, options.per_doubling, options.per_object
        )
        self.encode = rb.nn.MLP(features, 2 * width, rectify=True)
        self.first, self.start = rb.nn.MLP(2 * width, width), rb.nn.MLP(2 * width, width)
        self.round = rb.nn.TripleRound(width, options.products, options.counts)
        self.beside = nn.Parameter(torch.zeros(2 * width)) if options.diagonals else None
        self.head = rb.nn.Decoder(shape, 2 * width, "max", options.head, pair_width=width)

    def forward(self, batch: rb.Batch) -> Any:
        mask, (count, objects) = batch.mask, batch.mask.shape
        self.refuse_too_many(objects)
        seen = self.encode(pair_inputs(batch, self.options))  # [batch, i, j, 2 * width]
        start, z = self.start(seen), self.first(seen)

        def one_round(z: Tensor) -> Any:
            if self.beside is None:
                return self.round(z, start, mask)
            real = mask[:, :, None, None] & mask[:, None, :, None]
            wider = nn.functional.pad(z * real, (0, 0, 1, 1, 1, 1))
            before, after = self.beside.chunk(2)
            heard = start + before * wider[:, :-2, :-2] + after * wider[:, 2:, 2:]
            return self.round(z, heard, mask)

        z = rb.nn.repeat(one_round, z, mask, self.rounds)
        # An object's state is that of the pair with itself, and the maximum over its row.
        rows = rb.nn.pool(z.flatten(0, 1), mask.repeat_interleave(objects, 0), "max")
        h = torch.cat([z.diagonal(dim1=1, dim2=2).mT, rows.view(count, objects, -1)], dim=-1)
        return self.head(h, batch, z)

    def refuse_too_many(self, objects: int) -> None:
        scores = self.triple_outputs * objects * BYTES_PER_SCORE
        if (need := objects**2 * (self.options.width * BYTES_PER_STATE + scores)) > MOST_BYTES:
            raise rb.Unsupported(f"{objects:,} objects would need about {need / 1e9:,.0f} GB")


def pair_inputs(batch: rb.Batch, options: Triples) -> Tensor:
    """[batch, i, j, features]: what a pair knows before the first round."""
    x, (count, objects) = batch.nodes, batch.mask.shape
    if batch.context is not None:
        x = torch.cat([x, batch.context[:, None].expand(-1, objects, -1)], dim=-1)
    mine, theirs = torch.broadcast_tensors(x[:, :, None], x[:, None])
    index = torch.arange(objects, device=x.device).expand(count, -1)[..., None]
    ahead = index[:, None] - index[:, :, None]  # j - i
    edges = rb.nn.adjacency(batch, edge_ranks(batch) if options.ranks else None)
    parts = [ahead == 0, (mine == theirs).all(-1, keepdim=True), edges]
    if batch.positions is not None:
        order = (batch.positions[:, None] - batch.positions[:, :, None]).sign()
        parts += [order[..., None], ahead == 1, ahead == -1]
    if options.values:
        parts += [mine, theirs]
    if options.directions:
        parts.append(nn.functional.normalize(mine - theirs, dim=-1))
    if options.comparisons:
        own = torch.cat([x, index], dim=-1) if options.indices else x
        parts.append((own[:, :, None, :, None] - own[:, None, :, None]).sign().flatten(3))
    if options.ranges:
        sums = batch.nodes.cumsum(1)
        onwards = (sums[:, None] - (sums - batch.nodes)[:, :, None]) * (ahead >= 0)
        parts.append(onwards + onwards.transpose(1, 2) * (ahead < 0))
    return torch.cat([part.to(x.dtype) for part in parts], dim=-1)


def edge_ranks(batch: rb.Batch) -> Tensor | None:
    """[batch, slots, features]: ranks spread evenly from 0 to 3, so near weights move apart."""
    if batch.edge_features is None or batch.edge_mask is None:
        return None
    real = batch.edge_mask[:, None]
    weights = batch.edge_features.mT.masked_fill(~real, math.inf).contiguous()
    lighter = torch.searchsorted(weights.sort().values, weights)
    return (3 * (lighter + 1) / real.sum(-1, keepdim=True).clamp(min=1)).mT.to(weights.dtype)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [Triples]
