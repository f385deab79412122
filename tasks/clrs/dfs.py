"""Depth-first search."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._depth_first import depth_first
from ._graphs import Graph, neighbours_of, networkx_of


@dataclass(frozen=True)
class DFS(Graph):
    """Each node of a directed graph points to its parent, and a root to itself.

    Roots and neighbours are tried in ascending order.
    """

    name = "clrs-dfs"
    published = published(47.8, 74.3, 73.0)
    form = "directed"
    for_triples: ClassVar = {"per_object": 1.5}
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node", along_edges=True)

    def algorithm(self, problem: rb.Problem) -> Array:
        return np.array(depth_first(neighbours_of(problem)).parents)

    def solve(self, problem: rb.Problem) -> Array:
        import networkx as nx

        parents = nx.dfs_predecessors(networkx_of(problem))
        return np.array([parents.get(node, node) for node in range(len(problem.nodes))])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [DFS]
