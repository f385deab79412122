"""String matching: the naive matcher, and Knuth, Morris and Pratt's."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np

import reasoning_bench as rb

from ._base import Rng, Sized, Sizes, columns_of, published


@dataclass(frozen=True)
class StringMatch(Sized):
    """A pointer to where a needle, which is planted in the haystack before it, first occurs."""

    name = "clrs-string-match"
    published = published(49.1, 54.7, 99.1)
    columns = (rb.Column("string", "raw"), rb.Column("letter", "one-hot"))
    for_triples: ClassVar = {"diagonals": True, "per_object": 0.25}
    full_steps = 8_000

    sizes: Sizes = (20,)  # of both strings together
    needles: tuple[Annotated[int, rb.Range(1, 799)], ...] = (1, 2, 3, 4, 5, 6, 7, 8)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 2 * max(self.needles) >= min(self.sizes):
            raise rb.InputError(
                f"needles={list(self.needles)} must be under half of sizes={list(self.sizes)}"
            )

    def answer(self) -> rb.Pointer:
        return rb.Pointer()

    def draw(self, rng: Rng) -> rb.Problem:
        size, needle = self.size(rng), rng.choice(self.needles)
        letters, start = rng.integers(0, 4, size), rng.integers(size - 2 * needle)
        letters[start : start + needle] = letters[-needle:]
        return rb.Problem(np.stack([np.arange(size) >= size - needle, letters], axis=1))

    def algorithm(self, problem: rb.Problem) -> int:
        strings, letters = columns_of(problem)
        needle = letters[strings == 1]
        return next(
            i for i in range(len(letters)) if (letters[i : i + len(needle)] == needle).all()
        )

    def solve(self, problem: rb.Problem) -> int:
        rows = problem.nodes.astype(int).tolist()
        haystack, needle = (bytes(x for string, x in rows if string == which) for which in (0, 1))
        return haystack.index(needle)

    def resized(self, objects: int) -> Self:
        return replace(self, sizes=(objects,), needles=(max(1, objects // 5),))

    def recipe(self, preset: str) -> dict[str, Any]:
        """Every problem has the largest size, so a step costs three times the usual."""
        recipe = super().recipe(preset)
        return recipe | {"steps": recipe["steps"] // 2}


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [StringMatch]
