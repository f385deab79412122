"""What a pair of objects (i, j) knows before the first round. Nothing here is learnt."""

import math
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.feature import Feature
from reasoning_bench.nn.blocks import adjacency

HIGHEST_RANK = 3  # ranks are spread evenly up to this, so that near weights move apart

Choice = bool | None  # on, off, or behind a learnt gate


@dataclass(frozen=True, kw_only=True)
class PairFeatures:
    """A choice of features on one task. `PairEncoder` says what each switch adds."""

    shape: Shape
    values: Choice
    comparisons: Choice
    directions: Choice
    ranks: bool
    indices: Choice
    ranges: Choice
    peaks: Choice
    turns: Choice

    def gates(self) -> list[str | None]:
        """Name the gate of each feature that `compute` gives, or None if it is always on."""
        shape = self.shape
        columns = shape.features + shape.context
        always = 2  # the same object, and equal objects
        if shape.graph:
            always += 2 * (1 + shape.edge_features)
        if shape.positions:
            always += 3

        gates: list[str | None] = [None] * always
        gates += _gates("values", self.values, 2 * columns)
        gates += _gates("directions", self.directions, columns)
        gates += self._comparison_gates()
        gates += _gates("ranges", self.ranges, shape.features)
        gates += _gates("peaks", self.peaks, 3 * shape.features)
        gates += _gates("turns", self.turns, 2)
        return gates

    def _comparison_gates(self) -> list[str | None]:
        """Give a gate to the comparisons between each two different columns."""
        if self.comparisons is False:
            return []
        features = self._features()
        names = [_column_name(feature) for feature in features]
        if self.indices is not False:
            names.append("the index")

        gates: list[str | None] = []
        for first, second in product(range(len(names)), repeat=2):
            earlier, later = sorted([first, second])
            choice = self.indices if later == len(features) else self.comparisons
            if choice or first == second:
                gates.append(None)
            else:
                gates.append(f"{names[earlier]} against {names[later]}")
        return gates

    def compute(self, batch: Batch) -> Tensor:
        """Compute the features of every pair: [batch, i, j, features]."""
        count, objects = batch.mask.shape
        index = torch.arange(objects, device=batch.mask.device).expand(count, -1)[..., None]
        offset = index[:, None] - index[:, :, None]  # j - i
        columns = batch.nodes  # [batch, objects, columns]
        if batch.context is not None:
            context = batch.context[:, None].expand(-1, objects, -1)
            columns = torch.cat([columns, context], dim=-1)
        of_i, of_j = torch.broadcast_tensors(columns[:, :, None], columns[:, None])

        same_object = offset == 0
        equal_objects = (of_i == of_j).all(-1, keepdim=True)
        edge_features = edge_ranks(batch) if self.ranks else batch.edge_features
        parts = [same_object, equal_objects, adjacency(batch, edge_features)]

        if batch.positions is not None:
            order = (batch.positions[:, None] - batch.positions[:, :, None]).sign()
            parts += [order[..., None], offset == 1, offset == -1]
        if self.values is not False:
            values = self._levelled(columns, self.values)
            parts += torch.broadcast_tensors(values[:, :, None], values[:, None])
        if self.directions is not False:
            parts.append(nn.functional.normalize(of_i - of_j, dim=-1))
        if self.comparisons is not False:
            compared = columns if self.indices is False else torch.cat([columns, index], dim=-1)
            parts.append(compare_columns(compared))
        if self.ranges is not False:
            parts.append(range_sums(self._levelled(batch.nodes, self.ranges), offset))
        if self.peaks is not False:
            parts.append(peaks_of(range_sums(batch.nodes, offset), batch.mask))
        if self.turns is not False:
            parts.append(turns_of(batch.nodes, batch.mask))
        return torch.cat([part.to(of_i.dtype) for part in parts], dim=-1)

    def _features(self) -> list[Feature]:
        return [*self.shape.describe("nodes"), *self.shape.describe("context")]

    def _levelled(self, columns: Tensor, choice: Choice) -> Tensor:
        """Shrink gated columns to within 2 of zero, so that none wins its gate by being large."""
        if choice is not None:
            return columns
        levelled = []
        for column, feature in zip(columns.unbind(-1), self._features(), strict=False):
            furthest = max(feature.centre - feature.least, feature.most - feature.centre)
            largest = furthest / abs(feature.scale)
            levelled.append(column * (2 / largest if 2 < largest < math.inf else 1))
        return torch.stack(levelled, dim=-1)


def _gates(name: str, choice: Choice, width: int) -> list[str | None]:
    if choice is None:
        return [name] * width
    if choice:
        return [None] * width
    return []


def _column_name(feature: Feature) -> str:
    """Name a feature by its column, so that the indicators of one column share their gates."""
    if feature.category is None:
        return repr(feature.name)
    return repr(feature.name.rpartition("=")[0])


def peaks_of(values: Tensor, mask: Tensor) -> Tensor:
    """Mark the largest of each row, of each column and of all: [batch, i, j, 3 * columns]."""
    is_real = mask[:, :, None, None] & mask[:, None, :, None]
    values = values.masked_fill(~is_real, -math.inf)
    peaks = [values == values.amax(axes, keepdim=True) for axes in ([2], [1], [1, 2])]
    return torch.cat(peaks, dim=-1)


def is_plane(shape: Shape) -> bool:
    """Tell whether the objects are points in a plane: two columns, and neither is a category."""
    features = shape.describe("nodes")
    return len(features) == 2 and all(feature.category is None for feature in features)


def turns_of(points: Tensor, mask: Tensor) -> Tensor:
    """Tell if the way from i over j to any k turns left, and if right: [batch, i, j, 2].

    The sign of a cross product is to points in a plane what a comparison is to numbers.
    """
    steps = points[:, None] - points[:, :, None]  # from i to j
    x, y = (steps * mask[:, None, :, None]).unbind(-1)  # a step to padding turns nowhere
    cross = x[..., None] * y[:, :, None] - y[..., None] * x[:, :, None]  # [batch, i, j, k]
    return torch.stack([cross.amax(-1) > 0, cross.amin(-1) < 0], dim=-1)


def compare_columns(columns: Tensor) -> Tensor:
    """Take the sign of each column of i less each column of j: [batch, i, j, columns ** 2]."""
    of_i = columns[:, :, None, :, None]
    of_j = columns[:, None, :, None, :]
    return (of_i - of_j).sign().flatten(3)


def range_sums(nodes: Tensor, offset: Tensor) -> Tensor:
    """Add up each column from i to j, both included: [batch, i, j, columns]. `offset` is j - i."""
    up_to = nodes.cumsum(1)
    before = up_to - nodes
    sums = up_to[:, None] - before[:, :, None]  # right where i <= j
    return torch.where(offset >= 0, sums, sums.transpose(1, 2))


def edge_ranks(batch: Batch) -> Tensor | None:
    """Rank each graph's real edges by each feature: [batch, slots, features], or None for sets."""
    if batch.edge_features is None or batch.edge_mask is None:
        return None
    real = batch.edge_mask[:, None]  # [batch, 1, slots]
    weights = batch.edge_features.mT.masked_fill(~real, math.inf).contiguous()
    lighter_edges = torch.searchsorted(weights.sort().values, weights)
    real_edges = real.sum(-1, keepdim=True).clamp(min=1)
    ranks = HIGHEST_RANK * (lighter_edges + 1) / real_edges
    return ranks.mT.to(weights.dtype)
