"""A network shaped like Bellman-Ford: `h[u] = min over v of (W h[v] + e[v, u])`, round by round.

A GNN runs an MLP on every pair in every layer. Here each pair or edge is encoded once, and a round
is only an addition and a minimum, so that many rounds are cheap and all share their weights.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import torch
from torch import nn

import reasoning_bench as rb

from ._shared import EITHER, HEADS, WIDTHS, HeadLayers, Layers, Width

MIX_RATE = 0.1  # W acts once a round, so it should move more slowly than the other weights


@dataclass(frozen=True)
class BellmanFord(rb.Architecture):
    """Encodes each pair or edge once, then relaxes the objects' states in light, shared rounds."""

    name = "bellman-ford"
    family = "relaxation"

    aggregation: rb.nn.Aggregation = "min"
    # By default as many as the task says a problem needs, or else one less than its objects.
    rounds: Annotated[int, rb.Range(1, 10_000)] | None = None
    channels: Width = 16  # numbers in an object's state
    width: Width = 32  # of the encoders
    depth: Layers = 1  # hidden layers in the encoder of pairs
    gated: bool = True  # whether that encoder ends in the product of two linear maps
    mix: bool = True  # whether W is learnt, starting from the identity, or stays the identity
    head: HeadLayers = 0
    # Whether costs and starting states are lengths, which are never negative. Without `mix`, no
    # cycle can then lower a state, so the rounds settle on graphs of any size.
    lengths: bool = False

    def build(self, shape: rb.Shape) -> nn.Module:
        return Network(self, shape)

    def ablations(self) -> dict[str, rb.Architecture]:
        return {
            "the minimum": replace(self, aggregation="sum"),
            "repeated rounds": replace(self, rounds=1),
            "the product": replace(self, gated=False),
            "the learnt W": replace(self, mix=False),
            "lengths": replace(self, lengths=False),
        }

    def space(self) -> dict[str, list[Any]]:
        return {
            "aggregation": ["min", "sum"],
            "depth": [1, 2],
            "width": WIDTHS,
            "head": HEADS,
            "gated": EITHER,
            "mix": EITHER,
        }


class Network(nn.Module):
    def __init__(self, options: BellmanFord, shape: rb.Shape) -> None:
        super().__init__()
        self.how, self.rounds = options.aggregation, options.rounds or shape.steps
        self.lengths = options.lengths
        self.scale = 1 / (1 + shape.neighbours)  # keeps a sum from growing round by round
        width, channels = options.width, options.channels
        pair = 2 * shape.inputs + shape.edge_features
        self.start = rb.nn.MLP(shape.inputs, width, channels)
        self.encode = rb.nn.MLP(pair, *[width] * options.depth, rectify=True)
        self.cost = rb.nn.MLP(width, channels)
        self.gate = rb.nn.MLP(width, channels) if options.gated else None
        self.mix = nn.Parameter(torch.zeros(channels, channels)) if options.mix else None
        # Before the minimum over all objects, each adds a cost of ending there.
        self.finish = rb.nn.MLP(shape.inputs, width, channels) if shape.pooled else None
        self.head = rb.nn.Decoder(shape, channels, self.how, options.head, edge_width=channels)

    def forward(self, batch: rb.Batch) -> Any:
        edges, used = rb.nn.edge_list(batch)  # [batch, slots, 2], [batch, slots]
        nodes, edges = batch.inputs(), edges.contiguous()
        pairs = rb.nn.gather(nodes, edges.flatten(1)).unflatten(1, edges.shape[1:]).flatten(2)
        if batch.edge_features is not None:
            pairs = torch.cat([pairs, batch.edge_features], dim=-1)
        hidden = self.encode(pairs)
        cost = self.cost(hidden) if self.gate is None else self.cost(hidden) * self.gate(hidden)

        h = self.start(nodes)  # [batch, objects, channels]
        sizes = batch.mask.sum(1)[:, None, None]
        if self.lengths:
            # Centred, so that the ReLU cannot switch off every channel. Multiplied by the size, so
            # that a start which stands for "not reached" stays above the longest path.
            cost, h = cost.abs(), (h - h.mean(-1, keepdim=True)).relu() * sizes
        for done in range(1, (self.rounds or batch.mask.shape[1] - 1) + 1):
            sent = h if self.mix is None else h + h @ (MIX_RATE * self.mix)
            relaxed = rb.nn.relax(h, sent, cost, edges, used, self.how)
            if self.how == "sum":
                relaxed = relaxed * self.scale
            if self.rounds is None:  # each problem stops by its own size, whatever its padding
                relaxed = torch.where(done < sizes, relaxed, h)
                if h.is_cpu and torch.equal(relaxed, h):  # elsewhere, asking would stall the device
                    break
            h = relaxed
        if self.finish is not None:
            h = h + self.finish(nodes)
        return self.head(h, batch, edges=cost)


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [BellmanFord]
