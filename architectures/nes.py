"""Neural Exhaustive Search (Xu et al., 2020): `MLP(max over subsets of MLP(encode(subset)))`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import torch
from torch import nn

import reasoning_bench as rb

from ._shared import WIDTHS, HeadLayers, Width, need_a_set
from .deepsets import DeepSets


@dataclass(frozen=True)
class NES(rb.Architecture):
    """Encodes every non-empty subset of the objects, and pools them with max."""

    name = "nes"
    family = "subsets"
    default_lr = 3e-3

    encoder: Literal["sum", "lstm"] = "sum"  # the members' embeddings added up, or the paper's LSTM
    width: Width = 32
    head: HeadLayers = 1
    limit: Annotated[int, rb.Range(1, 16)] = 8  # the most objects; the work doubles with each

    def build(self, shape: rb.Shape) -> nn.Module:
        need_a_set(shape)
        if not shape.pooled:
            raise rb.Unsupported(
                "it pools subsets into one answer, and has none about single objects"
            )
        self.check_size(shape.objects)
        return Network(self, shape)

    def check_size(self, objects: int) -> None:
        if objects > self.limit:
            raise rb.Unsupported(f"it tries all subsets, of at most {self.limit} objects")

    def ablations(self) -> dict[str, rb.Architecture]:
        return {
            "subsets": DeepSets(width=self.width, head=self.head),
            "the sum of members": replace(self, encoder="lstm"),
            "the head's hidden layers": replace(self, head=0),
        }

    def space(self) -> dict[str, list[Any]]:
        return {"encoder": ["sum", "lstm"], "width": WIDTHS, "head": [0, 1, 2]}


class Network(nn.Module):
    def __init__(self, nes: NES, shape: rb.Shape) -> None:
        super().__init__()
        self.nes, self.ordered = nes, shape.ordered
        self.embed = nn.Linear(shape.inputs, nes.width, bias=False)
        self.lstm = nn.LSTMCell(nes.width, nes.width) if nes.encoder == "lstm" else None
        self.judge = rb.nn.MLP(nes.width, nes.width, nes.width)
        self.head = rb.nn.Decoder(shape, nes.width, "max", nes.head, norm=True)

    def forward(self, batch: rb.Batch) -> Any:
        count, objects = batch.mask.shape
        self.nes.check_size(objects)
        nodes = batch.inputs()
        if self.lstm is not None and not self.ordered:  # an LSTM would notice the order
            nodes = rb.nn.gather(nodes, rb.nn.sort_objects(nodes, batch.mask))

        # Each object doubles the subsets: those so far, and each of them with the object added.
        # So a subset costs one addition or one LSTM step, however large it is.
        h = cell = nodes.new_zeros(count, 1, self.nes.width)  # [batch, subsets, width]
        real = batch.mask.new_ones(count, 1)
        for x, present in zip(self.embed(nodes).split(1, 1), batch.mask.split(1, 1), strict=True):
            if self.lstm is None:
                added = h + x
            else:
                state = self.lstm(
                    x.expand_as(h).flatten(0, 1), (h.flatten(0, 1), cell.flatten(0, 1))
                )
                added, cell = state[0].view_as(h), torch.cat([cell, state[1].view_as(h)], dim=1)
            h, real = torch.cat([h, added], dim=1), torch.cat([real, real & present], dim=1)
        subsets = self.judge(h[:, 1:])
        return self.head(subsets, rb.Batch(subsets, real[:, 1:]))


@rb.hookimpl
def register_architectures() -> list[type[rb.Architecture]]:
    return [NES]
