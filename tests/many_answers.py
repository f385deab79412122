"""Tasks with every kind of answer, as a plugin file."""

from dataclasses import dataclass, replace

import numpy as np

import reasoning_bench as rb


@dataclass(frozen=True)
class Order(rb.Task):
    """Questions about a set of values and a threshold."""

    name = "order"
    headline = "more-objects"

    sizes: tuple[int, ...] = (3, 7)

    def answer(self):
        return {
            "least": rb.Pointer(),
            "previous": rb.Pointer(per="node"),
            "above": rb.Mask(per="node"),
            "gap": rb.Number(0.1, per="pair"),
            "larger": rb.Pointer(per="pair"),
            "any": rb.Mask(),
        }

    def sample(self, rng, count):
        nodes = [rng.random((size, 1)) for size in rng.choice(self.sizes, count)]
        problems = rb.Problems.from_lists(nodes, context=rng.random((count, 1)))
        solved = [self.solve(problem) for problem in problems]
        return problems, {name: [one[name] for one in solved] for name in self.answer()}

    def solve(self, problem):
        x, every = problem.nodes[:, 0], np.arange(len(problem.nodes))
        order = x.argsort()
        return {
            "least": order[0],
            "previous": np.ma.array(np.roll(order, 1)[order.argsort()], mask=x == x.min()),
            "above": x > problem.context[0],
            "gap": x[:, None] - x,
            "larger": np.where(x[:, None] > x, every[:, None], every),
            "any": x.max() > problem.context[0],
        }

    def harder(self):
        return {"more-objects": replace(self, sizes=(12,))}


@dataclass(frozen=True)
class Lightest(rb.Task):
    """Questions about the lightest edge into each node of a ring with chords."""

    name = "lightest"

    sizes: tuple[int, ...] = (5, 12)

    def answer(self):
        return {
            "from": rb.Pointer(per="node", along_edges=True),
            "chosen": rb.Mask(per="edge"),
            "heavy": rb.Classes(2, per="edge"),
            "rival": rb.Pointer(per="edge"),
        }

    def sample(self, rng, count):
        sizes = rng.choice(self.sizes, count)
        edges = [[(v, (v + hop) % size) for v in range(size) for hop in (1, 2)] for size in sizes]
        weights = [rng.random((len(one), 1)) for one in edges]
        problems = rb.Problems.from_lists([np.ones((size, 1)) for size in sizes], edges, weights)
        solved = [self.solve(problem) for problem in problems]
        return problems, {name: [one[name] for one in solved] for name in self.answer()}

    def solve(self, problem):
        (sources, targets), weights = problem.edges.T, problem.edge_features[:, 0]
        best = [
            np.where(targets == node, weights, 2).argmin() for node in range(len(problem.nodes))
        ]
        return {
            "from": sources[best],
            "chosen": np.isin(np.arange(len(weights)), best),
            "heavy": weights > 0.5,
            "rival": sources[best][targets],
        }


@rb.hookimpl
def register_tasks():
    return [Order, Lightest]
