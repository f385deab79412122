"""Maximum degree (Xu et al., 2021): a sum over neighbours, then a maximum over nodes."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._graphs import both_ways, check_order, random_pairs
from ._tuning import tuned


@dataclass(frozen=True)
class MaxDegree(rb.Task):
    """The largest number of neighbours of any node in an undirected graph."""

    name = "max-degree"
    aligned = "gnn-sum:readout=max"

    min_nodes: Annotated[int, rb.Range(2, 1_000)] = 20
    max_nodes: Annotated[int, rb.Range(2, 1_000)] = 30
    # Each graph draws its own chance that two nodes are joined from this range.
    min_density: Annotated[float, rb.Range(0, 1)] = 0.05
    max_density: Annotated[float, rb.Range(0, 1)] = 0.5

    def __post_init__(self) -> None:
        check_order("nodes", self.min_nodes, self.max_nodes)
        check_order("density", self.min_density, self.max_density)

    def answer(self) -> rb.Number:
        return rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        sizes = rng.integers(self.min_nodes, self.max_nodes + 1, count)
        density = rng.uniform(self.min_density, self.max_density, count)
        counts = rng.binomial(sizes * (sizes - 1) // 2, density)
        edges = [both_ways(random_pairs(rng, *both)) for both in zip(sizes, counts, strict=True)]
        degrees = [np.bincount(graph[:, 0], minlength=1).max() for graph in edges]
        nodes = [np.ones((size, 1), int) for size in sizes]
        return rb.Problems.from_lists(nodes, edges), np.array(degrees)

    def solve(self, problem: rb.Problem) -> int:
        assert problem.edges is not None
        return max(Counter(target for _, target in problem.edges.tolist()).values(), default=0)

    def hints(self) -> rb.Hints:
        return rb.Hints(["one"], steps=1)

    def harder(self) -> dict[str, rb.Task]:
        larger = {"min_nodes": self.min_nodes * 5 // 2, "max_nodes": self.max_nodes * 10 // 3}
        return {"more-objects": replace(self, **larger)}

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
            "steps": 2_000 if preset == "quick" else 6_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("max-degree")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [MaxDegree]
