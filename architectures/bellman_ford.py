"""A network shaped like Bellman-Ford: `h[u] = min over v of (W h[v] + e[v, u])`, round by round.

A GNN runs an MLP on every pair in every layer. Here each pair or edge is encoded once, and a round
is only an addition and a minimum, so that many rounds are cheap and all share their weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from ._shared import (
    HEAD_CHOICES,
    ON_OR_OFF,
    WIDTH_CHOICES,
    HeadLayers,
    Layers,
    Rounds,
    Scores,
    Space,
    Width,
    accept_old_names,
)

MIX_RATE = 0.1  # W acts once a round, so it should move more slowly than the other weights

# Where each part of the weights stored by versions 0.1.0 and 0.2.0 belongs.
OLD_NAMES = {
    "start": "encoder.start",
    "encode": "encoder.encode",
    "cost": "encoder.cost",
    "gate": "encoder.gate",
    "mix": "processor.mix",
    "finish": "decoder.finish",
    "head": "decoder.head",
}


@dataclass(frozen=True)
class BellmanFord(rb.Architecture):
    """Encodes each pair or edge once, then relaxes the objects' states in light, shared rounds.

    Args:
        aggregation: How a node combines its own state with what its edges offer.
        rounds: The number of rounds. By default it is as many as the task says a problem needs, or
            else one less than the problem's objects.
        channels: The width of an object's state and of an edge's cost.
        width: The width of the encoders' hidden layers.
        depth: The number of hidden layers in the encoder of pairs.
        gated: Whether the encoder of pairs ends in the product of two linear maps.
        mix: Whether W is learnt, starting from the identity, or stays the identity.
        head: The number of hidden layers in the decoder.
        lengths: Whether costs and starting states are lengths, which are never negative. Without
            `mix`, no cycle can then lower a state, so the rounds settle on graphs of any size.
    """

    name = "bellman-ford"
    family = "relaxation"

    aggregation: rb.nn.Aggregation = "min"
    rounds: Rounds | None = None
    channels: Width = 16
    width: Width = 32
    depth: Layers = 1
    gated: bool = True
    mix: bool = True
    head: HeadLayers = 0
    lengths: bool = False

    def build(self, shape: rb.Shape) -> nn.Module:
        """Build the network, which takes on every task."""
        return Network(self, shape)

    def ablations(self) -> dict[str, rb.Architecture]:
        """Take away each part in turn."""
        return {
            "the minimum": replace(self, aggregation="sum"),
            "repeated rounds": replace(self, rounds=1),
            "the product": replace(self, gated=False),
            "the learnt W": replace(self, mix=False),
            "lengths": replace(self, lengths=False),
        }

    def space(self) -> Space:
        """List the values that `search` may try."""
        return {
            "aggregation": ["min", "sum"],
            "depth": [1, 2],
            "width": WIDTH_CHOICES,
            "head": HEAD_CHOICES,
            "gated": ON_OR_OFF,
            "mix": ON_OR_OFF,
        }


class Network(rb.nn.EncodeProcessDecode):
    """Learns a cost for each edge and a start for each node, and relaxes the edges."""

    def __init__(self, options: BellmanFord, shape: rb.Shape) -> None:
        fixed = options.rounds or shape.steps
        super().__init__(
            Encoder(options, shape),
            Processor(options, shape),
            Decoder(options, shape),
            rounds=lambda objects: fixed or objects - 1,
        )
        self.may_stop_early = not fixed
        accept_old_names(self, OLD_NAMES)

    def repeat(self, one_round: Callable[[Tensor], Tensor], state: Tensor, mask: Tensor) -> Tensor:
        """Take a round for all objects but one, and stop early if a round changes nothing."""
        # Off the CPU, asking whether anything changed would stall the device.
        if not (self.may_stop_early and state.is_cpu):
            return super().repeat(one_round, state, mask)
        sizes = mask.sum(1)[:, None, None]
        for number in range(1, mask.shape[1]):
            # Each problem stops by its own size, whatever its padding.
            relaxed = torch.where(number < sizes, one_round(state), state)
            if torch.equal(relaxed, state):
                break
            state = relaxed
        return state


class Encoder(nn.Module):
    """Computes each object's starting state, and each edge's cost."""

    def __init__(self, options: BellmanFord, shape: rb.Shape) -> None:
        super().__init__()
        self.lengths = options.lengths
        width = options.width
        channels = options.channels
        edge_inputs = 2 * shape.inputs + shape.edge_features
        hidden_widths = [width] * options.depth
        self.start = rb.nn.MLP(shape.inputs, width, channels)
        self.encode = rb.nn.MLP(edge_inputs, *hidden_widths, rectify=True)
        self.cost = rb.nn.MLP(width, channels)
        self.gate = rb.nn.MLP(width, channels) if options.gated else None

    def forward(self, batch: rb.Batch) -> rb.nn.Encoded:
        """Encode a batch. A set becomes a complete graph, and the edges' features are the costs."""
        nodes = batch.inputs()
        edges, edge_mask = rb.nn.edge_list(batch)  # [batch, slots, 2] and [batch, slots]
        graph = replace(batch, edges=edges.contiguous(), edge_mask=edge_mask)
        sizes = batch.mask.sum(1)[:, None, None]

        cost = self.edge_costs(nodes, graph)  # [batch, slots, channels]
        h = self.starting_states(nodes, sizes)  # [batch, objects, channels]
        graph = replace(graph, edge_features=cost)
        return rb.nn.Encoded(initial_state=h, inputs=nodes, graph=graph)

    def edge_costs(self, nodes: Tensor, graph: rb.Batch) -> Tensor:
        """Compute `e[v, u]` from the inputs of each edge's two ends and its own features."""
        layers = [(linear.weight, linear.bias) for linear in self.encode.linears]
        (last,) = self.cost.linears
        if self.gate is None:
            cost = rb.nn.edge_mlp(nodes, graph, [*layers, (last.weight, last.bias)])
        else:
            (gate,) = self.gate.linears
            both = (torch.cat([last.weight, gate.weight]), torch.cat([last.bias, gate.bias]))
            values, gates = rb.nn.edge_mlp(nodes, graph, [*layers, both]).chunk(2, dim=-1)
            cost = values * gates
        if self.lengths:
            cost = cost.abs()
        return cost

    def starting_states(self, nodes: Tensor, sizes: Tensor) -> Tensor:
        """Compute each object's state before the first round."""
        h: Tensor = self.start(nodes)
        if self.lengths:
            # Centred, so that the ReLU cannot switch off every channel.
            centred = h - h.mean(-1, keepdim=True)
            # A start that stands for "not reached" has to stay above the longest path.
            h = centred.relu() * sizes
        return h


