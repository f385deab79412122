"""All-pairs shortest paths, by Floyd and Warshall's algorithm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, last, with_reached
from ._arrays import Bools, Ints
from ._base import published
from ._graphs import Graph
from ._views import matrix_of, sparse_of
from ._weights import TOLERANCE, Weighted, nearly_shortest


@dataclass(frozen=True)
class FloydWarshall(Weighted, Graph):
    """The pair (i, j) points to j's predecessor on the shortest path from i, or else to i.

    A self-loop is its node's first distance to itself, which a shorter cycle replaces.
    """

    name = "clrs-floyd-warshall"
    published = published(triplet_gmpnn=48.5, g_forgetnet=56.3, general_block=99.7)

    def answer(self) -> rb.Pointer:
        """Ask for a predecessor for each pair of nodes."""
        return rb.Pointer(per="pair")

    def near_ties(self, problem: rb.Problem) -> Bools:
        """Mark the last edge of each path, from any node, that is all but the shortest."""
        return nearly_shortest(problem, list(range(len(problem.nodes))))

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Let the paths between all pairs pass through one more node k at a time."""
        return np.asarray(last(_pass_through(problem))["predecessor"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the node k, and the shortest path that has been found for each pair."""
        return {
            "node": rb.Pointer(),
            "reached": rb.Mask(per="pair"),
            "distance": rb.Number(TOLERANCE, per="pair"),
            "predecessor": rb.Pointer(per="pair"),
        }

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each node k."""
        return with_reached(_pass_through(problem))

    def solve(self, problem: rb.Problem) -> Ints:
        """Run SciPy's version of Dijkstra's algorithm from every node."""
        from scipy.sparse import csgraph

        weights = matrix_of(problem)
        nodes = np.arange(len(weights))
        _, found = csgraph.dijkstra(sparse_of(problem), return_predecessors=True)
        predecessors = np.where(found < 0, nodes[:, None], found)  # negative where there is none

        # The shortest cycle through a node is its self-loop, or its lightest edge and back.
        cycle_lengths = np.where(weights > 0, 2 * weights, math.inf)  # [node, last stop]
        np.fill_diagonal(cycle_lengths, weights.diagonal())
        np.fill_diagonal(predecessors, cycle_lengths.argmin(axis=1))
        return predecessors


def _pass_through(problem: rb.Problem) -> Iterator[State]:
    """Yield the state once the paths may pass through each further node."""
    weights = matrix_of(problem)
    size = len(weights)
    distance = np.where(weights > 0, weights, math.inf)  # [i, j]
    np.fill_diagonal(distance, weights.diagonal())  # zero, unless there is a self-loop
    predecessors = np.repeat(np.arange(size)[:, None], size, axis=1)  # [i, j] starts as i
    for k in range(size):
        # NumPy does the textbook's loops over i and j at once.
        through_k = distance[:, k, None] + distance[k]  # distance[i, k] + distance[k, j]
        is_shorter = through_k < distance
        predecessors = np.where(is_shorter, predecessors[k], predecessors)
        distance = np.minimum(distance, through_k)
        yield {"node": k, "distance": distance, "predecessor": predecessors}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [FloydWarshall]
