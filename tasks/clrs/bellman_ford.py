"""Single-source shortest paths: Bellman-Ford, and Dijkstra's algorithm."""

import math
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._graphs import Graph, dijkstra_tree, edges_of


@dataclass(frozen=True)
class BellmanFord(Graph):
    """Each node points to its predecessor on the shortest path from the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-bellman-ford"
    published = published(96.7, 99.2, 99.7)
    weighted = has_source = True

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Array:
        edges, previous = edges_of(problem), np.arange(len(problem.nodes))
        distance, changed = (
            [0 if is_source else math.inf for is_source in problem.nodes[:, 0]],
            True,
        )
        while changed:
            changed = False
            for u, v, weight in edges:
                if distance[u] + weight < distance[v]:
                    distance[v], previous[v], changed = distance[u] + weight, u, True
        return previous

    def solve(self, problem: rb.Problem) -> Array:
        return dijkstra_tree(problem)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [BellmanFord]
