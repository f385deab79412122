"""Dividing a fixed data set into its three splits."""

from collections.abc import Mapping

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.data.repeats import contradicts, first_copies
from reasoning_bench.data.task_calls import hints_of, stream
from reasoning_bench.errors import InputError, blamed_on, unknown

HELD_OUT_SHARE = 0.1  # for testing and again for validation
SPELLINGS = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation"}


class Division:
    """A task's own test and validation problems stay as they are. The rest is dealt by the seed."""

    def __init__(self, task: Task, whole: Labelled, overlap: bool = False) -> None:
        self.task, self.whole, self.overlap = task, whole, overlap
        self.firsts, names = _first_copies(task, whole), _own_names(task, len(whole))
        self.own: dict[str, Array] = {}
        free = np.ones(len(whole), bool)
        for name in ("test", "validation"):
            if len(rows := np.flatnonzero((names == name) & free)):
                self.own[name] = rows
                free &= overlap or ~np.isin(self.firsts, self.firsts[rows])
        self.rest = np.flatnonzero((names == "train") & free)
        if not overlap:
            self.rest = np.sort(self.rest[np.unique(self.firsts[self.rest], return_index=True)[1]])

    def default_sizes(self, chosen: Mapping[str, int]) -> dict[str, int]:
        """The sample counts, of which the user has `chosen` some."""
        if (total := len(self.rest)) < (needed := 3 - len(self.own)):
            raise InputError(
                f"task {self.task.name!r} has {total} distinct problems"
                + " outside its held-out splits" * bool(self.own)
                + f"; three splits need {needed}"
            )
        share, sizes = max(1, int(total * HELD_OUT_SHARE)), {}
        for name in ("test", "validation"):
            key = f"{name}_size"
            sizes[key] = chosen.get(key, len(self.own[name]) if name in self.own else share)
            total -= 0 if name in self.own else sizes[key]
        return sizes | {"train_size": max(1, total)}

    def rows(self, sizes: Mapping[str, int], seed: int) -> dict[str, Array]:
        dealt = {name: count for name, count in sizes.items() if name not in self.own}
        own = {name: self.own[name][:count] for name, count in sizes.items() if name not in dealt}
        for pool, wanted in [(self.rest, dealt), *((self.own[x], {x: sizes[x]}) for x in own)]:
            if sum(wanted.values()) > len(pool):
                terms = " + ".join(f"{name}_size {count:,}" for name, count in wanted.items())
                raise InputError(
                    f"task {self.task.name!r} has {len(pool):,} problems, too few for {terms}"
                )
        order = stream(seed, self.task.name, "division").permutation(self.rest)
        parts = np.split(order, np.cumsum(list(dealt.values()), dtype=int))
        return own | dict(zip(dealt, parts, strict=False))

    def pool(self, sizes: Mapping[str, int]) -> int:
        """The number of problems from which every seed takes its test problems."""
        return sizes["test"] if "test" in self.own else len(self.rest)

    def note(self, sizes: Mapping[str, int]) -> str:
        whole, firsts = self.whole, self.firsts
        ordered, graphs = bool(hints_of(self.task).ordered), whole.problems.edges is not None
        form = [["sets", "sequences"], ["graphs", "graphs with numbered nodes"]][graphs][ordered]
        shares = ", ".join(
            f"{count:,} for {name}" + " as given" * (name in self.own)
            for name, count in reversed(list(sizes.items()))
        )
        note = f"{len(whole):,} problems were read as {form}, with {as_given(whole.kinds)}: "
        used = np.concatenate([self.rest, *self.own.values()])
        repeats = np.ones(len(whole), bool)
        repeats[np.unique(firsts) if self.overlap else used] = False
        if not repeats.any():
            return f"{note}{shares}."
        return (
            f"{note}{shares}. Repeats {'kept' if self.overlap else 'dropped'}: {repeats.sum():,}, "
            f"of which {contradicts(whole, firsts).sum():,} contradict the first copy's answer."
        )


def _own_names(task: Task, count: int) -> Array:
    """[problems]: the split that the task puts each in, and "train" if it leaves that open."""
    with blamed_on(f"task {task.name!r}"):
        if (given := task.dataset_splits()) is None:
            return np.full(count, "train")
        if (names := np.asarray(given).astype(str)).shape != (count,):
            raise InputError(f"split needs a name for each of its {count:,} problems")
        distinct, places = np.unique(np.char.lower(np.char.strip(names)), return_inverse=True)
        spelt, known = (
            [SPELLINGS.get(x, x) for x in distinct.tolist()],
            {"test", *SPELLINGS.values()},
        )
        for name in sorted(set(spelt) - known):
            raise unknown("split", name, known)
        return np.asarray(np.array(spelt)[places])


def _first_copies(task: Task, whole: Labelled) -> Array:
    """Where it is not known whether order matters, and it seems to, this is an error."""
    ordered = hints_of(task).ordered
    firsts = first_copies(whole, bool(ordered))
    if ordered is None and len(np.unique(firsts)) < len(whole):
        as_numbered, rows = first_copies(whole, True), np.arange(len(whole))
        reordered = (as_numbered == rows) & (firsts != rows)
        differing, total = reordered & contradicts(whole, firsts), len(np.unique(as_numbered))
        many = whole.problems.edges is None and reordered.sum() > 0.1 * total
        if many or differing.sum() > 0.01 * total:
            raise InputError(
                f"task {task.name!r}: {reordered.sum():,} of its {total:,} problems are others "
                f"with their objects reordered, {differing.sum():,} of them with another answer. "
                "Add ordered=true to the spec if order matters, or ordered=false if it does not."
            )
    return firsts
