"""The batch and the learning rate of every step, as functions of its number alone.

Nothing here has a state that a checkpoint would need to hold.
"""

from collections.abc import Sequence

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.task_calls import stream


class Batches:
    """Each bucket's shuffles, laid end to end and cut into batches that are always full.

    The buckets take turns as evenly as can be, so that every problem is seen equally often.
    """

    def __init__(self, buckets: Sequence[Bucket], seed: int) -> None:
        self.buckets, self.seed = buckets, seed
        per_epoch = np.array([len(one.members) / one.batch_size for one in buckets])
        self.steps_per_epoch, self._shares = float(per_epoch.sum()), per_epoch / per_epoch.sum()
        self._latest: dict[int, tuple[int, Array]] = {}

    def rows(self, start: int, stop: int) -> tuple[list[int], Array]:
        """Each step's bucket, and its problems [steps, batch size], padded with zeros."""
        # A bucket's batch k is due at step (k + 1/2) / share, and comes within `slack` of it.
        slack = 2 * len(self.buckets)
        firsts, lasts = (
            (self._shares * max(0, at) + 0.5).astype(int) for at in (start - slack, stop + slack)
        )
        due = sorted(
            ((turn + 0.5) / share, index, turn)
            for index, share in enumerate(self._shares)
            for turn in range(firsts[index], lasts[index])
        )[start - firsts.sum() : stop - firsts.sum()]
        rows = np.zeros((len(due), max(one.batch_size for one in self.buckets)), np.int64)
        for row, (_, index, turn) in zip(rows, due, strict=True):
            row[: self.buckets[index].batch_size] = self._batch(index, turn)
        return [index for _, index, _ in due], rows

    def _batch(self, index: int, turn: int) -> Array:
        bucket, pieces = self.buckets[index], []
        first, last = turn * bucket.batch_size, (turn + 1) * bucket.batch_size
        while first < last:
            epoch, offset = divmod(first, len(bucket.members))
            if index not in self._latest or self._latest[index][0] != epoch:
                rng = stream(self.seed, f"shuffle {index}" if index else "shuffle", epoch)
                self._latest[index] = epoch, rng.permutation(bucket.members)
            pieces.append(self._latest[index][1][offset : offset + last - first])
            first += len(pieces[-1])
        return np.concatenate(pieces)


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
