"""Bridges."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, published
from ._depth_first import low_points
from ._graphs import SparseGraph, matrix_of, neighbours_of, networkx_of


@dataclass(frozen=True)
class Bridges(SparseGraph):
    """The edges whose removal would split their component. Edges and the diagonal are scored."""

    name = "clrs-bridges"
    published = published(94.0, 99.4, 100.0)
    full_steps = 8_000

    def answer(self) -> rb.Mask:
        return rb.Mask(per="pair")

    def algorithm(self, problem: rb.Problem) -> Array:
        parents, times, low = low_points(neighbours_of(problem))
        return _marked(problem, [(u, v) for v, u in enumerate(parents) if low[v] > times[u]])

    def solve(self, problem: rb.Problem) -> Array:
        import networkx as nx

        return _marked(problem, list(nx.bridges(networkx_of(problem).to_undirected())))


def _marked(problem: rb.Problem, bridges: list[tuple[int, int]]) -> Array:
    marks = np.zeros((len(problem.nodes),) * 2, bool)
    for u, v in bridges:
        marks[u, v] = marks[v, u] = True
    return np.ma.array(marks, mask=matrix_of(problem) + np.eye(len(marks)) == 0)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Bridges]
