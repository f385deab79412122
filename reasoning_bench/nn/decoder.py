"""From a network's states to the scores of any task's outputs, at any size."""

import math

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.batch import Batch, links
from reasoning_bench.nn.blocks import MLP, Pooling, adjacency, gather, pool
from reasoning_bench.nn.ops.triple_scores.plain import triple_scores

PAIR_HIDDEN = 32  # at most, for an answer about two objects, of which there are far more
TRIPLE_CHANNELS = 32


class Decoder(nn.Module):
    """A network's last layer. It takes the objects' states [batch, objects, width] and the batch.

    An answer per problem pools the states, and with `norm` normalises them, before `layers` layers
    of width `hidden`. An answer about two objects is read from both their states and any edges
    between them. A network with states per pair or per edge gives their widths, and passes them.
    """

    def __init__(
        self,
        shape: Shape,
        width: int,
        pooling: Pooling = "max",
        layers: int = 2,
        norm: bool = False,
        *,
        pair_width: int = 0,
        edge_width: int = 0,
        hidden: int = 128,
    ) -> None:
        super().__init__()
        self.pooling, self.simple, self.kinds = pooling, shape.simple, dict(shape.answers)
        self.pools = shape.pooled or any(not kind.score_axes for kind in self.kinds.values())
        # Dividing by a constant, unlike taking the mean, keeps a sum a sum on larger problems.
        self.scale = 1 / shape.objects if pooling == "sum" else 1.0
        # Pooled states differ little between problems; the norm magnifies what difference there is.
        self.norm = nn.BatchNorm1d(width) if norm and self.pools else nn.Identity()
        if self.simple:
            self.mlp = MLP(width, *[hidden] * layers, shape.outputs)
            return
        on_edges = shape.graph * (1 + shape.edge_features + edge_width)
        self.heads = nn.ModuleList(
            MLP(width, *[hidden] * layers, kind.width or 1)
            if kind.score_axes in ((), ("node",))
            else _TripleHead(pair_width)
            if pair_width and len(kind.score_axes) == 3
            else _PairHead(kind, width, layers, on_edges, pair_width)
            for kind in self.kinds.values()
        )

    @staticmethod
    def reads_pairs(shape: Shape) -> bool:
        """Whether any output is about two objects, so that states per pair would be used."""
        return any(kind.score_axes not in ((), ("node",)) for kind in shape.answers.values())

    def forward(
        self, h: Tensor, batch: Batch, pairs: Tensor | None = None, edges: Tensor | None = None
    ) -> Tensor | dict[str, Tensor]:
        """`pairs` is [batch, objects, objects, width], and `edges` [batch, slots, width]."""
        whole = self.norm(pool(h, batch.mask, self.pooling) * self.scale) if self.pools else h
        if self.simple:
            return torch.as_tensor(self.mlp(whole))
        outputs = {}
        for (name, kind), head in zip(self.kinds.items(), self.heads, strict=True):
            if isinstance(head, _TripleHead):
                outputs[name] = head(pairs)
            elif isinstance(head, _PairHead):
                outputs[name] = head(h, batch, pairs, edges)
            else:
                scores = head(h if kind.score_axes else whole)
                outputs[name] = scores if kind.width else scores[..., 0]
        return outputs


class _TripleHead(nn.Module):
    """A pair points to a third object by way of the two pairs that join them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.terms = MLP(width, 3 * TRIPLE_CHANNELS)
        self.weight = nn.Parameter(torch.randn(TRIPLE_CHANNELS) / math.sqrt(TRIPLE_CHANNELS))

    def forward(self, pairs: Tensor) -> Tensor:
        return triple_scores(self.terms(pairs), self.weight)


class _PairHead(nn.Module):
    """`MLP(h[u], h[v], what lies between them)`, for all pairs or only along the edges."""

    def __init__(
        self, kind: Answer, states: int, layers: int, on_edges: int, on_pairs: int
    ) -> None:
        super().__init__()
        self.place, self.squeeze = kind.score_axes[0], not kind.width
        dense = self.place == "node"
        width = min(states, PAIR_HIDDEN)
        self.own, self.other = MLP(states, width), MLP(states, width)
        self.between = MLP(1 + on_edges * (1 + dense) + on_pairs, width)
        # A pair or an edge that points to a third object matches a query against that object's key.
        self.key = MLP(states, width) if len(kind.score_axes) > 1 + dense else None
        outputs = (kind.width or 1) if self.key is None else width
        self.mlp = MLP(width, *[width] * bool(layers), outputs)
        self.via = MLP(width, 2) if self.key is not None and dense else None

    def forward(
        self, h: Tensor, batch: Batch, pairs: Tensor | None, edges: Tensor | None
    ) -> Tensor:
        features, (count, objects) = batch.edge_features, batch.mask.shape
        if features is not None and edges is not None:
            features = torch.cat([features, edges], dim=-1)
        if self.place == "node":
            ends = self.own(h)[:, :, None] + self.other(h)[:, None]
            same = torch.eye(objects, dtype=h.dtype, device=h.device).expand(count, -1, -1)
            between = [
                same[..., None],
                adjacency(batch, features),
                *([] if pairs is None else [pairs]),
            ]
        else:
            assert features is not None
            # The links are the edges, and then a loop for each node.
            loops = objects * (self.place == "link")
            sources, targets = (x[:, : features.shape[1] + loops] for x in links(batch)[:2])
            ends = gather(self.own(h), targets) + gather(self.other(h), sources)
            marked = nn.functional.pad(features, (1, 0), value=1)
            between = [
                (sources == targets)[..., None].to(h.dtype),
                nn.functional.pad(marked, (0, 0, 0, loops)),
            ]
            if pairs is not None:
                between.append(gather(pairs.flatten(1, 2), sources * objects + targets))
        hidden = (ends + self.between(torch.cat(between, dim=-1))).relu()
        scores: Tensor = self.mlp(hidden)
        if self.key is None:
            return scores[..., 0] if self.squeeze else scores
        scores = torch.einsum("b...w,bkw->b...k", scores, self.key(h)) / math.sqrt(scores.shape[-1])
        if self.via is not None:  # (i, j) points to k by way of (i, k) and (k, j)
            first, second = self.via(hidden).unbind(-1)
            scores = scores + first[:, :, None] + second.mT[:, None]
        return scores
