"""A task made ready for planning: its recipe settled, its data probed, its extra splits checked."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.recipe import PRESETS, Recipe, steps_for
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.division import Division
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled, as_given, layout
from reasoning_bench.data.task_calls import fixed_data, hints_of, kinds_of, probe
from reasoning_bench.errors import InputError, blamed_on, unknown
from reasoning_bench.planning import identity
from reasoning_bench.planning.request import merge_recipes
from reasoning_bench.plugins.configured import ConfiguredPlugin, changed_values
from reasoning_bench.specs import syntax
from reasoning_bench.specs.parameters import instantiate, typed_values, values_of
from reasoning_bench.store.record import ORDINARY

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class HarderSplit:
    """One more test split."""

    task: Task
    spec: str
    source: str  # a hash of the task's code, parameters and first problems


class PreparedTask:
    def __init__(
        self,
        configured: ConfiguredPlugin[Task],
        preset: str,
        overrides: Mapping[str, Any],
        tests: Iterable[ConfiguredPlugin[Task]] = (),
        harder: bool = True,
    ) -> None:
        self.configured, self.task, self.preset = configured, configured.plugin, preset
        self.kinds, self.hints = kinds_of(self.task), hints_of(self.task)
        with blamed_on(f"the recipe of task {configured.name!r}"):
            own = merge_recipes(self.task.recipe(preset))
            suggestions = self.task.suggestions(preset).items()
            self.suggestions = [(syntax.parse(key), dict(values)) for key, values in suggestions]
        self.task_lr, self.user_lr = own.get("lr"), overrides.get("lr")
        self.recipe = self._recipe(own, overrides)
        self.problems = self.recipe.train_size + self.recipe.validation_size + self.recipe.test_size
        self.example = probe(self.task, self.problems)
        self.source = identity.of_task(self.task, self.example)
        with blamed_on(f"the hints of task {configured.name!r}"):
            self.encoding_hash = identity.of_encoding(self.example, self.hints)
        self.harder = self._declared() if harder else {}
        for test in tests:
            with blamed_on(f"cannot test {configured.label!r} on {test.label!r}"):
                self.harder[test.label] = self.compatible(test.plugin)

    def example_shape(self) -> Shape:
        """What an architecture would be told if the first problems were all there is."""
        return Encoding.fit(self.example, self.hints).shape({"train": self.example}, self.hints)

    def suggested(self, spec: syntax.Spec) -> dict[str, Any] | None:
        """The task's suggestions for this spec, the most specific last; None if it has none."""
        given = {(key, syntax.as_text(value)) for key, value in spec.values.items()}
        fitting = [
            values
            for key, values in sorted(self.suggestions, key=lambda pair: len(pair[0].values))
            if key.name == spec.name and given.issuperset(key.values.items())
        ]
        return {key: one for values in fitting for key, one in values.items()} if fitting else None

    def add_size(self, objects: int) -> bool:
        """Add the split `size-N`, and say whether the task can be resized."""
        with blamed_on(f"cannot test {self.configured.label!r} at size {objects:,}"):
            if (other := self.task.resized(objects)) is None:
                return False
            before = values_of(self.task)
            changed = {k: x for k, x in values_of(other).items() if x is not before.get(k)}
            typed_values(type(other), changed)  # refuses what is out of range
            self.harder[f"size-{objects}"] = self.compatible(other)
        return True

    def compatible(self, other: Task) -> HarderSplit:
        """`other` as a test split, if a network for this task can read and answer it."""
        if not isinstance(other, Task):
            raise InputError(f"a harder split must be a task, not {other!r}")
        other = other.as_test_of(self.task)
        example = probe(other, self.recipe.harder_size)
        if example.kinds != self.kinds:
            raise InputError(
                f"its answers are {as_given(example.kinds)}, "
                f"but training has {as_given(self.kinds)}"
            )
        mine, theirs = _columns(self.task, self.example), _columns(other, example)
        named = bool(self.hints.columns and hints_of(other).columns)
        if layout(example.problems) != layout(self.example.problems) or (named and mine != theirs):
            raise InputError(f"its problems are {theirs}, but training has {mine}")
        name = syntax.normal_name(other.name)
        return HarderSplit(
            other, syntax.write(name, changed_values(other)), identity.of_task(other, example)
        )

    def _recipe(self, own: Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
        defaults = dict(PRESETS[self.preset])
        if (whole := fixed_data(self.task)) is not None:
            held_out = {key: size for key, size in {**own, **overrides}.items() if "_size" in key}
            for key, size in Division(self.task, whole).default_sizes(held_out).items():
                defaults[key] = min(size, defaults.get(key, size))
        values = merge_recipes(defaults, own, overrides)
        if (epochs := values.pop("epochs", None)) is not None:
            values["steps"] = steps_for(epochs, Recipe(**values))
        return instantiate(Recipe, values)

    def _declared(self) -> dict[str, HarderSplit]:
        with blamed_on(f"the harder splits of task {self.configured.name!r}"):
            declared = dict(self.task.harder())
            for name in declared.keys() & set(ORDINARY):
                raise InputError(f"the name {name!r} belongs to an ordinary split")
            if self.task.headline not in ("test", *declared):
                raise unknown("headline split", self.task.headline, ["test", *declared])
        usable = {}
        for name, task in declared.items():
            try:
                usable[str(name)] = self.compatible(task)
            except InputError as error:
                logger.warning(
                    "The split %r of %s is left out: %s", name, self.configured.label, error
                )
        return usable


def _columns(task: Task, example: Labelled) -> str:
    nodes, edges, context = layout(example.problems)
    names = [one if isinstance(one, str) else one.name for one in hints_of(task).columns]
    columns = f"{nodes} columns" + (f" ({', '.join(names)})" if names else "")
    form = (
        f"sets with {columns}" if edges is None else f"graphs with {columns} and {edges} on edges"
    )
    return form + f", and {context} of context" * bool(context)
