"""Drawing a task's data, by the rules of a fair comparison.

Each chunk of each split has its own random stream, so splits and seeds are independent, and a
smaller training set is the start of a larger one. A problem of an earlier split is dropped.
"""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled, as_given, join
from reasoning_bench.data.repeats import Seen, contradicts, first_copies
from reasoning_bench.data.task_calls import fixed_data, hints_of, memory_needed, sample, stream
from reasoning_bench.errors import InputError, blamed_on

SPLITS = ("test", "validation", "train")  # in the order in which they are drawn
HELD_OUT_SHARE = 0.1  # of a fixed data set, for testing and again for validation
WORTH_A_NOTE = 0.01  # the share of a split's problems that may be dropped without a word


@dataclass(frozen=True, eq=False)
class Dataset:
    """Splits of one task and seed."""

    splits: dict[str, Labelled]
    notes: list[str]  # whatever was decided about the data on the way
    pool: int | None = None  # for a fixed data set, the problems from which all seeds choose


def fixed_sizes(task: Task, whole: Labelled, chosen: Mapping[str, int]) -> dict[str, int]:
    """The default sample counts for a fixed data set, whose repeated problems count once."""
    total = len(np.unique(_first_copies(task, whole)))
    if total < 3:
        raise InputError(f"task {task.name!r} has {total} distinct problems; three splits need 3")
    share = max(1, int(total * HELD_OUT_SHARE))
    sizes = {key: chosen.get(key, share) for key in ("test_size", "validation_size")}
    return sizes | {"train_size": max(1, total - sum(sizes.values()))}


def draw(task: Task, recipe: Recipe, seed: int, splits: int = len(SPLITS)) -> Dataset:
    """Draw test, validation and training problems in that order, or only the first `splits`."""
    counts = (recipe.test_size, recipe.validation_size, recipe.train_size)
    sizes = dict(zip(SPLITS[:splits], counts, strict=False))
    if (whole := fixed_data(task)) is not None:
        return _divide(task, whole, sizes, seed, recipe.overlap)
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


def _divide(
    task: Task, whole: Labelled, sizes: dict[str, int], seed: int, overlap: bool
) -> Dataset:
    firsts = _first_copies(task, whole)
    distinct = np.unique(firsts)
    usable = np.arange(len(whole)) if overlap else distinct
    if sum(sizes.values()) > len(usable):
        wanted = " + ".join(f"{name}_size {count:,}" for name, count in sizes.items())
        raise InputError(f"task {task.name!r} has {len(usable):,} problems, too few for {wanted}")
    order = stream(seed, task.name, "division").permutation(usable)
    rows = dict(zip(sizes, np.split(order, np.cumsum(list(sizes.values()))), strict=False))
    splits = {name: _joined(task, name, [whole.take(chosen)]) for name, chosen in rows.items()}

    ordered, graphs = bool(hints_of(task).ordered), whole.problems.edges is not None
    form = [["sets", "sequences"], ["graphs", "graphs with numbered nodes"]][graphs][ordered]
    shares = ", ".join(f"{count:,} for {name}" for name, count in reversed(sizes.items()))
    note = f"{len(whole):,} problems were read as {form}, with {as_given(whole.kinds)}: {shares}."
    if repeats := len(whole) - len(distinct):
        note += f" Repeats {'kept' if overlap else 'dropped'}: {repeats:,}"
        note += (
            f", of which {contradicts(whole, firsts).sum():,} contradict the first copy's answer."
        )
    return Dataset(splits, [note], len(usable))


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
