"""All-pairs shortest paths, by Floyd and Warshall's algorithm."""

import math
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._graphs import Graph, matrix_of


@dataclass(frozen=True)
class FloydWarshall(Graph):
    """The pair (i, j) points to j's predecessor on the shortest path from i, or else to i.

    A self-loop is its node's first distance to itself, which a shorter cycle replaces.
    """

    name = "clrs-floyd-warshall"
    published = published(48.5, 56.3, 99.7)
    weighted = True

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="pair")

    def algorithm(self, problem: rb.Problem) -> Array:
        weights = matrix_of(problem)
        distance = np.where(weights + np.eye(len(weights)) > 0, weights, math.inf)
        previous = np.indices(weights.shape)[0]
        for k in range(len(weights)):
            through = distance[:, k, None] + distance[k]
            previous = np.where(through < distance, previous[k], previous)
            distance = np.minimum(distance, through)
        return np.asarray(previous)

    def solve(self, problem: rb.Problem) -> Array:
        from scipy.sparse import csgraph

        weights, nodes = matrix_of(problem), np.arange(len(problem.nodes))
        previous = csgraph.dijkstra(weights, return_predecessors=True)[1]
        previous = np.where(previous < 0, nodes[:, None], previous)
        # The shortest cycle through a node goes along its lightest edge and back.
        cycles = np.where(weights > 0, 2 * weights, math.inf)
        cycles[nodes, nodes] = weights.diagonal()
        previous[nodes, nodes] = cycles.argmin(axis=1)
        return previous


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [FloydWarshall]
