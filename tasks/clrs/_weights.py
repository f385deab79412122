"""The tasks on weighted graphs: their shifts of values, and the margin that keeps ties apart."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

import reasoning_bench as rb

from ._arrays import Bools, Floats
from ._base import Rng
from ._graphs import OnGraphs, pair_numbers
from ._views import sparse_of, weights_of

# The least gap between the best choice and the next, as a share of the best. A weight in float32
# is off by at most 6e-8 of itself, and a sum of 160 of them by at most 1e-5.
MARGIN = 2e-5
TOLERANCE = 0.05  # for a distance in a trace, where weights lie from 0 to 1
MOST_REDRAWS = 200
# A close weight is within SPREAD of a level. As the levels are multiples of the first, paths tie
# even if their numbers of edges differ.
LEVELS = (0.3, 0.6, 0.9)
SPREAD = 0.003


@dataclass(frozen=True)
class Weighted(OnGraphs):
    """A task on weighted graphs. Name it before the base class that draws the graphs.

    Args:
        scale: A factor for every weight.
        close: Whether every weight is within 0.003 of 0.3, 0.6 or 0.9, so that many paths nearly
            tie, and many edges of a cycle. It implies `margins`.
        margins: Whether weights are drawn again until every choice of the algorithm is better
            than the next best by one part in 50,000, as in all shifts.
    """

    weighted = True

    scale: Annotated[float, rb.Range(1e-6, 1e6)] | None = field(default=None, kw_only=True)
    close: bool | None = field(default=None, kw_only=True)
    margins: bool | None = field(default=None, kw_only=True)

    def near_ties(self, problem: rb.Problem) -> Bools:
        """Mark each edge that the algorithm would treat otherwise if weights moved by `MARGIN`.

        Args:
            problem: One problem, without padding.
        """
        raise NotImplementedError

    def draw(self, rng: Rng) -> rb.Problem:
        """Draw a weighted graph, and then change its weights as the parameters say."""
        problem = super().draw(rng)
        if self.close:
            problem = _with_weights(problem, self._new_weights(rng, problem))
        if self.close or self.margins:
            problem = self._without_near_ties(rng, problem)
        if self.scale is not None:
            problem = _with_weights(problem, self.scale * weights_of(problem))
        return problem

    def shifts(self) -> dict[str, rb.Task]:
        """Add weights that are a hundred times larger or smaller, or close, to the other shifts."""
        usual = self.enlarged()
        scale = 1.0 if self.scale is None else self.scale
        shifts = {
            **super().shifts(),
            "larger-values": replace(usual, scale=scale * 100),
            "smaller-values": replace(usual, scale=scale / 100),
            "close-values": replace(usual, close=True),
        }
        return {name: _with_margins(shift) for name, shift in shifts.items()}

    def _new_weights(self, rng: Rng, problem: rb.Problem) -> Floats:
        """Draw a weight for each edge, which is the same in both directions."""
        assert problem.edges is not None
        if not self.close:
            return self.edge_weights(rng, problem.edges)
        pairs = pair_numbers(problem.edges)
        levels = rng.choice(LEVELS, len(pairs))
        offsets = SPREAD * (2 * rng.random(len(pairs)) - 1)
        weights: Floats = levels + offsets
        return weights[pairs]

    def _without_near_ties(self, rng: Rng, problem: rb.Problem) -> rb.Problem:
        """Give new weights to the edges in near ties, until there are none."""
        assert problem.edges is not None
        pairs = pair_numbers(problem.edges)
        for _ in range(MOST_REDRAWS):
            tied = self.near_ties(problem)
            if not tied.any():
                return problem
            tied_either_way = np.isin(pairs, pairs[tied])
            new_weights = self._new_weights(rng, problem)
            weights = np.where(tied_either_way, new_weights, weights_of(problem))
            problem = _with_weights(problem, weights)
        raise rb.InputError(
            f"{self.name} cannot keep all choices apart in a graph of {len(problem.nodes):,} "
            "nodes. Ask for fewer nodes, or leave out `margins` and `close`."
        )


def nearly_shortest(problem: rb.Problem, sources: list[int]) -> Bools:
    """Mark each edge that ends a path from a source which is all but as short as the shortest.

    The paths back to a source count too, as Floyd and Warshall's algorithm chooses among those.
    """
    from scipy.sparse import csgraph

    assert problem.edges is not None
    tails, heads = problem.edges.T.astype(np.int64)
    weights = weights_of(problem)
    tied = np.zeros(len(weights), bool)
    for distances in csgraph.dijkstra(sparse_of(problem), indices=sources):
        offers = distances[tails] + weights
        best_offers = np.full(len(distances), np.inf)
        np.minimum.at(best_offers, heads, offers)
        best = best_offers[heads]
        tied |= (best < offers) & (offers < best * (1 + MARGIN))
    return tied


def barely_in_forest(problem: rb.Problem) -> Bools:
    """Mark each edge that leaves the minimum spanning forest if all of it gets a little heavier."""
    weights = weights_of(problem)
    in_forest = _in_forest(problem)
    heavier = np.where(in_forest, weights * (1 + MARGIN), weights)
    return in_forest & ~_in_forest(_with_weights(problem, heavier))


def _in_forest(problem: rb.Problem) -> Bools:
    """Mark both directions of each edge of the minimum spanning forest."""
    from scipy.sparse import csgraph

    assert problem.edges is not None
    forest = csgraph.minimum_spanning_tree(sparse_of(problem))
    size = len(problem.nodes)
    tails, heads = problem.edges.T.astype(np.int64)
    forest_tails, forest_heads = (forest + forest.T).nonzero()
    return np.isin(tails * size + heads, forest_tails * size + forest_heads)


def _with_margins(shift: rb.Task) -> Weighted:
    assert isinstance(shift, Weighted)
    return replace(shift, margins=True)


def _with_weights(problem: rb.Problem, weights: Floats) -> rb.Problem:
    return rb.Problem(problem.nodes, problem.edges, weights[:, None])
