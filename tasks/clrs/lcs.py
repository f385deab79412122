"""The longest common subsequence."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, columns_of, published

DIAGONAL, UP, LEFT = range(3)


@dataclass(frozen=True)
class LCS(Sized):
    """For a letter of the first string and one of the second, the textbook's arrow.

    It is 0 (diagonal) where the letters match, and otherwise 1 (up) or 2 (left), towards the longer
    common subsequence. Ties go up.
    """

    name = "clrs-lcs"
    published = published(80.5, 85.4, 95.7)
    columns = (rb.Column("string", "raw"), rb.Column("letter", "one-hot"))
    for_triples: ClassVar = {"per_object": 0.5}

    def answer(self) -> rb.Classes:
        return rb.Classes(3, per="pair")

    def draw(self, rng: Rng) -> rb.Problem:
        size = self.size(rng)
        strings = np.arange(size) >= size - size // 2
        return rb.Problem(np.stack([strings, rng.integers(0, 4, size)], axis=1))

    def algorithm(self, problem: rb.Problem) -> Array:
        strings, letters = columns_of(problem)
        x, y = letters[strings == 0].tolist(), letters[strings == 1].tolist()
        length, arrows = (
            [[0] * (len(y) + 1) for _ in range(len(x) + 1)],
            np.zeros((len(x), len(y)), int),
        )
        for i, j in np.ndindex(arrows.shape):
            up, left = length[i][j + 1], length[i + 1][j]
            length[i + 1][j + 1] = length[i][j] + 1 if x[i] == y[j] else max(up, left)
            arrows[i, j] = DIAGONAL if x[i] == y[j] else UP if up >= left else LEFT
        return _among_all_pairs(arrows)

    def solve(self, problem: rb.Problem) -> Array:
        strings, letters = columns_of(problem)
        x, y = letters[strings == 0], letters[strings == 1]
        # A row of lengths is the running maximum of what the row above offers.
        length = np.zeros((len(x) + 1, len(y) + 1), int)
        for i, letter in enumerate(x):
            offers = np.maximum(length[i, 1:], length[i, :-1] + (y == letter))
            length[i + 1, 1:] = np.maximum.accumulate(offers)
        towards = np.where(length[:-1, 1:] == length[1:, 1:], UP, LEFT)
        return _among_all_pairs(np.where(x[:, None] == y, DIAGONAL, towards))


def _among_all_pairs(arrows: Array) -> Array:
    first, size = len(arrows), sum(arrows.shape)
    answer = np.ma.array(np.zeros((size, size), int), mask=True)
    answer[:first, first:] = arrows
    return answer


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [LCS]
