"""The minimum spanning tree, by Prim's algorithm."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State, last, with_reached
from ._arrays import Ints
from ._base import published
from ._graphs import Graph
from ._spanning_trees import SpanningTree
from ._views import neighbours_of, pointers_from_scipy, source_of, sparse_of
from ._weights import TOLERANCE


@dataclass(frozen=True)
class RootedSpanningTree(SpanningTree):
    """The algorithm, on whichever graphs a subclass draws."""

    has_source = True

    def answer(self) -> rb.Pointer:
        """Ask for each node's parent."""
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Grow a tree from the source, always by the lightest edge that leaves it."""
        return np.asarray(last(_grow(problem))["parent"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the tree, its newest node, and each node's lightest edge to it."""
        return {
            "node": rb.Pointer(),
            "in_tree": rb.Mask(per="node"),
            "reached": rb.Mask(per="node"),
            "distance": rb.Number(TOLERANCE, per="node"),
            "parent": rb.Pointer(per="node", along_edges=True),
        }

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each node that joins the tree."""
        return with_reached(_grow(problem))

    def solve(self, problem: rb.Problem) -> Ints:
        """Find the minimum spanning forest with SciPy, and walk it from the source."""
        from scipy.sparse import csgraph

        forest = csgraph.minimum_spanning_tree(sparse_of(problem))
        _, parents = csgraph.breadth_first_order(forest, source_of(problem), directed=False)
        return pointers_from_scipy(parents)


@dataclass(frozen=True)
class Prim(RootedSpanningTree, Graph):
    """Each node points to its parent in the minimum spanning tree that grows from the source.

    The source and the nodes that it does not reach point to themselves.
    """

    name = "clrs-prim"
    published = published(triplet_gmpnn=86.4, g_forgetnet=95.2, general_block=98.9)


def _grow(problem: rb.Problem) -> Iterator[State]:
    """Yield the state after each node has joined the tree, and offered its edges."""
    neighbours = neighbours_of(problem)
    source = source_of(problem)
    parents = list(range(len(neighbours)))
    in_tree = [False] * len(neighbours)
    distance = [math.inf] * len(neighbours)  # from the tree
    distance[source] = 0.0
    queue = [(0.0, source)]  # a heap of distances and their nodes
    while queue:
        _, u = heapq.heappop(queue)
        if in_tree[u]:  # a lighter edge got there first
            continue
        in_tree[u] = True
        for v, weight in neighbours[u].items():
            # Of two edges with one weight, that from the lower number wins.
            if not in_tree[v] and (weight, u) < (distance[v], parents[v]):
                distance[v] = weight
                parents[v] = u
                heapq.heappush(queue, (weight, v))
        yield {"node": u, "in_tree": in_tree, "distance": distance, "parent": parents}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [Prim]
