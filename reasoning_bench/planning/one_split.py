"""One split of one task, exactly as a run with the same seed draws it."""

from functools import cached_property
from typing import Annotated

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import Count
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import SPLITS, Dataset, draw, draw_split, seen_in_training
from reasoning_bench.data.labelled import Labelled, join
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.specs.conversion import convert
from reasoning_bench.specs.syntax import normal_name
from reasoning_bench.store.evaluation import SIZED


class OneSplit:
    """An ordinary split, a harder one or a shift, which is drawn when it is first asked for."""

    def __init__(self, prepared: PreparedTask, split: str, seed: object) -> None:
        self.prepared = prepared
        self.seed: int = convert("seed", seed, Annotated[int, Range(0, 2**32)])
        self.name = _added(prepared, split)
        self.harder = prepared.harder.get(self.name)
        self.task = self.harder.task if self.harder else prepared.task
        self.size_key = "harder_size" if self.harder else f"{self.name}_size"  # in the recipe

    @cached_property
    def ordinary(self) -> Dataset:
        """Draw the training, validation and test problems."""
        return draw(self.prepared.task, self.prepared.recipe, self.seed)

    @cached_property
    def drawn(self) -> Dataset:
        """Draw the data set that holds this split, and perhaps others."""
        if not self.harder:
            return self.ordinary
        return self._drawn_with_at_least(self.harder.problems)

    @property
    def data(self) -> Labelled:
        """Give the split's problems and answers."""
        return self.drawn.splits[self.name]

    @property
    def traced(self) -> Task | None:
        """Give the split's task if the recipe asks for its traces, and otherwise None."""
        return None if self.prepared.recipe.traces == "none" else self.task

    def first(self, count: object) -> Labelled:
        """Draw the first `count` problems. A split that is too short grows, if it can."""
        size: int = convert("count", count, Count)
        memory_needed(self.task.name, self.prepared.examples, size)
        data = self._drawn_with_at_least(size).splits[self.name]
        if size > len(data):
            raise InputError(
                f"the split {self.name!r} of {self.prepared.configured.label} has {len(data):,} "
                f"problems, not {size:,}. Ask for fewer, or move its bounds "
                "as in --set test_size=N."
            )
        return join([data.take(slice(size))])  # joining trims the padding

    def _drawn_with_at_least(self, size: int) -> Dataset:
        recipe = self.prepared.recipe
        if self.harder:
            seen = seen_in_training(self.ordinary, recipe)
            return draw_split(self.task, self.name, size, self.seed, seen)
        if size <= getattr(recipe, self.size_key) or self.task.dataset() is not None:
            return draw(self.task, recipe, self.seed, SPLITS.index(self.name) + 1)
        others = []
        if not recipe.overlap:
            others = [split for name, split in self.ordinary.splits.items() if name != self.name]
        return draw_split(self.task, self.name, size, self.seed, others)


def _added(prepared: PreparedTask, split: str) -> str:
    """Find the name of a split, and add it to the task if it is a size or a shift."""
    names = (split, normal_name(split))
    for name in names:
        if name in SPLITS or name in prepared.harder:
            return name
    for name in names:
        sized = SIZED.fullmatch(name)
        if sized and prepared.add_size(int(sized[1])):
            return name
        if name in prepared.shifts:
            prepared.add_shift(name)
            return name
    raise unknown("split", split, [*SPLITS, *prepared.harder, *prepared.shifts])
