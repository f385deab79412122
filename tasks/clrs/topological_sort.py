"""Topological sorting."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

import reasoning_bench as rb

from ._base import published
from ._depth_first import depth_first
from ._graphs import Graph, neighbours_of, networkx_of


@dataclass(frozen=True)
class TopologicalSort(Graph):
    """An acyclic graph's nodes, by falling time at which depth-first search finishes them.

    Each points to the next, and the last to itself.
    """

    name = "clrs-topological-sort"
    published = published(87.3, 99.9, 100.0)
    form = "acyclic"

    def answer(self) -> dict[str, rb.Pointer]:
        return {"next": rb.Pointer(per="node"), "first": rb.Pointer()}

    def algorithm(self, problem: rb.Problem) -> dict[str, Any]:
        finished = depth_first(neighbours_of(problem)).finished
        following = np.empty(len(finished), int)
        following[finished] = [finished[0], *finished[:-1]]
        return {"next": following, "first": finished[-1]}

    def solve(self, problem: rb.Problem) -> dict[str, Any]:
        import networkx as nx

        order = list(nx.dfs_postorder_nodes(networkx_of(problem)))[::-1]
        following = dict(pairwise(order))
        return {"next": np.array([following.get(x, x) for x in sorted(order)]), "first": order[0]}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [TopologicalSort]
