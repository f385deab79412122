"""Shortest paths in a directed acyclic graph."""

import math
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._depth_first import depth_first
from ._graphs import Graph, dijkstra_tree, neighbours_of, source_of


@dataclass(frozen=True)
class DagPaths(Graph):
    """In an acyclic graph, each node points to its predecessor on the source's shortest path.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-dag-paths"
    published = published(98.2, 99.4, 99.8)
    form = "acyclic"
    weighted = has_source = True

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Array:
        neighbours, previous = neighbours_of(problem), np.arange(len(problem.nodes))
        distance = {source_of(problem): 0.0}
        for u in reversed(depth_first(neighbours, [source_of(problem)]).finished):
            for v, weight in neighbours[u].items():
                if distance[u] + weight < distance.get(v, math.inf):
                    distance[v], previous[v] = distance[u] + weight, u
        return previous

    def solve(self, problem: rb.Problem) -> Array:
        return dijkstra_tree(problem)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [DagPaths]
