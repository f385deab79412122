"""Where batches come from.

A source gives the same batches for the same seed, so a checkpoint need only say how many were used.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.problems import Array
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.task_calls import stream
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.outputs import Targets


@dataclass(frozen=True, eq=False)
class Minibatch:
    """Some problems of one bucket of a split. They are gathered only when the step needs them."""

    data: DeviceSplit
    bucket: Bucket
    rows: Tensor  # [batch], on the device

    def load(self) -> tuple[Batch, Targets]:
        """Gather the problems and their targets."""
        return self.data.batch(self.rows, self.bucket), self.data.targets(self.rows, self.bucket)

    def split(self, parts: int) -> list["Minibatch"]:
        """Cut it into parts of nearly equal size."""
        if parts == 1:
            return [self]
        return [replace(self, rows=rows) for rows in self.rows.tensor_split(parts)]


class FixedSet:
    """Batches from one training set, whose buckets take turns as evenly as can be.

    So every problem is seen equally often.
    """

    def __init__(self, data: DeviceSplit, buckets: Sequence[Bucket], seed: int) -> None:
        self.data = data
        self.buckets = buckets
        self.seed = seed
        per_epoch = np.array([len(bucket.members) / bucket.batch_size for bucket in buckets])
        self.steps_per_epoch = float(per_epoch.sum())
        self._shares = per_epoch / per_epoch.sum()  # of all steps, for each bucket

    def minibatches(self) -> Iterator[Minibatch]:
        """Yield the batch of every step, from the first on and without end."""
        indices = range(len(self.buckets))
        by_bucket = [self._shuffled(index) for index in indices]
        for _, index in heapq.merge(*map(self._turns, indices)):
            yield next(by_bucket[index])

    def _turns(self, index: int) -> Iterator[tuple[float, int]]:
        """Yield the step at which each batch of a bucket is due, with the bucket's index."""
        for turn in itertools.count():
            yield (turn + 0.5) / self._shares[index], index

    def _shuffled(self, index: int) -> Iterator[Minibatch]:
        """Lay a bucket's shuffles end to end, and cut them into batches that are always full."""
        bucket = self.buckets[index]
        name = f"shuffle {index}" if index else "shuffle"
        waiting = np.zeros(0, np.int64)
        for epoch in itertools.count():
            shuffle = stream(self.seed, name, epoch).permutation(bucket.members)
            waiting = np.concatenate([waiting, shuffle])
            used = len(waiting) - len(waiting) % bucket.batch_size
            rows = _upload(waiting[:used], self.data.device)
            waiting = waiting[used:]
            for first in range(0, used, bucket.batch_size):
                yield Minibatch(self.data, bucket, rows[first : first + bucket.batch_size])


def _upload(rows: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(rows)
    if device.type == "cuda":  # from pinned memory, a copy does not make the host wait
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
