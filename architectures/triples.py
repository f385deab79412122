"""A recurrence over a third object: `d[i, j] = best over k of d[i, k], d[k, j]`.

Floyd-Warshall, transitive closure and the dynamic programmes over intervals all have this form. A
round can double the length of what a pair knows about, so a logarithm of rounds is enough.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import HeadLayers, Width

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
    per_doubling: Annotated[float, rb.Range(0, 1_000)] = 1  # more rounds for twice the objects
    extra_rounds: Annotated[int, rb.Range(1, 10_000)] = 2
    products: Channels = 16  # channels of products over a third object
    counts: Channels = 16  # tests whose counts over a row are compared
    comparisons: bool = True  # whether a pair sees which of any two of its columns is greater
    values: bool = True  # whether it sees the columns themselves
    ranges: bool = False  # whether it sees each column's sum from one of its objects to the other
    head: HeadLayers = 1

    def build(self, shape: rb.Shape) -> nn.Module:
        if self.ranges and not shape.ordered:
            raise rb.Unsupported("ranges=true needs a task whose objects are ordered")
        return Network(self, shape)

    def space(self) -> dict[str, list[Any]]:
        return {"products": [0, 16], "counts": [0, 16], "values": [True, False]}


class Network(nn.Module):
    def __init__(self, options: Triples, shape: rb.Shape) -> None:
        super().__init__()
        self.options, width, columns = options, options.width, shape.features + shape.context
        features = 2 + 3 * shape.positions + 2 * shape.graph * (1 + shape.edge_features)
        features += options.values * 2 * columns + options.ranges * shape.features
        features += options.comparisons * columns**2
        self.triple_outputs = sum(len(kind.score_axes) == 3 for kind in shape.answers.values())
        self.encode = rb.nn.MLP(features, 2 * width, rectify=True)
        self.first, self.start = rb.nn.MLP(2 * width, width), rb.nn.MLP(2 * width, width)
        self.round = rb.nn.TripleRound(width, options.products, options.counts)
        self.head = rb.nn.Decoder(shape, 2 * width, "max", options.head, pair_width=width)

    def forward(self, batch: rb.Batch) -> Any:
        options, (count, objects) = self.options, batch.mask.shape
        per_pair = options.width * BYTES_PER_STATE + self.triple_outputs * objects * BYTES_PER_SCORE
        if (need := objects**2 * per_pair) > MOST_BYTES:
            raise rb.Unsupported(f"{objects:,} objects would need about {need / 1e9:,.0f} GB")
        seen = self.encode(self.pair_inputs(batch))  # [batch, i, j, 2 * width]
        start = self.start(seen)
        z = rb.nn.repeat(
            lambda z: self.round(z, start, batch.mask),
            self.first(seen),
            batch.mask,
            options.per_doubling,
            options.extra_rounds,
        )
        # An object's state is that of the pair with itself, and the maximum over its row.
        rows = rb.nn.pool(z.flatten(0, 1), batch.mask.repeat_interleave(objects, 0), "max")
        h = torch.cat([z.diagonal(dim1=1, dim2=2).mT, rows.view(count, objects, -1)], dim=-1)
        return self.head(h, batch, z)

    def pair_inputs(self, batch: rb.Batch) -> Tensor:
        """[batch, i, j, features]: what a pair knows before the first round."""
        options, x, (count, objects) = self.options, batch.nodes, batch.mask.shape
        if batch.context is not None:
            x = torch.cat([x, batch.context[:, None].expand(-1, objects, -1)], dim=-1)
        mine, theirs = torch.broadcast_tensors(x[:, :, None], x[:, None])
        places = torch.arange(objects, device=x.device)
        ahead = (places - places[:, None])[..., None].expand(count, -1, -1, -1)  # j - i
        parts = [ahead == 0, (mine == theirs).all(-1, keepdim=True), rb.nn.adjacency(batch)]
        if batch.positions is not None:
            order = (batch.positions[:, None] - batch.positions[:, :, None]).sign()
            parts += [order[..., None], ahead == 1, ahead == -1]
        if options.values:
            parts += [mine, theirs]
        if options.comparisons:
            parts.append((mine[..., None] - theirs[..., None, :]).sign().flatten(3))
        if options.ranges:
            sums = batch.nodes.cumsum(1)
            onwards = (sums[:, None] - (sums - batch.nodes)[:, :, None]) * (ahead >= 0)
            parts.append(onwards + onwards.transpose(1, 2) * (ahead < 0))
        return torch.cat([part.to(x.dtype) for part in parts], dim=-1)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [Triples]
