"""Balanced brackets: an automaton with one counter."""

from dataclasses import dataclass

import numpy as np

import reasoning_bench as rb

from ._base import Array, Sequences

OPEN, CLOSE = 0, 1


@dataclass(frozen=True)
class Brackets(Sequences):
    """Whether a sequence of brackets, 0 for opening and 1 for closing, is balanced.

    Lengths are even, and half are balanced. The rest are near misses: one bracket is turned round,
    or the counts are equal but one bracket closes before it has opened.
    """

    name = "brackets"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length == self.max_length and self.min_length % 2:
            raise rb.InputError(f"brackets need an even length, and {self.min_length} is odd")

    def answer(self) -> rb.Classes:
        return rb.Classes(2)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Array]:
        pairs = rng.integers((self.min_length + 1) // 2, self.max_length // 2 + 1, count)
        chances, words = rng.random(count), []
        for number, chance in zip(pairs, chances, strict=True):
            word = _balanced(rng, number - (chance < 0.25))
            if chance < 0.25:
                level = np.flatnonzero(np.cumsum([0, *(1 - 2 * word)]) == 0)
                word = np.insert(word, rng.choice(level), [CLOSE, OPEN])
            elif chance < 0.5:
                word[rng.integers(len(word))] ^= 1
            words.append(word[:, None])
        return rb.Problems.from_lists(words), chances >= 0.5

    def solve(self, problem: rb.Problem) -> bool:
        text = "".join("()"[symbol] for symbol in problem.nodes[:, 0])
        while "()" in text:
            text = text.replace("()", "")
        return not text


def _balanced(rng: np.random.Generator, pairs: int) -> Array:
    """Uniform: given a spare closing bracket, one rotation is balanced up to it (cycle lemma)."""
    word = rng.permutation([OPEN] * pairs + [CLOSE] * (pairs + 1))
    return np.roll(word, -1 - np.cumsum(1 - 2 * word).argmin())[:-1]


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [Brackets]
