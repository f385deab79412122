"""Depth-first search. The algorithm itself is in `_depth_first.py`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from .._steps import State
from ._arrays import Ints
from ._base import Rng, published
from ._depth_first import depth_first, depth_first_steps
from ._graphs import Graph, OnGraphs
from ._shapes import all_but_first_shuffled
from ._views import neighbours_of, networkx_of

WHITE, GREY, BLACK = range(3)  # a node is unseen, on the path from the root, or finished


@dataclass(frozen=True)
class DepthFirstForest(OnGraphs):
    """The algorithm, on whichever graphs a subclass draws."""

    def answer(self) -> rb.Pointer:
        """Ask for each node's parent."""
        return rb.Pointer(per="node", along_edges=True)

    def shuffled_numbers(self, rng: Rng, size: int) -> Ints:
        """Leave node 0 its number, so that the search of a two-way chain starts at one end."""
        return all_but_first_shuffled(rng, size)

    def algorithm(self, problem: rb.Problem) -> Ints:
        """Search depth first from every node that has not been reached yet."""
        forest = depth_first(neighbours_of(problem))
        return np.array(forest.parents)

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow the node at which the search is, and each node's colour and parent."""
        return {
            "node": rb.Pointer(),
            "colour": rb.Classes(3, per="node"),
            "parent": rb.Pointer(per="node", along_edges=True),
        }

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step when the search reaches a node, and another when it leaves it."""
        colours = np.full(len(problem.nodes), WHITE)
        for forest, node in depth_first_steps(neighbours_of(problem)):
            colours[node] = GREY if colours[node] == WHITE else BLACK
            yield {"node": node, "colour": colours, "parent": forest.parents}

    def solve(self, problem: rb.Problem) -> Ints:
        """Find the parents with NetworkX."""
        import networkx as nx

        parents = np.arange(len(problem.nodes))
        for parent, child in nx.dfs_edges(networkx_of(problem)):
            parents[child] = parent
        return parents


@dataclass(frozen=True)
class DFS(DepthFirstForest, Graph):
    """Each node of a directed graph points to its parent, and a root to itself.

    Roots and neighbours are tried in ascending order.
    """

    name = "clrs-dfs"
    published = published(triplet_gmpnn=47.8, g_forgetnet=74.3, general_block=73.0)
    form = "directed"
    full_steps = 8_000


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register the task."""
    return [DFS]
