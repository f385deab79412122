"""Strongly connected components, by Kosaraju's algorithm."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, published
from ._depth_first import depth_first
from ._graphs import Graph, edges_of, neighbours_of, networkx_of


@dataclass(frozen=True)
class SCC(Graph):
    """Each node points to the member of its component that depth-first search reaches first.

    A graph is four directed communities with rare one-way links between them.
    """

    name = "clrs-scc"
    published = published(43.4, 53.5, 90.6)
    form = "directed"

    def answer(self) -> rb.Pointer:
        return rb.Pointer(per="node")

    def dense(self, rng: Rng, size: int, density: float) -> Array:
        community = rng.permutation(np.minimum(np.arange(size) // (size // 4), 3))
        within, onwards = community[:, None] == community, community[:, None] <= community
        edges, flips = rng.random((2, size, size))
        return np.asarray((within & (edges < density)) ^ (onwards & (flips < 0.01)))

    def algorithm(self, problem: rb.Problem) -> Array:
        neighbours = neighbours_of(problem)
        reverse: list[list[int]] = [[] for _ in neighbours]
        for source, target, _ in edges_of(problem):
            reverse[target].append(source)
        forest = depth_first(reverse, reversed(depth_first(neighbours).finished))
        roots = np.array(forest.parents)
        for node in forest.discovered:
            roots[node] = roots[roots[node]]
        return roots

    def solve(self, problem: rb.Problem) -> Array:
        import networkx as nx

        graph, firsts = networkx_of(problem), np.empty(len(problem.nodes), int)
        reached = list(nx.dfs_preorder_nodes(graph))
        for component in nx.strongly_connected_components(graph):
            firsts[list(component)] = next(node for node in reached if node in component)
        return firsts


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [SCC]
