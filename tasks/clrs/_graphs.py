"""The random graphs of the CLRS tasks, and the views of a graph that their solvers use."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized

Densities = tuple[Annotated[float, rb.Range(0, 1)], ...]
Family = Literal["clrs", "erdos-renyi", "watts-strogatz", "delaunay"]


@dataclass(frozen=True)
class Graph(Sized):
    form: ClassVar[Literal["undirected", "directed", "acyclic"]] = "undirected"
    weighted: ClassVar[bool] = False
    has_source: ClassVar[bool] = False
    test_density: ClassVar[float] = 0.5

    # The chance p of a directed edge or a self-loop. An undirected edge has the chance p².
    densities: Densities = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
    graphs: Family = "clrs"  # the others are sparse and connected, and ignore `densities`

    def draw(self, rng: Rng) -> rb.Problem:
        size = self.size(rng)
        if self.graphs == "clrs":
            present = self.dense(rng, size, self.densities[rng.integers(len(self.densities))])
        else:
            present = _sparse(rng, size, self.graphs)
            if self.form == "directed":
                forward = np.triu(rng.random((size, size)) < 0.5, 1)
                present &= forward | np.tril(~forward.T, -1)
        if self.form == "acyclic":
            ranks = rng.permutation(size)
            present &= ranks[:, None] < ranks
        edges, weights = np.argwhere(present).astype(np.int16), None
        if self.weighted:
            drawn = rng.random((size, size))
            drawn = np.sqrt(drawn * drawn.T + 0.001) if self.form == "undirected" else drawn
            weights = drawn[present][:, None]
        column = np.arange(size) == rng.integers(size) if self.has_source else np.ones(size, bool)
        return rb.Problem(column[:, None], edges, weights)

    def dense(self, rng: Rng, size: int, density: float) -> Array:
        present = rng.random((size, size)) < density
        return present & present.T if self.form == "undirected" else present

    def resized(self, objects: int) -> Self:
        return replace(self, sizes=(objects,), densities=(self.test_density,))

    def hints(self) -> rb.Hints:
        column = rb.Column("is the source" if self.has_source else "one", "raw")
        return rb.Hints([column], [rb.Column("weight", "scaled")] * self.weighted, ordered=True)


@dataclass(frozen=True)
class SparseGraph(Graph):
    test_density = 0.2

    densities: Densities = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)


def _sparse(rng: Rng, size: int, family: str) -> Array:
    """A connected graph of one of the families of SALSA-CLRS (Minder et al., 2023)."""
    import networkx as nx
    from scipy.sparse import csgraph, csr_array
    from scipy.spatial import Delaunay

    while True:
        if family == "erdos-renyi":
            chance = rng.uniform(1, 2) * math.log(size) / size
            present = np.triu(rng.random((size, size)) < chance, 1)
        elif family == "watts-strogatz":
            neighbours, seed = min(int(rng.choice([4, 6, 8])), size), int(rng.integers(2**32))
            ring = nx.watts_strogatz_graph(size, neighbours, rng.uniform(0.05, 0.2), seed)
            present = nx.to_numpy_array(ring, range(size), dtype=bool)
        else:
            corners, present = (
                Delaunay(rng.random((size, 2))).simplices,
                np.zeros((size, size), bool),
            )
            present[corners, np.roll(corners, 1, axis=1)] = True
        if csgraph.connected_components(csr_array(present), directed=False)[0] == 1:
            return np.asarray(present | present.T)


def source_of(problem: rb.Problem) -> int:
    return int(problem.nodes[:, 0].argmax())


def edges_of(problem: rb.Problem) -> list[tuple[int, int, float]]:
    """Each edge's source, target and weight, which is 1 where there is none."""
    assert problem.edges is not None
    features = problem.edge_features
    weights = (
        features[:, 0] if features is not None and features.size else np.ones(len(problem.edges))
    )
    return list(zip(*problem.edges.T.tolist(), weights.tolist(), strict=True))


def neighbours_of(problem: rb.Problem) -> list[dict[int, float]]:
    """For each node, the weights of its edges by their targets, in ascending order."""
    neighbours: list[dict[int, float]] = [{} for _ in problem.nodes]
    for source, target, weight in edges_of(problem):
        neighbours[source][target] = weight
    return neighbours


def matrix_of(problem: rb.Problem) -> Array:
    """[source, target]: the weights, with zero for no edge."""
    matrix = np.zeros((len(problem.nodes),) * 2)
    for source, target, weight in edges_of(problem):
        matrix[source, target] = weight
    return matrix


def networkx_of(problem: rb.Problem) -> Any:
    import networkx as nx

    return nx.from_numpy_array(matrix_of(problem), create_using=nx.DiGraph)


def or_self(predecessors: Array) -> Array:
    """SciPy gives a negative number for a node that has none."""
    return np.where(predecessors < 0, np.arange(len(predecessors)), predecessors)


def dijkstra_tree(problem: rb.Problem) -> Array:
    """Each node's predecessor on a shortest path from the source, by SciPy."""
    from scipy.sparse import csgraph

    options = {"indices": source_of(problem), "return_predecessors": True}
    return or_self(csgraph.dijkstra(matrix_of(problem), **options)[1])
