"""A sum modulo a number: an automaton whose states form a cycle."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

import reasoning_bench as rb

from ._base import Array, Sequences


@dataclass(frozen=True)
class ModularSum(Sequences):
    """The sum of a sequence of digits from 0 to `modulus - 1`, modulo `modulus`."""

    name = "modular-sum"

    modulus: Annotated[int, rb.Range(2, 100)] = 5

    def answer(self) -> rb.Classes:
        return rb.Classes(self.modulus)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Array]:
        problems = self.symbols(rng, count, self.modulus)
        return problems, problems.nodes.sum(axis=(1, 2)) % self.modulus

    def solve(self, problem: rb.Problem) -> int:
        state = 0
        for digit in problem.nodes[:, 0].tolist():
            state = (state + digit) % self.modulus
        return state


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [ModularSum]