class Processor(nn.Module):
    """One round of relaxation."""

    def __init__(self, options: BellmanFord, shape: rb.Shape) -> None:
        super().__init__()
        self.aggregation = options.aggregation
        self.scale = 1 / (1 + shape.neighbours)  # keeps a sum from growing round by round
        channels = options.channels
        self.mix = nn.Parameter(torch.zeros(channels, channels)) if options.mix else None

    def forward(self, h: Tensor, encoded: rb.nn.Encoded) -> Tensor:
        """Update the state, [batch, objects, channels]."""
        edges, edge_mask = rb.nn.edge_list(encoded.graph)
        cost = encoded.graph.edge_features
        assert cost is not None
        sent = h
        if self.mix is not None:
            sent = h + h @ (MIX_RATE * self.mix)
        relaxed = rb.nn.relax(h, sent, cost, edges, edge_mask, self.aggregation)
        if self.aggregation == "sum":
            relaxed = relaxed * self.scale
        return relaxed


class Decoder(nn.Module):
    """Reads the answer from the objects' states and the edges' costs."""

    def __init__(self, options: BellmanFord, shape: rb.Shape) -> None:
        super().__init__()
        channels = options.channels
        # Before the minimum over all objects, each adds a cost of ending there.
        self.finish = rb.nn.MLP(shape.inputs, options.width, channels) if shape.pooled else None
        self.head = rb.nn.Decoder(
            shape, channels, options.aggregation, options.head, edge_width=channels
        )

    def forward(self, h: Tensor, encoded: rb.nn.Encoded, batch: rb.Batch) -> Scores:
        """Score the task's outputs."""
        if self.finish is not None:
            h = h + self.finish(encoded.inputs)
        scores: Scores = self.head(h, batch, edges=encoded.graph.edge_features)
        return scores


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    """Register `bellman-ford`."""
    return [BellmanFord]
