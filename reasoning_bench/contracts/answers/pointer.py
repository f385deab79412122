"""An answer that is one of the problem's own objects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reasoning_bench.contracts.answers.base import Answer, Head, Per, is_not_a_choice
from reasoning_bench.contracts.answers.scoring import answer_weights
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

    from reasoning_bench.contracts.batch import Batch

NEVER = -1e9  # the score of a choice that is not open; minus infinity would give NaN gradients
HEADS: dict[Per, Head] = {
    "problem": "node",
    "node": "pair",
    "edge": "edge-to-node",
    "pair": "pair-to-node",
}


@dataclass(frozen=True, repr=False)
class Pointer(Answer):
    """The index of one of the problem's objects, learnt by cross-entropy and scored by accuracy.

    Args:
        per: What there is one answer for: each "problem", "node", "edge" or "pair" of nodes.
        along_edges: Whether each node points to itself or to a node that has an edge to it. Only
            those are then given scores, so that the cost follows the edges and not the pairs. It
            needs `per="node"`.

    Example:
        >>> rb.Pointer(per="node").score_axes  # each node scores every node
        ('node', 'node')
        >>> rb.Pointer(per="node", along_edges=True).score_axes
        ('link',)
    """

    per: Per = "problem"
    along_edges: bool = False
    points = True
    drawing = "arrow"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.along_edges and self.per != "node":
            raise InputError('a Pointer with along_edges=True needs per="node"')

    def checked(self, values: Array, scored: Array, problems: Problems) -> Array:
        """Refuse any value that is not an object which may be pointed to."""
        sizes = problems.sizes.reshape(-1, *[1] * len(self.axes))
        rule = "a Pointer must name one of its problem's objects, counting from 0, and not padding"
        self._refuse_where(is_not_a_choice(values, sizes), values, rule)
        objects = problems.nodes.shape[1]
        values = values.astype(np.int16 if objects < 2**15 else np.int32)
        if self.along_edges:
            rule = "with along_edges=True a node points to itself or to a node with an edge to it"
            self._refuse_where(scored & ~_follows_a_link(values, problems), values, rule)
        return values

    def as_prediction(self) -> Answer:
        """Allow any object, as a prediction that leaves the edges is merely wrong."""
        return Pointer(self.per)

    def renumbered(self, values: Array, numbers: Array) -> Array:
        """Point to the same objects under their new numbers."""
        return numbers[values.astype(np.int64)]

    def baseline(self, truth: Array, scored: Array, problems: Problems) -> float:
        """Score the best of a fixed index and pointing to oneself, or to either of one's ends."""
        if self.per == "edge":
            own_nodes = list(_sources_and_targets(problems))
        else:
            own_nodes = list(np.indices(truth.shape[1:], sparse=True))
        best = super().baseline(truth, scored, problems)
        for guess in own_nodes:
            right = (truth == guess)[scored]
            best = max(best, float(answer_weights(scored)[right].sum()))
        return best

    @property
    def width(self) -> None:
        """Ask for no further axis, as the choices are the last of `score_axes`."""
        return None

    @property
    def score_axes(self) -> tuple[str, ...]:
        """Ask for a score for each link, or else for each answer and each object."""
        if self.along_edges:
            return ("link",)
        return (*self.axes, "node")

    @property
    def head(self) -> Head:
        """Name the decoder's layer, which scores each object that could be pointed to."""
        if self.along_edges:
            return "link"
        return HEADS[self.per]

    def losses(self, scores: Tensor, targets: Tensor, batch: Batch) -> Tensor:
        """Compute the cross-entropy of each answer, over the objects that it may point to."""
        if self.along_edges:
            return _Links.of(batch).losses(scores, targets)
        return super().losses(self._without_padding(scores, batch), targets, batch)

    def decode(self, scores: Tensor, batch: Batch) -> Tensor:
        """Point to the object with the highest score."""
        if self.along_edges:
            return _Links.of(batch).decode(scores)
        return super().decode(self._without_padding(scores, batch), batch)

    def probabilities(self, scores: Tensor, batch: Batch) -> Tensor:
        """Give the probability of each object: `[batch, *axes, objects]`."""
        if self.along_edges:
            return _Links.of(batch).probabilities(scores)
        return self._without_padding(scores, batch).softmax(-1)

    def _without_padding(self, scores: Tensor, batch: Batch) -> Tensor:
        """Rule out pointing to padding, in scores `[batch, *axes, objects]`."""
        padding = ~batch.mask.view(len(scores), *[1] * len(self.axes), -1)
        return scores.masked_fill(padding, NEVER)


