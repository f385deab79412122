"""Graph neural networks: `h[u] = AGG over v of MLP(h[u], h[v])`, with min, max or sum for AGG."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import torch
from torch import nn

import reasoning_bench as rb

from ._shared import EITHER, HEADS, LAYERS, WIDTHS, HeadLayers, Layers, Width, unlike


@dataclass(frozen=True)
class GNN(rb.Architecture):
    family = "pairs"
    aggregation: ClassVar[rb.nn.Aggregation]

    layers: Layers = 1
    width: Width = 32
    depth: Annotated[int, rb.Range(1, 16)] = 2  # linear layers in a message
    readout: rb.nn.Pooling | None = None  # by default the aggregation
    head: HeadLayers = 2  # hidden layers after the readout
    skip: bool = True  # add each layer's result to its input, widened at first by a linear map
    norm: bool = True  # divide sums by the usual number of neighbours, and normalise the readout
    loops: bool = False  # whether an object also sends a message to itself
    rectify: bool = False  # whether a message's last layer has a ReLU too
    head_width: Width = 128

    def build(self, shape: rb.Shape) -> nn.Module:
        return Network(self, shape)

    def ablations(self) -> dict[str, rb.Architecture]:
        readout, other = self.readout or self.aggregation, {"max": MaxGNN, "sum": SumGNN}
        values: Any = vars(self) | {"readout": readout}
        return {
            f"{self.aggregation} aggregation": other[unlike(self.aggregation)](**values),
            f"the {readout} readout": replace(self, readout=unlike(readout)),
            "the messages' hidden layers": replace(self, depth=1),
            "the head's hidden layers": replace(self, head=0),
            "skip connections": replace(self, skip=False),
            "the norm": replace(self, norm=False),
        }

    def space(self) -> dict[str, list[Any]]:
        return {
            "readout": [self.aggregation, unlike(self.aggregation)],
            "layers": LAYERS,
            "width": WIDTHS,
            "depth": [2, 3],
            "head": HEADS,
            "norm": EITHER,
        }


@dataclass(frozen=True)
class MinGNN(GNN):
    """Message passing between all pairs, or along a graph's edges, keeping the least message."""

    name = "gnn-min"
    aggregation = "min"


@dataclass(frozen=True)
class MaxGNN(GNN):
    """Message passing between all pairs, or along a graph's edges, keeping the greatest message."""

    name = "gnn-max"
    aggregation = "max"


@dataclass(frozen=True)
class SumGNN(GNN):
    """Message passing between all pairs, or along a graph's edges, adding the messages up."""

    name = "gnn-sum"
    aggregation = "sum"


class Network(nn.Module):
    def __init__(self, gnn: GNN, shape: rb.Shape) -> None:
        super().__init__()
        self.scale = 1 / shape.neighbours if gnn.norm and gnn.aggregation == "sum" else 1.0
        self.loops = gnn.loops
        self.embed = rb.nn.MLP(shape.inputs, gnn.width) if gnn.skip else None
        inputs = [shape.inputs] + [gnn.width] * (gnn.layers - 1)
        self.layers = nn.ModuleList(
            rb.nn.MessageLayer(
                size, gnn.width, gnn.aggregation, gnn.depth, shape.edge_features, gnn.rectify
            )
            for size in inputs
        )
        self.head = rb.nn.Decoder(
            shape,
            gnn.width,
            gnn.readout or gnn.aggregation,
            gnn.head,
            gnn.norm,
            hidden=gnn.head_width,
        )

    def forward(self, batch: rb.Batch) -> Any:
        h = batch.inputs()  # [batch, objects, features], then [batch, objects, width]
        graph = _with_loops(batch) if self.loops else batch
        for index, layer in enumerate(self.layers):
            messages = layer(h, graph)
            if self.embed is None:
                h = messages * self.scale
            else:
                h = (h if index else self.embed(h)).add(messages, alpha=self.scale)
        return self.head(h, batch)


def _with_loops(batch: rb.Batch) -> rb.Batch:
    """A loop has zeros for its features."""
    (edges, used), (count, objects) = rb.nn.edge_list(batch), batch.mask.shape
    loops = torch.arange(objects, device=used.device)[:, None].expand(count, -1, 2)
    features = batch.edge_features
    return replace(
        batch,
        edges=torch.cat([edges, loops], dim=1),
        edge_mask=torch.cat([used, batch.mask], dim=1),
        edge_features=None if features is None else nn.functional.pad(features, (0, 0, 0, objects)),
    )


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [MinGNN, MaxGNN, SumGNN]
