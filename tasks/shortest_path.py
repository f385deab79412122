"""Single-source shortest paths: the problem that Bellman-Ford solves."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._graphs import both_ways, check_order, random_pairs
from ._tuning import tuned


@dataclass(frozen=True)
class ShortestPath(rb.Task):
    """Each node's distance from the source, in a connected undirected graph with weights."""

    name = "shortest-path"
    aligned = "bellman-ford:aggregation=min,mix=false,lengths=true"

    min_nodes: Annotated[int, rb.Range(2, 10_000)] = 8
    max_nodes: Annotated[int, rb.Range(2, 10_000)] = 16
    max_weight: Annotated[int, rb.Range(1, 1_000_000)] = 10
    # A graph is a random tree plus, for each node, from none up to this many random edges.
    extra_edges: Annotated[float, rb.Range(0, 20)] = 1.0

    def __post_init__(self) -> None:
        check_order("nodes", self.min_nodes, self.max_nodes)

    def answer(self) -> rb.Number:
        return rb.Number(0.5, per_node=True)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        from scipy.sparse import csgraph, csr_array

        sizes = rng.integers(self.min_nodes, self.max_nodes + 1, count)
        sources = rng.integers(0, sizes)
        pairs = [self._connected(rng, int(size)) for size in sizes]
        weights = [rng.integers(1, self.max_weight + 1, len(edges)) for edges in pairs]
        problems = rb.Problems.from_lists(
            [(np.arange(size) == at)[:, None] for size, at in zip(sizes, sources, strict=True)],
            [both_ways(edges) for edges in pairs],
            [np.tile(weight, 2)[:, None] for weight in weights],
        )

        # Side by side the graphs are one large graph, in which each node can reach one source.
        starts = np.cumsum(sizes) - sizes
        ends = np.concatenate([edges + start for edges, start in zip(pairs, starts, strict=True)])
        union = csr_array((np.concatenate(weights), ends.T.astype(np.int32)), (sizes.sum(),) * 2)
        distances = np.zeros(problems.mask.shape, int)
        distances[problems.mask] = csgraph.dijkstra(
            union, directed=False, indices=starts + sources, min_only=True
        )
        return problems, distances

    def _connected(self, rng: np.random.Generator, size: int) -> NDArray[Any]:
        """[edges, 2], each listed once, in an order and numbering that hide the tree."""
        children = np.arange(1, size)
        tree = np.stack([rng.integers(0, children), children], axis=1)
        extra = min(round(rng.uniform(0, self.extra_edges) * size), size * (size - 1) // 2)
        pairs = rng.permutation(size)[np.concatenate([tree, random_pairs(rng, size, extra)])]
        codes = np.unique(pairs.min(axis=1) * size + pairs.max(axis=1))
        return np.stack(np.divmod(codes, size), axis=1).astype(np.int32)

    def solve(self, problem: rb.Problem) -> list[float]:
        assert problem.edges is not None and problem.edge_features is not None
        edges = list(zip(problem.edges.tolist(), problem.edge_features[:, 0].tolist(), strict=True))
        distance = [0 if is_source else math.inf for is_source in problem.nodes[:, 0]]
        for _ in distance:
            for (v, u), weight in edges:
                distance[u] = min(distance[u], distance[v] + weight)
        return distance

    def hints(self) -> rb.Hints:
        return rb.Hints([rb.Column("is the source", "raw")], [rb.Column("weight", "scaled")])

    def harder(self) -> dict[str, rb.Task]:
        return {
            "more-objects": replace(
                self, min_nodes=4 * self.min_nodes, max_nodes=4 * self.max_nodes
            ),
            "larger-values": replace(self, max_weight=2 * self.max_weight),
        }

    def resized(self, objects: int) -> rb.Task:
        return replace(self, min_nodes=objects, max_nodes=objects)

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 10_000,
            "validation_size": 2_000,
            "test_size": 2_000,
            "batch_size": 32,
            "steps": 3_000 if preset == "quick" else 9_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("shortest-path")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [ShortestPath]
