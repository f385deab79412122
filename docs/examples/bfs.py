from dataclasses import dataclass, replace

import numpy as np

import reasoning_bench as rb


@dataclass(frozen=True)
class BFS(rb.Task):
    """Each node points to its lowest-numbered neighbour that is one step nearer to the source."""

    name = "bfs"
    aligned = "gnn-max:layers=4"
    reference = "gnn-sum:layers=4"
    headline = "larger"
    nodes: int = 16

    def answer(self):
        return rb.Pointer(per="node", along_edges=True)

    def sample(self, rng, count):
        own = np.arange(self.nodes)
        upper = np.triu(rng.random((count, self.nodes, self.nodes)) < 0.25, 1)
        edges, source = upper | upper.mT, own == rng.integers(0, self.nodes, (count, 1))
        parents, reached = np.tile(own, (count, 1)), source
        while (new := (offers := reached[:, :, None] & edges).any(axis=1) & ~reached).any():
            parents[new], reached = offers.argmax(axis=1)[new], reached | new
        return rb.Problems.from_adjacency(source[..., None], edges), parents

    def hints(self):
        return rb.Hints(ordered=True)  # ties go to the lowest number

    def harder(self):
        return {"larger": replace(self, nodes=4 * self.nodes)}


@rb.hookimpl
def register_tasks():
    return [BFS]
