"""A task made ready for planning: its recipe settled, examples drawn and harder splits checked."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.hints import all_column_names
from reasoning_bench.contracts.recipe import PRESETS, Recipe, steps_for
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled, as_given, layout
from reasoning_bench.data.partition import Partition
from reasoning_bench.data.task_calls import example_problems, fixed_data, hints_of, kinds_of
from reasoning_bench.data.traces import trace_kinds_of
from reasoning_bench.errors import InputError, blamed_on, unknown
from reasoning_bench.planning import hashes
from reasoning_bench.planning.about import about_task
from reasoning_bench.planning.recipes import merge_recipes
from reasoning_bench.planning.shifts import problems_in, resized, shifts_of
from reasoning_bench.planning.suggestions import Suggestions
from reasoning_bench.plugins.configured import ConfiguredPlugin, changed_values, is_built_in
from reasoning_bench.specs import syntax
from reasoning_bench.specs.parameters import as_json, instantiate, values_of
from reasoning_bench.store.evaluation import ORDINARY
from reasoning_bench.store.labels import About, PublishedScore
from reasoning_bench.store.paths import relative_paths
from reasoning_bench.store.spec import PluginSpec

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class HarderSplit:
    """One more test split."""

    task: Task
    spec: str
    task_hash: str
    examples: Labelled
    is_fixed: bool  # then it has all the problems there are, whatever the recipe says
    problems: int
    seconds_each: float  # that drawing one problem took, among the examples
    is_shift: bool = False


class PreparedTask:
    """All that is known about a task before any seed's data is drawn."""

    def __init__(
        self,
        configured: ConfiguredPlugin[Task],
        preset: str,
        overrides: Mapping[str, Any],
        tests: Iterable[ConfiguredPlugin[Task]] = (),
        harder: bool = True,
        out: Path = Path("runs"),
    ) -> None:
        """`overrides` are the user's recipe keys. Without `harder`, it has only the `tests`."""
        self.configured = configured
        self.task = configured.plugin
        self.preset = preset
        self.overrides = dict(overrides)
        self.out = out
        self.kinds = kinds_of(self.task)
        self.hints = hints_of(self.task)

        with blamed_on(f"the recipe of task {configured.name!r}"):
            self.own_recipe = merge_recipes(self.task.recipe(preset))
            self.suggestions = Suggestions(self.task.suggestions(preset))
        self.recipe = self._settled_recipe()
        self.problems = self.recipe.train_size + self.recipe.validation_size + self.recipe.test_size

        parameters = relative_paths(configured.parameters, out)
        version = str(self.task.version)
        self.spec = PluginSpec(name=configured.name, version=version, parameters=parameters)
        self.examples = example_problems(self.task, self.problems)  # the same for every seed
        self.task_hash = hashes.of_task(self.task, parameters, self.examples)
        with blamed_on(f"the hints of task {configured.name!r}"):
            self.examples_hash = hashes.of_encoded(self.examples, self.hints)

        self.harder = self._declared_splits() if harder else {}
        self._own_splits = ["test", *self.harder]
        self.shifts_asked = False
        for test in tests:
            with blamed_on(f"cannot test {configured.label!r} on {test.label!r}"):
                self.harder[test.label] = self.compatible(test.plugin)

    @property
    def headline(self) -> str:
        """Name the split on which gaps are stated."""
        return self.task.headline if self.task.headline in self.harder else "test"

    @property
    def tasks(self) -> list[Task]:
        """List the task, and that of each harder split."""
        return [self.task, *(split.task for split in self.harder.values())]

    @property
    def training_size(self) -> int:
        """Count the objects of the largest example of a training problem."""
        return int(self.examples.problems.sizes.max())

    @cached_property
    def shifts(self) -> dict[str, Task]:
        """Give the task of each shift, by name. A harder split keeps a name that both have."""
        with blamed_on(f"the shifts of task {self.configured.name!r}"):
            found = shifts_of(self.task, self.training_size)
            _refuse_ordinary_names(found)
        return {name: task for name, task in found.items() if name not in self._own_splits}

    @property
    def splits_to_pass(self) -> list[str]:
        """List the splits that decide whether a network has learnt the task, if it has shifts."""
        if not self.shifts:
            return []
        return [*self._own_splits, *self.shifts]

    @cached_property
    def about(self) -> About:
        """Describe the task for a report."""
        return about_task(self.task, self.examples, self.hints)

    @cached_property
    def undeclared_hash(self) -> str | None:
        """Hash what can change about the task without its version. A built-in sampler has none."""
        if is_built_in(self.task) and self.task.dataset() is None:
            return None
        return hashes.of_examples_and_judge(self.examples_hash, self.task)

    @cached_property
    def traces_hash(self) -> str | None:
        """Hash the task's traces, if it has any. That also refuses faulty ones."""
        if not trace_kinds_of(self.task):
            return None
        return hashes.of_traces(self.task, self.examples)

    def published(self) -> list[PublishedScore]:
        """List the task's published scores, which hold only for its default parameters."""
        if changed_values(self.task):
            return []
        with blamed_on(f"the published figures of task {self.task.name!r}"):
            return [PublishedScore(**asdict(figure)) for figure in self.task.published]

    def example_shape(self) -> Shape:
        """Give the shape that an architecture would get if the examples were all there is."""
        encoding = Encoding.fit(self.examples, self.hints)
        return encoding.shape({"train": self.examples}, self.hints)

    def add_size(self, objects: int) -> bool:
        """Add the split `size-N`, and say whether the task can be resized."""
        with blamed_on(f"cannot test {self.configured.label!r} at size {objects:,}"):
            other = resized(self.task, objects)
            if other is None:
                return False
            self.harder[f"size-{objects}"] = self.compatible(other)
        return True

    def add_shift(self, name: str) -> None:
        """Add one shift to the splits. One that does not fit is an error, as it would be passed."""
        with blamed_on(f"the shift {name!r} of task {self.configured.name!r}"):
            if name in self.harder:
                raise InputError("another test has that name; rename it")
            split = self.compatible(self.shifts[name])
        problems = split.problems
        if not split.is_fixed:
            problems = problems_in(name, self.recipe.harder_size)
        self.harder[name] = replace(split, problems=problems, is_shift=True)

    def add_shifts(self) -> None:
        """Add every shift to the splits, and so ask for a verdict."""
        self.shifts_asked = True
        for name in self.shifts:
            self.add_shift(name)

    def compatible(self, other: object) -> HarderSplit:
        """Make a test split of `other`, if a network for this task can read and answer it."""
        if not isinstance(other, Task):
            raise InputError(f"a harder split must be a task, not {other!r}")
        task = other.as_test_of(self.task)
        start = time.perf_counter()
        examples = example_problems(task, self.recipe.harder_size)
        seconds_each = (time.perf_counter() - start) / len(examples)
        if examples.kinds != self.kinds:
            raise InputError(
                f"its answers are {as_given(examples.kinds)}, "
                f"but training has {as_given(self.kinds)}"
            )
        mine = _describe_problems(self.task, self.examples)
        theirs = _describe_problems(task, examples)
        same_layout = layout(examples.problems) == layout(self.examples.problems)
        my_names = _column_names(self.task)
        their_names = _column_names(task)
        other_names = my_names and their_names and my_names != their_names
        if other_names or not same_layout:
            raise InputError(f"its problems are {theirs}, but training has {mine}")

        is_fixed = task.dataset() is not None
        problems = len(examples) if is_fixed else self.recipe.harder_size
        name = syntax.normal_name(task.name)
        spec = syntax.write(name, relative_paths(changed_values(task), self.out))
        parameters = relative_paths(as_json(values_of(task)), self.out)
        task_hash = hashes.of_task(task, parameters, examples)
        return HarderSplit(task, spec, task_hash, examples, is_fixed, problems, seconds_each)

    def _settled_recipe(self) -> Recipe:
        """Merge the preset, the task's recipe and the user's keys. The later wins."""
        defaults = dict(PRESETS[self.preset])
        whole = fixed_data(self.task)
        if whole is not None:
            chosen = self.own_recipe | self.overrides
            chosen_sizes = {key: size for key, size in chosen.items() if key.endswith("_size")}
            for key, size in Partition(self.task, whole).default_sizes(chosen_sizes).items():
                defaults[key] = min(size, defaults.get(key, size))
        values = merge_recipes(defaults, self.own_recipe, self.overrides)
        epochs = values.pop("epochs", None)
        if epochs is not None:
            values["steps"] = steps_for(epochs, Recipe(**values))
        return instantiate(Recipe, values)

    def _declared_splits(self) -> dict[str, HarderSplit]:
        with blamed_on(f"the harder splits of task {self.configured.name!r}"):
            declared = dict(self.task.harder())
            _refuse_ordinary_names(declared)
            if self.task.headline not in ("test", *declared):
                raise unknown("headline split", self.task.headline, ["test", *declared])
        usable = {}
        for name, task in declared.items():
            try:
                usable[str(name)] = self.compatible(task)
            except InputError as error:
                label = self.configured.label
                logger.warning("The split %r of %s is left out: %s", name, label, error)
        return usable


def _refuse_ordinary_names(names: Iterable[str]) -> None:
    for name in names:
        if name in ORDINARY:
            raise InputError(f"the name {name!r} belongs to an ordinary split")


def _column_names(task: Task) -> list[str]:
    return all_column_names(hints_of(task))


def _describe_problems(task: Task, examples: Labelled) -> str:
    node_columns, edge_columns, context_columns = layout(examples.problems)
    columns = f"{node_columns} columns"
    names = _column_names(task)
    if names:
        columns += f" ({', '.join(names)})"
    text = f"sets with {columns}"
    if edge_columns is not None:
        text = f"graphs with {columns} and {edge_columns} on edges"
    if context_columns:
        text += f", and {context_columns} of context"
    return text
