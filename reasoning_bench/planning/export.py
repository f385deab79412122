"""A split's problems, exactly as a run with the same seed draws them."""

from dataclasses import replace
from typing import Annotated

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import Count
from reasoning_bench.data.draw import SPLITS, draw, draw_harder, draw_split
from reasoning_bench.data.labelled import Labelled, join
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.planner import Planner
from reasoning_bench.specs.parameters import convert
from reasoning_bench.specs.syntax import normal_name


def exported(planner: Planner, count: object, seed: object, split: str) -> tuple[Labelled, Hints]:
    """The first `count` problems of a split. One that is too short is made longer if it can be."""
    size: int = convert("count", count, Count)
    number: int = convert("seed", seed, Annotated[int, Range(0, 2**32)])
    prepared, *others = planner.prepared_tasks(harder=normal_name(split) not in SPLITS)
    if others:
        raise InputError("one task is exported at a time")
    task, recipe = prepared.task, prepared.recipe
    memory_needed(task.name, prepared.example, size)
    name = split if split in prepared.harder else normal_name(split)
    if name not in (known := [*SPLITS, *prepared.harder]):
        raise unknown("split", split, known)
    if name in prepared.harder:
        longer, ordinary = replace(recipe, harder_size=size), draw(task, recipe, number)
        drawn = draw_harder(prepared.harder[name].task, name, longer, number, ordinary)
    elif size <= getattr(recipe, f"{name}_size") or task.dataset() is not None:
        drawn = draw(task, recipe, number, SPLITS.index(name) + 1)
    else:
        rest = [x for key, x in draw(task, recipe, number).splits.items() if key != name]
        drawn = draw_split(task, name, size, number, [] if recipe.overlap else rest)
    if size > len(data := drawn.splits[name]):
        raise InputError(
            f"the split {name!r} of {prepared.configured.label} has {len(data):,} problems, not "
            f"{size:,}. Ask for fewer, or move its bounds as in --set test_size=N."
        )
    return join([data.take(slice(size))]), prepared.hints
