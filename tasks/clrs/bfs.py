"""Breadth-first search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, after_the_start, last
from ._arrays import Ints
from ._base import published
from ._graphs import Graph, OnGraphs
from ._views import neighbours_of, source_of, sparse_of


@dataclass(frozen=True)
class BreadthFirstTree(OnGraphs):
    """The algorithm, on whichever graphs a subclass draws."""

    has_source = True

    def answer(self) -> rb.Pointer:
        """Ask for each node's parent."""
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Spread out from the source, one level at a time.

        Example:
            >>> is_source = np.array([[1], [0], [0], [0]])
            >>> edges = np.array([[0, 1], [1, 0], [1, 2], [2, 1]])
            >>> rb.task("clrs-bfs").algorithm(rb.Problem(is_source, edges)).tolist()
            [0, 0, 1, 3]
        """
        return np.asarray(last(_spread(problem))["parent"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow which nodes have been reached, and from where."""
        return {"reached": rb.Mask(per="node"), "parent": rb.Pointer(per="node", along_edges=True)}

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each level."""
        return after_the_start(_spread(problem))

    def solve(self, problem: rb.Problem) -> Ints:
        """Get each node's depth from SciPy, and pick its first neighbour of a lower depth."""
        from scipy.sparse import csgraph

        assert problem.edges is not None
        depths = csgraph.dijkstra(sparse_of(problem), indices=source_of(problem))
        tails, heads = problem.edges.T
        leads_deeper = depths[tails] < depths[heads]
        size = len(depths)
        lowest = np.full(size, size)  # where it stays `size`, a node has no parent
        np.minimum.at(lowest, heads[leads_deeper], tails[leads_deeper])
        return np.where(lowest < size, lowest, np.arange(size))


@dataclass(frozen=True)
class BFS(BreadthFirstTree, Graph):
    """Each node points to its lowest-numbered neighbour that is one step nearer to the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-bfs"
    published = published(triplet_gmpnn=99.7, g_forgetnet=100.0, general_block=100.0)
    full_steps = 8_000


def _spread(problem: rb.Problem) -> Iterator[State]:
    """Yield the state at the start, and after each level."""
    neighbours = neighbours_of(problem)
    source = source_of(problem)
    parents = np.arange(len(neighbours))
    reached = [False] * len(neighbours)
    reached[source] = True
    frontier = [source]
    while frontier:
        yield {"reached": reached, "parent": parents}
        next_frontier = []
        for u in sorted(frontier):  # so that the lowest number wins a tie
            for v in neighbours[u]:
                if not reached[v]:
                    reached[v] = True
                    parents[v] = u
                    next_frontier.append(v)
        frontier = next_frontier


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [BFS]
