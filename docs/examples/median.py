from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb


@dataclass(frozen=True)
class Median(rb.Task):
    """The median of a set of integers."""

    name = "median"
    objects: int = 11

    def answer(self):
        return rb.Classes(50)

    def sample(self, rng, count):
        values = rng.integers(0, 50, (count, self.objects))
        return rb.Problems(values[..., None]), np.sort(values)[:, self.objects // 2]

    def solve(self, problem):
        return sorted(problem.nodes[:, 0])[len(problem.nodes) // 2]


@rb.hookimpl
def register_tasks():
    return [Median]
