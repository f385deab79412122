"""Single-source shortest paths: Bellman-Ford, and Dijkstra's algorithm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, after_the_start, last, with_reached
from ._arrays import Ints
from ._base import published
from ._graphs import Graph
from ._shortest_paths import ShortestPathTree
from ._views import neighbours_of, source_of
from ._weights import TOLERANCE


@dataclass(frozen=True)
class BellmanFord(ShortestPathTree, Graph):
    """Each node points to its predecessor on the shortest path from the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-bellman-ford"
    published = published(triplet_gmpnn=96.7, g_forgetnet=99.2, general_block=99.7)

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Relax the edges, again and again, until no distance changes."""
        return np.asarray(last(_relax(problem))["predecessor"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the shortest path that has been found to each node."""
        return {
            "reached": rb.Mask(per="node"),
            "distance": rb.Number(TOLERANCE, per="node"),
            "predecessor": rb.Pointer(per="node", along_edges=True),
        }

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each pass over the edges that shortens a path."""
        return with_reached(after_the_start(_relax(problem)))


def _relax(problem: rb.Problem) -> Iterator[State]:
    """Yield the state at the start, and after each pass. A pass adds one edge to the paths."""
    neighbours = neighbours_of(problem)
    source = source_of(problem)
    predecessors = np.arange(len(neighbours))
    distance = [math.inf] * len(neighbours)
    distance[source] = 0.0
    shortened = {source: 0.0}  # by the last pass; no other node has anything new to offer
    while shortened:
        yield {"distance": distance, "predecessor": predecessors}
        offering = shortened
        shortened = {}
        for u, to_u in sorted(offering.items()):
            for v, weight in neighbours[u].items():
                if to_u + weight < distance[v]:
                    distance[v] = to_u + weight
                    predecessors[v] = u
                    shortened[v] = distance[v]


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [BellmanFord]
