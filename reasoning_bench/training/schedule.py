"""The batch and the learning rate of every step, as functions of its number alone.

Nothing here has a state that a checkpoint would need to hold.
"""

import numpy as np

from reasoning_bench.contracts.answers import Array
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.draw import stream


class Batches:
    """Shuffles of the training set laid end to end and cut into batches that are always full."""

    def __init__(self, problems: int, batch_size: int, seed: int) -> None:
        self.problems, self.batch_size, self.seed = problems, batch_size, seed
        self._latest: tuple[int, Array] | None = None

    def rows(self, start: int, stop: int) -> Array:
        """[steps, batch size]"""
        first, last = start * self.batch_size, stop * self.batch_size
        pieces = []
        while first < last:
            epoch, offset = divmod(first, self.problems)
            if self._latest is None or self._latest[0] != epoch:
                self._latest = epoch, stream(self.seed, "shuffle", epoch).permutation(self.problems)
            pieces.append(self._latest[1][offset : offset + last - first])
            first += len(pieces[-1])
        return np.concatenate(pieces).reshape(stop - start, self.batch_size)


def rates(recipe: Recipe, start: int, stop: int) -> Array:
    """[steps]: a linear warm-up, then a linear decay to zero or a halving after each third."""
    steps = np.arange(start, stop)
    warm = max(1.0, recipe.warmup * recipe.steps)
    if recipe.schedule == "halving":
        decay = 0.5 ** (3 * steps // recipe.steps)
    else:
        decay = (recipe.steps - steps) / max(1.0, recipe.steps - warm)
    return np.asarray(recipe.lr * np.minimum((steps + 1) / warm, decay).clip(max=1), np.float32)


def validation_steps(recipe: Recipe) -> list[int]:
    """The steps after which to validate, evenly spread and ending with the last."""
    count = min(recipe.validations, recipe.steps)
    return [recipe.steps * (index + 1) // count for index in range(count)]
