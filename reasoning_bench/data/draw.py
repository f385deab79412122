"""Drawing a task's data, by the rules of a fair comparison.

Each chunk of each split has its own random stream, so splits and seeds are independent, and a
smaller training set is the start of a larger one. A problem of an earlier split is dropped.
"""

import hashlib
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import psutil

from reasoning_bench.contracts.answers import Answer, Array, Classes, Number
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled, checked, fingerprints, join
from reasoning_bench.errors import InputError, blamed_on

CHUNK = 1_000
SPLITS = ("test", "validation", "train")  # in the order in which they are drawn
HELD_OUT_SHARE = 0.1  # of a fixed data set, for testing and again for validation
PROBE_PROBLEMS, PROBE_BYTES = 256, 2**20
# A cell holds its data three times over: raw in the main process, raw and encoded in its worker.
COPIES = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """The three ordinary splits of one task and seed."""

    kind: Answer
    splits: dict[str, Labelled]
    seen: Array  # fingerprints of the training and validation problems


def stream(seed: int, *keys: str | int) -> np.random.Generator:
    """A random stream that is independent of every other seed's and key's."""
    words = [int.from_bytes(hashlib.sha256(str(key).encode()).digest()[:4]) for key in keys]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=words))


def kind_of(task: Task) -> Answer:
    with blamed_on(f"task {task.name!r}"):
        kind: object = task.answer()
        if not isinstance(kind, Classes | Number):
            raise InputError(f"answer() must return rb.Classes(n) or rb.Number(), not {kind!r}")
        return kind


def hints_of(task: Task) -> Hints:
    with blamed_on(f"task {task.name!r}"):
        hints: object = task.hints()
        if not isinstance(hints, Hints):
            raise InputError(f"hints() must return rb.Hints(...), not {hints!r}")
        return hints


def sample(task: Task, rng: np.random.Generator, count: int) -> Labelled:
    """`task.sample`, checked."""
    kind = kind_of(task)
    with blamed_on(f"task {task.name!r}"):
        return checked(task.sample(rng, count), kind, count)


def fixed_data(task: Task) -> Labelled | None:
    """All the problems of a task that has a fixed data set."""
    kind = kind_of(task)
    with blamed_on(f"task {task.name!r}"):
        whole = task.dataset()
        return None if whole is None else checked(whole, kind)


def probe(task: Task, problems: int) -> Labelled:
    """A few problems, the same for every seed, or all of a fixed data set.

    It also refuses, before anything large is allocated, if `problems` of them would not fit.
    """
    if (whole := fixed_data(task)) is not None:
        return whole
    one = sample(task, stream(0, task.name, "probe"), 1)
    memory_needed(task.name, one, problems)
    count = min(PROBE_PROBLEMS, 1 + PROBE_BYTES // one.nbytes())
    few = sample(task, stream(0, task.name, "probe"), count)
    memory_needed(task.name, few, problems)
    return few


def memory_needed(name: str, example: Labelled, problems: int) -> int:
    """The bytes that a cell needs for this many problems, or an error if the machine lacks them."""
    values = sum(array.size for array in example.arrays().values())
    need = COPIES * max(example.nbytes(), 4 * values) * problems // max(1, len(example))
    if need > (limit := psutil.virtual_memory().total):
        raise InputError(
            f"task {name!r}: {problems:,} problems of {example.problems.nodes.shape[1]:,} objects "
            f"need about {need / 1e9:,.0f} GB, but this machine has {limit / 1e9:,.0f} GB. "
            "Ask for fewer or smaller problems."
        )
    return need


def fixed_sizes(task: Task, whole: Labelled, chosen: Mapping[str, int]) -> dict[str, int]:
    """The default sample counts for a fixed data set, whose repeated problems count once."""
    total = len(np.unique(fingerprints(whole.problems, hints_of(task).ordered)))
    if total < 3:
        raise InputError(f"task {task.name!r} has {total} distinct problems; three splits need 3")
    share = max(1, int(total * HELD_OUT_SHARE))
    sizes = {key: chosen.get(key, share) for key in ("test_size", "validation_size")}
    return sizes | {"train_size": max(1, total - sum(sizes.values()))}


def draw(task: Task, recipe: Recipe, seed: int) -> Dataset:
    """Draw test, validation and training problems, in that order."""
    counts = (recipe.test_size, recipe.validation_size, recipe.train_size)
    sizes = dict(zip(SPLITS, counts, strict=True))
    if (whole := fixed_data(task)) is not None:
        splits, prints = _divide(task, whole, sizes, seed, recipe.overlap)
    else:
        splits, prints = {}, {}
        for name, count in sizes.items():
            earlier = np.concatenate([np.zeros(0, np.uint64), *prints.values()])
            avoid = None if recipe.overlap else earlier
            splits[name], prints[name] = draw_split(task, name, count, seed, avoid)
    return Dataset(kind_of(task), splits, np.concatenate([prints["train"], prints["validation"]]))


def draw_split(
    task: Task, name: str, count: int, seed: int, avoid: Array | None
) -> tuple[Labelled, Array]:
    """`count` problems that are not among the fingerprints `avoid`, and their own fingerprints.

    A task with a fixed data set gives all of it, whatever the count.
    """
    ordered, whole = hints_of(task).ordered, fixed_data(task)
    banned = np.unique(np.zeros(0, np.uint64) if avoid is None else avoid)
    parts, prints, kept, drawn = [], [], 0, 0
    for index in itertools.count():
        chunk = whole or sample(task, stream(seed, task.name, name, index), CHUNK)
        marks = fingerprints(chunk.problems, ordered)
        if len(banned):
            fresh = banned[np.searchsorted(banned, marks).clip(max=len(banned) - 1)] != marks
            drawn += len(chunk) - int(fresh.sum())
            chunk, marks = chunk.take(fresh), marks[fresh]
        parts.append(chunk if whole else chunk.take(slice(count - kept)))
        prints.append(marks[: len(parts[-1])])
        kept, drawn = kept + len(chunk), drawn + len(chunk)
        if kept < drawn / 2:
            raise InputError(
                f"task {task.name!r} has too few distinct problems: {1 - kept / drawn:.0%} of "
                f"those drawn for {name!r} are already in an earlier split. Ask for smaller "
                "splits, or allow it with --set overlap=true."
            )
        if whole or kept >= count:
            break
    with blamed_on(f"task {task.name!r}"):
        return join(parts), np.concatenate(prints)


def _divide(
    task: Task, whole: Labelled, sizes: dict[str, int], seed: int, overlap: bool
) -> tuple[dict[str, Labelled], dict[str, Array]]:
    marks = fingerprints(whole.problems, hints_of(task).ordered)
    usable = np.arange(len(whole)) if overlap else np.sort(np.unique(marks, return_index=True)[1])
    if sum(sizes.values()) > len(usable):
        wanted = " + ".join(f"{name}_size {count:,}" for name, count in sizes.items())
        raise InputError(f"task {task.name!r} has {len(usable):,} problems, too few for {wanted}")
    order = stream(seed, task.name, "division").permutation(usable)
    rows = dict(zip(sizes, np.split(order, np.cumsum(list(sizes.values()))), strict=False))
    splits = {name: join([whole.take(chosen)]) for name, chosen in rows.items()}
    return splits, {name: marks[chosen] for name, chosen in rows.items()}
