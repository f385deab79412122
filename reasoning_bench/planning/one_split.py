"""One split of one task, exactly as a run with the same seed draws it."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import Count
from reasoning_bench.data.draw import SPLITS, Dataset, draw, draw_harder, draw_split
from reasoning_bench.data.labelled import Labelled, join
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.specs.parameters import convert
from reasoning_bench.specs.syntax import normal_name
from reasoning_bench.store.record import SIZED


class OneSplit:
    def __init__(self, prepared: PreparedTask, split: str, seed: object) -> None:
        self.seed: int = convert("seed", seed, Annotated[int, Range(0, 2**32)])
        self.prepared = prepared
        self.name = split if split in self.prepared.harder else normal_name(split)
        if self.name not in prepared.harder and (sized := SIZED.fullmatch(self.name)):
            prepared.add_size(int(sized[1]))
        if self.name not in (known := [*SPLITS, *self.prepared.harder]):
            raise unknown("split", split, known)
        self.harder = self.prepared.harder.get(self.name)
        self.task = self.harder.task if self.harder else self.prepared.task
        self.size_key = "harder_size" if self.harder else f"{self.name}_size"

    @cached_property
    def ordinary(self) -> Dataset:
        """The training, validation and test problems."""
        return draw(self.prepared.task, self.prepared.recipe, self.seed)

    @cached_property
    def drawn(self) -> Dataset:
        """It holds this split, and perhaps others."""
        if not self.harder:
            return self.ordinary
        return draw_harder(self.task, self.name, self.prepared.recipe, self.seed, self.ordinary)

    @property
    def data(self) -> Labelled:
        return self.drawn.splits[self.name]

    def first(self, count: object) -> Labelled:
        """The first `count` problems. A split that is too short is made longer if it can be."""
        task, recipe, name = self.task, self.prepared.recipe, self.name
        size: int = convert("count", count, Count)
        memory_needed(task.name, self.prepared.example, size)
        if self.harder:
            longer = replace(recipe, harder_size=size)
            drawn = draw_harder(task, name, longer, self.seed, self.ordinary)
        elif size <= getattr(recipe, self.size_key) or task.dataset() is not None:
            drawn = draw(task, recipe, self.seed, SPLITS.index(name) + 1)
        else:
            rest = [x for key, x in self.ordinary.splits.items() if key != name]
            drawn = draw_split(task, name, size, self.seed, [] if recipe.overlap else rest)
        if size > len(data := drawn.splits[name]):
            raise InputError(
                f"the split {name!r} of {self.prepared.configured.label} has {len(data):,} "
                f"problems, not {size:,}. Ask for fewer, or move its bounds "
                "as in --set test_size=N."
            )
        return join([data.take(slice(size))])
