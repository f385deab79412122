"""A stranger's task with a trace, and a stranger's round."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch

import reasoning_bench as rb


@dataclass(frozen=True)
class Walk(rb.Task):
    """Follow the edges of a shuffled chain from the marked node to the chain's end."""

    name = "walk"
    problems_per_draw = 64
    objects: int = 6

    def answer(self):
        return rb.Pointer()

    def sample(self, rng, count):
        orders = np.array([rng.permutation(self.objects) for _ in range(count)])
        starts = orders[np.arange(count), rng.integers(0, self.objects, count)]
        is_start = np.arange(self.objects) == starts[:, None]
        nodes = np.stack([is_start, rng.random(is_start.shape)], axis=-1)
        edges = np.stack([orders[:, :-1], orders[:, 1:]], axis=-1)
        return rb.Problems(nodes, edges=edges), orders[:, -1]

    def trace_kinds(self):
        return {"seen": rb.Mask(per="node"), "hops": rb.Number(per="node")}

    def trace(self, problem):
        following = dict(problem.edges.tolist())
        node = problem.nodes[:, 0].argmax()
        hops = np.full(len(problem.nodes), np.inf)
        hops[node] = 0
        while node in following:
            hops[following[node]] = hops[node] + 1
            node = following[node]
            yield {"seen": hops < np.inf, "hops": hops}  # `hops` is changed in place

    def harder(self):
        return {"more-objects": self.resized(2 * self.objects)}

    def recipe(self, preset):
        sizes = {"train_size": 256, "validation_size": 32, "test_size": 32, "harder_size": 16}
        return {**sizes, "steps": 4, "batch_size": 16, "validations": 1}


@dataclass(frozen=True)
class EveryKind(Walk):
    """A variable of every kind at every place, all of which depend on the step alone."""

    name = "every-kind"

    def trace_kinds(self):
        kinds = {"link": rb.Pointer(per="node", along_edges=True)}
        for per in ("problem", "node", "edge", "pair"):
            kinds[f"mask-{per}"] = rb.Mask(per=per)
            kinds[f"class-{per}"] = rb.Classes(3, per=per)
            kinds[f"number-{per}"] = rb.Number(per=per)
            kinds[f"pointer-{per}"] = rb.Pointer(per=per)
        return kinds

    def trace(self, problem):
        lengths = {"node": len(problem.nodes), "edge": len(problem.edges)}
        for step in range(2):
            state = {}
            for name, kind in self.trace_kinds().items():
                state[name] = np.full([lengths[axis] for axis in kind.axes], step)
            yield state | {"link": np.arange(lengths["node"])}


class Round(torch.nn.Module):
    calls: ClassVar[list] = []  # for each, whether it was in training, and what its batch was told

    def __init__(self, width):
        super().__init__()
        self.messages = rb.nn.MessageLayer(2 * width, width, "max", edge_features=width)
        self.norm = torch.nn.LayerNorm(width)

    def forward(self, state, encoded):
        Round.calls.append((self.training, encoded.graph.trace))
        nodes = torch.cat([encoded.inputs, state], dim=-1)
        return self.norm(state + self.messages(nodes, encoded.graph))


@dataclass(frozen=True)
class OneRound(rb.Architecture):
    """It knows nothing of traces, and by itself takes one round."""

    name = "one-round"
    width: int = 16

    def build(self, shape):
        encoder = rb.nn.NodeEncoder(shape, self.width)
        decoder = rb.nn.NodeDecoder(shape, self.width)
        return rb.nn.EncodeProcessDecode(encoder, Round(self.width), decoder, lambda objects: 1)


@rb.hookimpl
def register_tasks():
    return [Walk, EveryKind]


@rb.hookimpl
def register_architectures():
    return [OneRound]
