"""Maximum degree (Xu et al., 2021): a sum over neighbours, then a maximum over nodes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

import numpy as np

import reasoning_bench as rb

from ._arrays import Integers, Numbers
from ._graphs import both_ways, other_graph, random_pairs, renumbered
from ._parameters import check_at_most_one, check_order
from ._tuning import Suggestions, tuned

MOST_NODES = 1_000
AROUND_HUB = 0.1  # the share of the density that pairs without the hub have


@dataclass(frozen=True)
class MaxDegree(rb.Task):
    """The largest number of neighbours of any node in an undirected graph.

    Args:
        min_nodes: The fewest nodes in a graph.
        max_nodes: The most nodes in a graph.
        min_density: The lowest probability that two nodes are joined. Each graph draws its own.
        max_density: The highest probability that two nodes are joined.
        graphs: Another family of graphs. `trees-grids-planar` draws from those three, whatever the
            density. In `hubs`, one node has the graph's density and the rest a tenth of it.
        close: Whether the degrees nearly tie: two nodes have one neighbour more than the others.
    """

    name = "max-degree"
    aligned = "gnn-sum:readout=max"
    why_aligned = (
        "A degree is a sum over neighbours and the answer is the greatest, which are this "
        "network's two steps."
    )

    min_nodes: Annotated[int, rb.Range(2, MOST_NODES)] = 20
    max_nodes: Annotated[int, rb.Range(2, MOST_NODES)] = 30
    min_density: Annotated[float, rb.Range(0, 1)] = 0.05
    max_density: Annotated[float, rb.Range(0, 1)] = 0.5
    graphs: Literal["trees-grids-planar", "hubs"] | None = field(default=None, kw_only=True)
    close: bool | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_order("nodes", self.min_nodes, self.max_nodes)
        check_order("density", self.min_density, self.max_density)
        check_at_most_one(graphs=self.graphs, close=self.close)

    def answer(self) -> rb.Number:
        """Ask for a number that rounds to the degree."""
        return rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw graphs, each with a size and a density of its own."""
        sizes = rng.integers(self.min_nodes, self.max_nodes + 1, count)
        densities = rng.uniform(self.min_density, self.max_density, count)
        if self.graphs or self.close:
            pair_lists = []
            for size, density in zip(sizes.tolist(), densities.tolist(), strict=True):
                pairs = self._draw_from_family(rng, size, density)
                pair_lists.append(renumbered(pairs, rng.permutation(size)))
        else:
            pair_lists = _draw_erdos_renyi(rng, sizes, densities)

        edge_lists = [both_ways(pairs) for pairs in pair_lists]
        answers = []
        for edges in edge_lists:
            degrees = np.bincount(edges[:, 0], minlength=1)
            answers.append(degrees.max())
        node_lists = [np.ones((size, 1), int) for size in sizes]
        return rb.Problems.from_lists(node_lists, edge_lists), np.array(answers)

    def _draw_from_family(self, rng: np.random.Generator, size: int, density: float) -> Integers:
        """Draw the joined pairs [pairs, 2] of one graph that `graphs` or `close` asks for."""
        if self.close:
            return _draw_nearly_regular(rng, size, density)
        if self.graphs == "hubs":
            return _draw_with_hub(rng, size, density)
        return other_graph(rng, size)

    def solve(self, problem: rb.Problem) -> int:
        """Count the edges that end at each node."""
        assert problem.edges is not None
        degrees = Counter(target for _source, target in problem.edges.tolist())
        return max(degrees.values(), default=0)

    def hints(self) -> rb.Hints:
        """Name the only column, which is 1 at every node."""
        return rb.Hints(["one"], steps=1)

    def harder(self) -> dict[str, rb.Task]:
        """Test on larger graphs: 50 to 100 nodes, where training has 20 to 30."""
        return {"more-objects": self._with_more_nodes()}

    def shifts(self) -> dict[str, rb.Task]:
        """Let the largest degree lead all others by one, or by far, so that no mean predicts it."""
        larger = replace(self._with_more_nodes(), graphs=None, close=None)
        return {
            "most-objects": self.resized(min(10 * self.max_nodes, MOST_NODES)),
            "other-graphs": replace(larger, graphs="trees-grids-planar"),
            "close-values": replace(larger, close=True),
            "outliers": replace(larger, graphs="hubs"),
        }

    def _with_more_nodes(self) -> Self:
        min_nodes = self.min_nodes * 5 // 2
        max_nodes = self.max_nodes * 10 // 3
        return replace(self, min_nodes=min_nodes, max_nodes=max_nodes)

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
            "steps": 2_000 if preset == "quick" else 6_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("max-degree")


def _draw_erdos_renyi(
    rng: np.random.Generator, sizes: Integers, densities: Numbers
) -> list[Integers]:
    """Join each pair of each graph with that graph's probability, and list each graph's pairs."""
    # Drawing how many pairs are joined, and then which, spares a coin for every pair.
    possible_pairs = sizes * (sizes - 1) // 2
    pair_counts = rng.binomial(possible_pairs, densities)
    pair_lists = []
    for size, pair_count in zip(sizes, pair_counts, strict=True):
        pair_lists.append(random_pairs(rng, size, pair_count))
    return pair_lists


def _draw_with_hub(rng: np.random.Generator, size: int, density: float) -> Integers:
    """Join the last node to each other one with probability `density`, and the rest rarely."""
    hub = size - 1
    neighbours = np.flatnonzero(rng.random(hub) < density)
    spokes = np.stack([neighbours, np.full_like(neighbours, hub)], axis=1)
    pair_count = rng.binomial(hub * (hub - 1) // 2, AROUND_HUB * density)
    return np.concatenate([spokes, random_pairs(rng, hub, pair_count)])


def _draw_nearly_regular(rng: np.random.Generator, size: int, density: float) -> Integers:
    """Give the nodes of a ring the same degree, and then join nodes 1 and 2 as well.

    If both the size and the degree are odd, the last node has one neighbour fewer.
    """
    degree = rng.binomial(size - 1, density)
    nodes = np.arange(size)
    parts = [np.array([[1, 2]]) if size > 2 else np.zeros((0, 2), int)]

    # Joining each node to the one that is a given stride ahead gives every node two neighbours.
    strides = rng.permutation(np.arange(2, (size + 1) // 2))
    for stride in strides[: degree // 2]:
        parts.append(np.stack([nodes, (nodes + stride) % size], axis=1))
    if degree % 2 == 1:
        parts.append(np.stack([nodes[:-1:2], nodes[1::2]], axis=1))  # (0, 1), (2, 3) and so on
    return np.concatenate(parts)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `max-degree`."""
    return [MaxDegree]
