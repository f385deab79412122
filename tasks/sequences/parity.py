"""Parity: an automaton of two states."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, Sequences


@dataclass(frozen=True)
class Parity(Sequences):
    """Whether a sequence of bits has an odd number of ones."""

    name = "parity"

    def answer(self) -> rb.Classes:
        return rb.Classes(2)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Array]:
        problems = self.symbols(rng, count, 2)
        return problems, problems.nodes.sum(axis=(1, 2)) % 2

    def solve(self, problem: rb.Problem) -> bool:
        odd = False
        for bit in problem.nodes[:, 0]:
            odd ^= bool(bit)
        return odd


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Parity]
