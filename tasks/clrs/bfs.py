"""Breadth-first search."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._graphs import Graph, matrix_of, neighbours_of, source_of


@dataclass(frozen=True)
class BFS(Graph):
    """Each node points to its lowest-numbered neighbour that is one step nearer to the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-bfs"
    published = published(99.7, 100.0, 100.0)
    has_source = True
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Array:
        neighbours, parents = neighbours_of(problem), np.arange(len(problem.nodes))
        reached = frontier = {source_of(problem)}
        while frontier:
            # The lowest number comes last, and so wins.
            new = {
                v: u
                for u in sorted(frontier, reverse=True)
                for v in neighbours[u]
                if v not in reached
            }
            parents[list(new)] = list(new.values())
            reached, frontier = reached | set(new), set(new)
        return parents

    def solve(self, problem: rb.Problem) -> Array:
        from scipy.sparse import csgraph

        matrix = matrix_of(problem)
        steps = csgraph.shortest_path(matrix, indices=source_of(problem))
        nearer = (matrix > 0) & (steps[:, None] < steps)
        return np.where(nearer.any(axis=0), nearer.argmax(axis=0), np.arange(len(steps)))


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [BFS]
