"""The minimum spanning forest, by Kruskal's algorithm."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._graphs import SparseGraph, edges_of, matrix_of


@dataclass(frozen=True)
class Kruskal(SparseGraph):
    """Which pairs of nodes are joined, in either direction, in the minimum spanning forest."""

    name = "clrs-kruskal"
    published = published(89.8, 91.2, 99.5)
    weighted = True
    for_triples: ClassVar = {"ranks": True}

    def answer(self) -> rb.Mask:
        return rb.Mask(per="pair")

    def algorithm(self, problem: rb.Problem) -> Array:
        size = len(problem.nodes)
        joined, trees = np.zeros((size, size), bool), np.arange(size)
        for u, v, _ in sorted(edges_of(problem), key=lambda edge: edge[2]):
            if trees[u] != trees[v]:
                joined[u, v] = joined[v, u] = True
                trees[trees == trees[v]] = trees[u]
        return joined

    def solve(self, problem: rb.Problem) -> Array:
        from scipy.sparse import csgraph

        forest = csgraph.minimum_spanning_tree(matrix_of(problem)).toarray()
        return np.asarray(forest + forest.T > 0)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Kruskal]
