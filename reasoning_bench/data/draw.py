"""Drawing a task's data, by the rules of a fair comparison.

Each chunk of each split has its own random stream, so splits and seeds are independent, and a
smaller training set is the start of a larger one. A problem of an earlier split is dropped.
"""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.division import Division
from reasoning_bench.data.labelled import Labelled, join
from reasoning_bench.data.repeats import Seen
from reasoning_bench.data.task_calls import fixed_data, hints_of, memory_needed, sample, stream
from reasoning_bench.errors import InputError, blamed_on

SPLITS = ("test", "validation", "train")  # in the order in which they are drawn
WORTH_A_NOTE = 0.01  # the share of a split's problems that may be dropped without a word


@dataclass(frozen=True, eq=False)
class Dataset:
    """Splits of one task and seed."""

    splits: dict[str, Labelled]
    notes: list[str]  # whatever was decided about the data on the way
    pool: int | None = None  # for a fixed data set, the problems from which all seeds choose


def draw(task: Task, recipe: Recipe, seed: int, splits: int = len(SPLITS)) -> Dataset:
    """Draw test, validation and training problems in that order, or only the first `splits`."""
    counts = (recipe.test_size, recipe.validation_size, recipe.train_size)
    sizes = dict(zip(SPLITS[:splits], counts, strict=False))
    if (whole := fixed_data(task)) is not None:
        division = Division(task, whole, recipe.overlap)
        rows = division.rows(sizes, seed)
        taken = {name: _joined(task, name, [whole.take(rows[name])]) for name in sizes}
        return Dataset(taken, [division.note(sizes)], division.pool(sizes))
    drawn = Dataset({}, [])
    for name, count in sizes.items():
        earlier = [] if recipe.overlap else list(drawn.splits.values())
        one = draw_split(task, name, count, seed, earlier)
        drawn = Dataset(drawn.splits | one.splits, drawn.notes + one.notes)
    return drawn


def draw_harder(task: Task, name: str, recipe: Recipe, seed: int, ordinary: Dataset) -> Dataset:
    """A harder split, without any problem that training or validation saw."""
    seen = [] if recipe.overlap else [ordinary.splits[one] for one in ("train", "validation")]
    return draw_split(task, name, recipe.harder_size, seed, seen)


def draw_split(task: Task, name: str, count: int, seed: int, avoid: list[Labelled]) -> Dataset:
    """`count` problems that are not in `avoid`. A fixed data set gives all that it has."""
    with blamed_on(f"task {task.name!r}"):
        task = task.held_out() if name in ("validation", "test") else task
    seen, whole = Seen(bool(hints_of(task).ordered), *avoid), fixed_data(task)
    parts, kept, dropped = [], Counter[int](), Counter[int]()  # the last two by size
    for index in itertools.count():
        chunk = whole or sample(task, stream(seed, task.name, name, index), task.problems_per_draw)
        memory_needed(task.name, chunk, len(whole) if whole else count)
        repeated, missing = seen.holds(chunk), count - kept.total()
        parts.append(chunk.take(np.flatnonzero(~repeated)[: None if whole else missing]))
        kept.update(chunk.problems.sizes[~repeated].tolist())
        dropped.update(chunk.problems.sizes[repeated].tolist())
        if (share := dropped.total() / (kept + dropped).total()) > 0.5:
            raise InputError(
                f"task {task.name!r} has too few distinct problems: {share:.0%} of "
                f"those drawn for {name!r} are already in an earlier split. Ask for smaller "
                "splits, or allow it with --set overlap=true."
            )
        if whole or kept.total() >= count:
            break
    thinned = sorted(size for size, number in dropped.items() if number > kept[size])
    which = f", and most of those with {', '.join(map(str, thinned))} objects" * bool(thinned)
    note = (
        f"Keeping the splits apart dropped {share:.1%} of the problems drawn for {name!r}{which}; "
        "--set overlap=true keeps them."
    )
    notes = [note] if thinned or share > WORTH_A_NOTE else []
    return Dataset({name: _joined(task, name, parts)}, notes, kept.total() if whole else None)


def _joined(task: Task, split: str, parts: list[Labelled]) -> Labelled:
    with blamed_on(f"task {task.name!r}"):
        data = join(parts)
        for name in data.kinds:
            if not data.scored(name).any():
                raise InputError(f"the split {split!r} has no scored answer for output {name!r}")
        return data
