"""The minimum spanning tree, by Prim's algorithm."""

import heapq
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._graphs import Graph, matrix_of, neighbours_of, or_self, source_of


@dataclass(frozen=True)
class Prim(Graph):
    """Each node points to its parent in the minimum spanning tree that grows from the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-prim"
    published = published(86.4, 95.2, 98.9)
    weighted = has_source = True
    for_triples: ClassVar = {"ranks": True, "per_object": 0.5}

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Array:
        neighbours, source = neighbours_of(problem), source_of(problem)
        parents, offers = {}, [(0.0, source, source)]
        while offers:
            _, node, parent = heapq.heappop(offers)
            if node not in parents:
                parents[node] = parent
                for other, weight in neighbours[node].items():
                    heapq.heappush(offers, (weight, other, node))
        return np.array([parents.get(node, node) for node in range(len(neighbours))])

    def solve(self, problem: rb.Problem) -> Array:
        from scipy.sparse import csgraph

        forest = csgraph.minimum_spanning_tree(matrix_of(problem))
        return or_self(csgraph.breadth_first_order(forest, source_of(problem), directed=False)[1])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Prim]