@dataclass(frozen=True, eq=False)
class _Links:
    """The choices of a pointer along edges: each node chooses among the links that end at it."""

    sources: Tensor  # [batch, links], the node that would be pointed to
    nodes: Tensor  # [batch, links], the node that would point
    real: Tensor  # [batch, links]
    objects: int

    @classmethod
    def of(cls, batch: Batch) -> _Links:
        """List the links of a batch."""
        from reasoning_bench.contracts.batch import links  # here, as it imports torch

        sources, nodes, real = links(batch)
        return cls(sources, nodes, real, objects=batch.mask.shape[1])

    def losses(self, scores: Tensor, targets: Tensor) -> Tensor:
        """Compute each node's cross-entropy: [batch, links] -> [batch, objects]."""
        # Parallel edges and self-loops offer one node several times, and the probabilities add up.
        right = self.real & (self.sources == targets.gather(1, self.nodes))
        log_total = self._log_sum_exp(scores, self.real)
        log_right = self._log_sum_exp(scores, right)
        return log_total - log_right

    def decode(self, scores: Tensor) -> Tensor:
        """Find the source of each node's best link: [batch, links] -> [batch, objects]."""
        scores = scores.masked_fill(~self.real, NEVER)
        is_best = scores == self._max(scores).gather(1, self.nodes)
        return self._max(self.sources.masked_fill(~is_best, -1))

    def probabilities(self, scores: Tensor) -> Tensor:
        """Take each node's softmax: [batch, links] -> [batch, objects, objects]."""
        log_totals = self._log_sum_exp(scores, self.real).gather(1, self.nodes)
        probabilities = (scores.masked_fill(~self.real, NEVER) - log_totals).exp()
        pairs = self.nodes * self.objects + self.sources
        flat = probabilities.new_zeros(len(scores), self.objects**2)
        return flat.scatter_add(1, pairs, probabilities).view(-1, self.objects, self.objects)

    def _max(self, values: Tensor) -> Tensor:
        """Take the maximum over each node's links: [batch, links] -> [batch, objects]."""
        blank = values.new_zeros(len(values), self.objects)
        return blank.scatter_reduce(1, self.nodes, values, "amax", include_self=False)

    def _log_sum_exp(self, scores: Tensor, chosen: Tensor) -> Tensor:
        """Take log-sum-exp over each node's chosen links: [batch, links] -> [batch, objects]."""
        scores = scores.masked_fill(~chosen, NEVER)
        highest = self._max(scores.detach())  # taken out first, so that nothing overflows
        terms = (scores - highest.gather(1, self.nodes)).exp()
        sums = highest.new_zeros(highest.shape).scatter_add(1, self.nodes, terms)
        return sums.log() + highest


def _sources_and_targets(graphs: Problems) -> tuple[Array, Array]:
    edges = np.asarray(graphs.edges)
    return edges[..., 0], edges[..., 1]


def _follows_a_link(pointers: Array, graphs: Problems) -> Array:
    """Mark the nodes [problems, objects] that point to themselves or back along an edge."""
    follows = np.asarray(pointers == np.arange(pointers.shape[1]))
    sources, targets = _sources_and_targets(graphs)
    is_followed = (np.take_along_axis(pointers, targets, 1) == sources) & graphs.edge_mask
    problem_indices, _ = np.nonzero(is_followed)
    follows[problem_indices, targets[is_followed]] = True
    return follows
