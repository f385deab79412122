"""Single-source shortest paths in a directed acyclic graph."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._arrays import Integers
from .._steps import State, last, with_reached
from ._arrays import Ints
from ._base import Rng, published
from ._depth_first import depth_first
from ._graphs import Graph
from ._shapes import meeting_chains
from ._shortest_paths import ShortestPathTree
from ._views import neighbours_of, source_of
from ._weights import TOLERANCE


@dataclass(frozen=True)
class DagPaths(ShortestPathTree, Graph):
    """In an acyclic graph, each node points to its predecessor on the source's shortest path.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-dag-paths"
    published = published(triplet_gmpnn=98.2, g_forgetnet=99.4, general_block=99.8)
    form = "acyclic"

    def deep_edges(self, rng: Rng, size: int) -> Integers:
        """Draw a long chain from the source, and another that it does not reach."""
        return meeting_chains(rng, size)

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Relax each node's edges once, in topological order."""
        return np.asarray(last(_relax(problem))["predecessor"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the node whose edges are relaxed, those that are done, and the paths so far."""
        return {
            "node": rb.Pointer(),
            "done": rb.Mask(per="node"),
            "reached": rb.Mask(per="node"),
            "distance": rb.Number(TOLERANCE, per="node"),
            "predecessor": rb.Pointer(per="node", along_edges=True),
        }

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each node that the source reaches. Finding their order takes none."""
        return with_reached(_relax(problem))


def _relax(problem: rb.Problem) -> Iterator[State]:
    """Yield the state after each node's edges have been relaxed."""
    neighbours = neighbours_of(problem)
    source = source_of(problem)
    topological_order = reversed(depth_first(neighbours, [source]).finished)

    predecessors = np.arange(len(neighbours))
    done = [False] * len(neighbours)
    distance = [math.inf] * len(neighbours)
    distance[source] = 0.0
    for u in topological_order:
        for v, weight in neighbours[u].items():
            if distance[u] + weight < distance[v]:
                distance[v] = distance[u] + weight
                predecessors[v] = u
        done[u] = True
        yield {"node": u, "done": done, "distance": distance, "predecessor": predecessors}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [DagPaths]
