"""The usual baseline of CLRS (Ibarz et al., 2022), without its supervision of intermediate states.

One round of max message passing is applied again and again, and sees the inputs each time.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import EITHER, Growth, HeadLayers, Width, growing_rounds

ENCODED = 16  # numbers in which an object's inputs reach every round
GATE_BIAS = -3  # a gate starts nearly closed


@dataclass(frozen=True)
class RecurrentGNN(rb.Architecture):
    """One shared round of max message passing, repeated more often for a larger problem."""

    name = "gnn-recurrent"
    family = "pairs"
    default_lr = 3e-3

    width: Width = 64
    per_doubling: Growth = 2  # more rounds for twice the objects
    per_object: Growth = 0  # more rounds for each object beyond those of training
    extra_rounds: Annotated[int, rb.Range(1, 10_000)] = 1
    gated: bool = False  # whether a learnt gate mixes each new state with the old
    triplets: Annotated[int, rb.Range(0, 64)] = 0  # channels of messages over a third object
    complete: bool = False  # whether all nodes of a graph hear each other, and not only neighbours
    head: HeadLayers = 1

    def build(self, shape: rb.Shape) -> nn.Module:
        return Network(self, shape)

    def space(self) -> dict[str, list[Any]]:
        return {
            "complete": EITHER,
            "gated": EITHER,
            "triplets": [0, 8],
            "per_doubling": [1, 2, 4],
            "per_object": [0, 0.5, 1.5],
        }


class Network(nn.Module):
    def __init__(self, options: RecurrentGNN, shape: rb.Shape) -> None:
        super().__init__()
        self.options, width, seen = options, options.width, ENCODED + options.width
        between = 2 * shape.graph * (1 + shape.edge_features)  # an edge, in either direction
        self.rounds = growing_rounds(
            shape, options.extra_rounds, options.per_doubling, options.per_object
        )
        self.encode = rb.nn.MLP(shape.inputs, ENCODED)
        self.messages = rb.nn.MessageLayer(seen, width, "max", edge_features=between)
        self.update, self.norm = rb.nn.MLP(seen + width, width, rectify=True), nn.LayerNorm(width)
        self.gate = rb.nn.MLP(seen + width, width, width) if options.gated else None
        about_pairs = options.triplets and rb.nn.Decoder.reads_pairs(shape)
        self.triplets = Triplets(seen, between, options.triplets, width) if about_pairs else None
        pair_width = width if about_pairs else 0
        self.head = rb.nn.Decoder(shape, seen, "max", options.head, pair_width=pair_width)

    def forward(self, batch: rb.Batch) -> Any:
        options, x = self.options, self.encode(batch.inputs())  # [batch, objects, ENCODED]
        graph = (
            batch
            if batch.edges is None
            else (_all_pairs if options.complete else _both_ways)(batch)
        )

        def one_round(h: Tensor) -> Tensor:
            z = torch.cat([x, h], dim=-1)
            heard = torch.cat([z, self.messages(z, graph)], dim=-1)
            new: Tensor = self.norm(self.update(heard))
            return (
                new if self.gate is None else h.lerp(new, (self.gate(heard) + GATE_BIAS).sigmoid())
            )

        start = x.new_zeros(*batch.mask.shape, options.width)
        h = rb.nn.repeat(one_round, start, batch.mask, self.rounds)
        z = torch.cat([x, h], dim=-1)
        return self.head(z, batch, self.triplets and self.triplets(z, batch))


class Triplets(nn.Module):
    """`pair[i, j] = max over k of linear(z[i], z[j], z[k], e[i, j], e[i, k], e[k, j])`.

    As in the source, these messages go to the decoder and not back into the nodes.
    """

    def __init__(self, features: int, between: int, channels: int, width: int) -> None:
        super().__init__()
        self.nodes, self.out = (
            rb.nn.MLP(features, 3 * channels),
            rb.nn.MLP(channels, width, rectify=True),
        )
        self.edges = rb.nn.MLP(between, 3 * channels) if between else None

    def forward(self, z: Tensor, batch: rb.Batch) -> Tensor:
        i, j, k = self.nodes(z).chunk(3, dim=-1)
        k = k.masked_fill(~batch.mask[..., None], -math.inf)
        ij, ik, kj = i[:, :, None] + j[:, None], k[:, None], torch.zeros_like(k)[:, :, None]
        if self.edges is not None:
            on_ij, on_ik, kj = self.edges(rb.nn.adjacency(batch)).chunk(3, dim=-1)
            ij, ik = ij + on_ij, ik + on_ik
        pairs: Tensor = self.out(ij + (ik[:, :, :, None] + kj[:, None]).amax(2))
        return pairs


def _both_ways(batch: rb.Batch) -> rb.Batch:
    """Each edge and its reverse, with their features in columns of their own."""
    assert batch.edge_features is not None
    edges, used = rb.nn.edge_list(batch)
    marked = nn.functional.pad(batch.edge_features, (1, 0), value=1)
    forward = torch.cat([marked, torch.zeros_like(marked)], dim=-1)
    return replace(
        batch,
        edges=torch.cat([edges, edges.flip(2)], dim=1),
        edge_features=torch.cat([forward, forward.roll(marked.shape[2], 2)], dim=1),
        edge_mask=used.repeat(1, 2),
    )


def _all_pairs(batch: rb.Batch) -> rb.Batch:
    edges, used = rb.nn.edge_list(rb.Batch(batch.nodes, batch.mask))
    places = edges[..., 0] * batch.mask.shape[1] + edges[..., 1]
    features = rb.nn.gather(rb.nn.adjacency(batch).flatten(1, 2), places)
    return replace(batch, edges=edges.contiguous(), edge_features=features, edge_mask=used)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [RecurrentGNN]
