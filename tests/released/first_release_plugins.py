"""Plugins as the first release's manual had users write them. They are never brought up to date."""

from dataclasses import dataclass

from torch import nn

import reasoning_bench as rb


@dataclass(frozen=True)
class Ranks(rb.Task):
    """How many values of a set are smaller than each one."""

    name = "ranks"

    def answer(self):
        return rb.Classes(5, per_node=True)

    def sample(self, rng, count):
        values = rng.random((count, 5))
        problems = rb.Problems(values[..., None], rng.integers(3, 6, count))
        smaller = (values[:, None, :] < values[:, :, None]) & problems.mask[:, None, :]
        return problems, smaller.sum(axis=2)


@dataclass(frozen=True)
class Pooled(rb.Architecture):
    name = "pooled"

    def build(self, shape):
        return Network(shape)


class Network(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.per_node = shape.per_node
        self.first, self.last = nn.Linear(shape.features, 8), nn.Linear(8, shape.outputs)

    def forward(self, batch):
        h = self.first(batch.nodes).relu()
        return self.last(h if self.per_node else rb.nn.pool(h, batch.mask, "max"))


@rb.hookimpl
def register_tasks():
    return [Ranks]


@rb.hookimpl
def register_architectures():
    return [Pooled]
