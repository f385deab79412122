"""Articulation points."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._depth_first import low_points
from ._graphs import SparseGraph, neighbours_of, networkx_of


@dataclass(frozen=True)
class ArticulationPoints(SparseGraph):
    """The nodes whose removal would split their component."""

    name = "clrs-articulation-points"
    published = published(88.3, 98.0, 100.0)

    def answer(self) -> rb.Mask:
        return rb.Mask(per="node")

    def algorithm(self, problem: rb.Problem) -> Array:
        parents, times, low = low_points(neighbours_of(problem))
        cut_off = np.zeros(
            len(parents), int
        )  # subtrees with no edge to anything above their parent
        for node, parent in enumerate(parents):
            cut_off[parent] += node != parent and low[node] >= times[parent]
        is_root = parents == np.arange(len(parents))
        return np.asarray(cut_off > is_root)

    def solve(self, problem: rb.Problem) -> Array:
        import networkx as nx

        points = nx.articulation_points(networkx_of(problem).to_undirected())
        return np.isin(np.arange(len(problem.nodes)), list(points))


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [ArticulationPoints]
