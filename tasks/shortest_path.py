"""Single-source shortest paths: the problem that Bellman-Ford solves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

import numpy as np

import reasoning_bench as rb

from ._arrays import Integers, Numbers
from ._families import chain, tree
from ._graphs import both_ways, other_graph, random_pairs, renumbered
from ._parameters import check_order
from ._steps import State, after_the_start, last, with_reached
from ._tuning import Suggestions, tuned

MOST_NODES = 10_000


@dataclass(frozen=True)
class ShortestPath(rb.Task):
    """Each node's distance from the source, in a connected undirected graph with weights.

    Args:
        min_nodes: The fewest nodes in a graph.
        max_nodes: The most nodes in a graph.
        max_weight: Weights are whole numbers from 1 to this.
        extra_edges: A graph is a random tree plus, for each node, from none up to this many
            random edges.
        graphs: Another family of graphs, to which `extra_edges` does not apply. `chains` have short
            chords and the source at one end, so that paths are about as long as the graph.
            `trees-grids-planar` draws from those three.
    """

    name = "shortest-path"
    aligned = "bellman-ford:aggregation=min,mix=false,lengths=true"
    why_aligned = (
        "Bellman-Ford repeats a minimum over each node's neighbours, as this network's rounds do."
    )

    min_nodes: Annotated[int, rb.Range(2, MOST_NODES)] = 8
    max_nodes: Annotated[int, rb.Range(2, MOST_NODES)] = 16
    max_weight: Annotated[int, rb.Range(1, 1_000_000)] = 10
    extra_edges: Annotated[float, rb.Range(0, 20)] = 1.0
    graphs: Literal["chains", "trees-grids-planar"] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_order("nodes", self.min_nodes, self.max_nodes)

    def answer(self) -> rb.Number:
        """Ask each node for a number that rounds to its distance."""
        return rb.Number(0.5, per="node")

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw connected graphs, and label them with Dijkstra's algorithm."""
        sizes = rng.integers(self.min_nodes, self.max_nodes + 1, count)
        sources = rng.integers(0, sizes)
        pair_lists = []
        for size, source in zip(sizes.tolist(), sources.tolist(), strict=True):
            pair_lists.append(self._draw_connected_pairs(rng, size, source))
        weight_lists = [rng.integers(1, self.max_weight + 1, len(pairs)) for pairs in pair_lists]

        nodes = []
        edges = []
        edge_features = []
        for graph in range(count):
            is_source = np.arange(sizes[graph]) == sources[graph]
            nodes.append(is_source[:, None])
            edges.append(both_ways(pair_lists[graph]))
            edge_features.append(np.tile(weight_lists[graph], 2)[:, None])  # once for each way
        problems = rb.Problems.from_lists(nodes, edges, edge_features)

        distances = np.zeros(problems.mask.shape, int)  # [count, nodes]
        distances[problems.mask] = _dijkstra_on_all(sizes, sources, pair_lists, weight_lists)
        return problems, distances

    def _draw_connected_pairs(self, rng: np.random.Generator, size: int, source: int) -> Integers:
        """Draw the joined pairs [pairs, 2] of a connected graph, each listed once."""
        if self.graphs == "chains":
            others = np.delete(np.arange(size), source)
            source_first = np.append(source, rng.permutation(others))
            return renumbered(chain(rng, size), source_first)
        if self.graphs == "trees-grids-planar":
            return renumbered(other_graph(rng, size), rng.permutation(size))

        tree_pairs = tree(rng, size)
        possible_pairs = size * (size - 1) // 2
        extra_per_node = rng.uniform(0, self.extra_edges)
        extra_count = min(round(extra_per_node * size), possible_pairs)
        new_numbers = rng.permutation(size)
        extra = random_pairs(rng, size, extra_count)
        return renumbered(np.concatenate([tree_pairs, extra]), new_numbers)

    def solve(self, problem: rb.Problem) -> list[float]:
        """Run Bellman-Ford: relax every edge, again and again, until no distance changes."""
        return list(last(_bellman_ford(problem))["distance"])

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow which nodes have been reached, and the shortest distance found to each."""
        return {"reached": rb.Mask(per="node"), "distance": rb.Number(0.5, per="node")}

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Take a step for each pass over the edges that shortens a path."""
        return with_reached(after_the_start(_bellman_ford(problem)))

    def hints(self) -> rb.Hints:
        """Name the columns, and scale the weights without centring them."""
        return rb.Hints(
            columns=[rb.Column("is the source", "raw")],
            edge_columns=[rb.Column("weight", "scaled")],
        )

    def harder(self) -> dict[str, rb.Task]:
        """Test on four times as many nodes, and on weights twice as large."""
        return {
            "more-objects": self._with_more_nodes(),
            "larger-values": replace(self, max_weight=2 * self.max_weight),
        }

    def shifts(self) -> dict[str, rb.Task]:
        """Put the source at the end of a chain, so that distances need a round for most nodes."""
        larger = self._with_more_nodes()
        return {
            "most-objects": self.resized(min(10 * self.max_nodes, MOST_NODES)),
            "deeper": replace(larger, graphs="chains"),
            "other-graphs": replace(larger, graphs="trees-grids-planar"),
        }

    def _with_more_nodes(self) -> Self:
        return replace(self, min_nodes=4 * self.min_nodes, max_nodes=4 * self.max_nodes)

    def resized(self, objects: int) -> rb.Task:
        """Give every graph exactly this many nodes."""
        return replace(self, min_nodes=objects, max_nodes=objects)

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and of a batch, and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 10_000,
            "validation_size": 2_000,
            "test_size": 2_000,
            "batch_size": 32,
            "steps": 3_000 if preset == "quick" else 9_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("shortest-path")


def _bellman_ford(problem: rb.Problem) -> Iterator[State]:
    """Yield the distances at the start, and after each pass. A pass adds one edge to the paths."""
    assert problem.edges is not None and problem.edge_features is not None
    edges = problem.edges.tolist()
    weights = problem.edge_features[:, 0].tolist()
    distances = [0 if is_source else math.inf for is_source in problem.nodes[:, 0]]
    before = None
    while distances != before:
        yield {"distance": distances}
        before = distances.copy()
        for (start, end), weight in zip(edges, weights, strict=True):
            distances[end] = min(distances[end], before[start] + weight)


def _dijkstra_on_all(
    sizes: Integers,
    sources: Integers,
    pair_lists: Sequence[Integers],
    weight_lists: Sequence[Integers],
) -> Numbers:
    """Find the distance of every node of every graph from its source, as one flat array.

    Side by side the graphs are one large graph, in which each node can reach just one source, so
    a single call solves them all.
    """
    # SciPy is slow to import, and every command imports this module.
    from scipy.sparse import csgraph, csr_array

    offsets = np.cumsum(sizes) - sizes  # the number of each graph's first node in the large graph
    shifted_pairs = [pairs + offset for pairs, offset in zip(pair_lists, offsets, strict=True)]
    ends = np.concatenate(shifted_pairs).T.astype(np.int32)  # [2, all pairs]
    weights = np.concatenate(weight_lists)
    node_count = sizes.sum()
    large_graph = csr_array((weights, ends), shape=(node_count, node_count))
    distances: Numbers = csgraph.dijkstra(
        large_graph, directed=False, indices=offsets + sources, min_only=True
    )
    return distances


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `shortest-path`."""
    return [ShortestPath]
