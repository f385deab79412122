"""A task on graphs of different sizes, with an answer for each node."""

from dataclasses import dataclass, replace

import numpy as np

import reasoning_bench as rb


@dataclass(frozen=True)
class Reachable(rb.Task):
    """Whether each node of a directed graph can be reached from the marked one."""

    name = "reachable"
    aligned = "gnn-max:layers=5"
    nodes: int = 12  # at most

    def answer(self):
        return rb.Classes(2, per="node")

    def sample(self, rng, count):
        sizes = rng.integers(self.nodes // 2, self.nodes + 1, count)
        real = np.arange(self.nodes) < sizes[:, None]
        adjacency = rng.random((count, self.nodes, self.nodes)) < 1.8 / sizes[:, None, None]
        adjacency &= real[:, :, None] & real[:, None, :]
        marked = np.arange(self.nodes) == rng.integers(0, sizes)[:, None]
        reached = marked
        for _ in range(self.nodes):
            reached = reached | (reached[:, :, None] & adjacency).any(axis=1)
        return rb.Problems.from_adjacency(marked[..., None], adjacency, sizes), reached

    def solve(self, problem):
        reached = [int(problem.nodes[:, 0].argmax())]
        for node in reached:
            reached += {v for u, v in problem.edges.tolist() if u == node and v not in reached}
        return [node in reached for node in range(len(problem.nodes))]

    def harder(self):
        return {"larger": replace(self, nodes=3 * self.nodes)}


@rb.hookimpl
def register_tasks():
    return [Reachable]
