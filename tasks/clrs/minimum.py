"""The minimum."""

from dataclasses import dataclass

import reasoning_bench as rb

from ._base import Rng, Sized, columns_of, published


@dataclass(frozen=True)
class Minimum(Sized):
    """A pointer to the smallest key."""

    name = "clrs-minimum"
    published = published(97.8, 99.3, 100.0)
    full_steps = 8_000

    def answer(self) -> rb.Pointer:
        return rb.Pointer()

    def draw(self, rng: Rng) -> rb.Problem:
        return rb.Problem(rng.random((self.size(rng), 1)))

    def algorithm(self, problem: rb.Problem) -> int:
        return int(problem.nodes[:, 0].argmin())

    def solve(self, problem: rb.Problem) -> int:
        (keys,) = columns_of(problem)
        return next(index for index, key in enumerate(keys) if (key <= keys).all())


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Minimum]
