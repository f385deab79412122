"""Grouping problems of like size, so that a batch costs what its own problems need."""

from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.problems import Array

SIZE_STEP = 1.15  # between the sizes of two buckets; at n³, padding then adds at most a half
MIXABLE = 2  # sizes within this factor share batches rather than leave one short, or if all do
USUAL = 0.95  # an outlier is more than MIXABLE times this quantile
DENSE = 4  # a graph with this many times the mean number of edges is an outlier


@dataclass(frozen=True, eq=False)
class Bucket:
    members: Array  # the indices of its problems, ascending
    objects: int  # to which its batches are padded
    slots: int
    batch_size: int
    typical: bool = True  # whether its batches are a fair sample of the whole split

    def length(self, axis: str) -> int:
        return self.objects if axis == "node" else self.slots


def buckets_of(
    sizes: Array, edge_counts: Array, batch_size: int, mixed: bool = False
) -> list[Bucket]:
    """The largest problems come first. A bucket's batch is short only if it has few problems.

    With `mixed`, only outliers are kept apart. A batch norm needs that, as the statistics of one
    size would hide the size from it.
    """

    def bucket(members: Array, rows: int, typical: bool) -> Bucket:
        return Bucket(
            members, int(sizes[members].max()), int(edge_counts[members].max()), rows, typical
        )

    def dense(members: Array) -> Array:
        counts = edge_counts[members]
        return np.asarray(counts > DENSE * max(counts.mean(), sizes[members].mean()))

    every = np.arange(len(sizes))
    if sizes.max() <= MIXABLE * sizes.min() and not dense(every).any():
        return [bucket(every, batch_size, True)]
    left, usual = np.ones(len(sizes), bool), []
    if mixed:
        large, many = (
            MIXABLE * np.quantile(x, USUAL) for x in (sizes, np.maximum(edge_counts, sizes))
        )
        left = (sizes > large) | (edge_counts > many)
        usual = [bucket(every[~left], batch_size, True)]
    groups = []
    while left.any():
        largest = sizes[left].max()
        near = np.sort(sizes[left & (MIXABLE * sizes >= largest)])[::-1]
        floor = min(largest / SIZE_STEP, near[:batch_size][-1])
        members = np.flatnonzero(left & (sizes >= floor))
        groups += [members[dense(members)], members[~dense(members)]]
        left[members] = False
    return [bucket(x, min(batch_size, len(x)), False) for x in groups if len(x)] + usual
