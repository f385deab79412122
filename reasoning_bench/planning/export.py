"""A split's problems, exactly as a run with the same seed draws them."""

from dataclasses import replace
from typing import Annotated, Any

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import Count
from reasoning_bench.data.draw import SPLITS, draw, draw_split, memory_needed
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.planner import Planner
from reasoning_bench.specs.parameters import convert
from reasoning_bench.specs.syntax import normal_name


def exported(planner: Planner, count: object, seed: object, split: str) -> Labelled:
    """The first `count` problems of a split, which is made longer if need be."""
    size: int = convert("count", count, Count)
    number: int = convert("seed", seed, Annotated[int, Range(0, 2**32)])
    prepared, *others = planner.prepared_tasks(harder=normal_name(split) not in SPLITS)
    if others:
        raise InputError("one task is exported at a time")
    task, recipe = prepared.task, prepared.recipe
    memory_needed(task.name, prepared.example, size)
    if split in prepared.harder:
        avoid = None if recipe.overlap else draw(task, recipe, number).seen
        return draw_split(prepared.harder[split].task, split, size, number, avoid)[0]
    if (name := normal_name(split)) not in SPLITS:
        raise unknown("split", split, [*SPLITS, *prepared.harder])
    sizes: dict[str, Any] = {f"{later}_size": 0 for later in SPLITS[SPLITS.index(name) + 1 :]}
    sizes[f"{name}_size"] = size  # later splits cannot change this one, so they are not drawn
    return draw(task, replace(recipe, **sizes), number).splits[name]
