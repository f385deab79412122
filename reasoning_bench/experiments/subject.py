"""A task made ready for planning: its recipe settled, its data probed, its extra splits checked."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reasoning_bench.contracts.recipe import PRESETS, Recipe, steps_for
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import fixed_data, fixed_sizes, hints_of, kind_of, probe
from reasoning_bench.data.encoding import Encoding, derived_values
from reasoning_bench.data.labelled import Labelled, layout
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.experiments.request import merge_recipes
from reasoning_bench.plugins import specs
from reasoning_bench.plugins.choice import Choice, changed_values
from reasoning_bench.plugins.code import fingerprint
from reasoning_bench.plugins.parameters import as_json, instantiate, values_of
from reasoning_bench.plugins.sources import Parcel
from reasoning_bench.store.record import ORDINARY

logger = logging.getLogger(__name__)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(as_json(parts), sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Harder:
    """One more test split."""

    task: Task
    spec: str
    source: str  # a hash of the task's code, parameters and first problems


class Subject:
    def __init__(
        self,
        choice: Choice[Task],
        preset: str,
        overrides: Mapping[str, Any],
        tests: Iterable[Choice[Task]] = (),
        harder: bool = True,
    ) -> None:
        self.choice, self.task, self.preset = choice, choice.plugin, preset
        self.kind, self.hints = kind_of(self.task), hints_of(self.task)
        with blamed_on(f"the recipe of task {choice.name!r}"):
            own = merge_recipes(self.task.recipe(preset))
            suggestions = self.task.suggestions(preset).items()
            self.suggestions = [(specs.parse(key), dict(values)) for key, values in suggestions]
        self.task_lr, self.user_lr = own.get("lr"), overrides.get("lr")
        self.recipe = self._recipe(own, overrides)
        self.problems = self.recipe.train_size + self.recipe.validation_size + self.recipe.test_size
        self.example = probe(self.task, self.problems)
        self.source = _source(self.task, self.example)
        self.flavour = self._flavour()
        self.harder = self._declared() if harder else {}
        for test in tests:
            with blamed_on(f"cannot test {choice.label!r} on {test.label!r}"):
                self.harder[test.label] = self.compatible(test.plugin)

    @cached_property
    def parcel(self) -> Parcel:
        return Parcel.pack(self.task)

    def suggested(self, spec: specs.Spec) -> dict[str, Any] | None:
        """The task's suggestions for this spec, the most specific last; None if it has none."""
        given = {(key, specs.as_text(value)) for key, value in spec.values.items()}
        fitting = [
            values
            for key, values in sorted(self.suggestions, key=lambda pair: len(pair[0].values))
            if key.name == spec.name and given.issuperset(key.values.items())
        ]
        return {key: one for values in fitting for key, one in values.items()} if fitting else None

    def compatible(self, other: Task) -> Harder:
        """`other` as a test split, if a network for this task can read and answer it."""
        if not isinstance(other, Task):
            raise InputError(f"a harder split must be a task, not {other!r}")
        example = probe(other, self.recipe.harder_size)
        if kind_of(other) != self.kind:
            raise InputError(f"its answers are {kind_of(other)}, but training has {self.kind}")
        mine, theirs = _columns(self.task, self.example), _columns(other, example)
        named = bool(self.hints.columns and hints_of(other).columns)
        if layout(example.problems) != layout(self.example.problems) or (named and mine != theirs):
            raise InputError(f"its problems are {theirs}, but training has {mine}")
        name = specs.normal_name(other.name)
        return Harder(other, specs.write(name, changed_values(other)), _source(other, example))

    def _recipe(self, own: Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
        defaults = dict(PRESETS[self.preset])
        if (whole := fixed_data(self.task)) is not None:
            held_out = {key: size for key, size in {**own, **overrides}.items() if "_size" in key}
            for key, size in fixed_sizes(self.task, whole, held_out).items():
                defaults[key] = min(size, defaults.get(key, size))
        values = merge_recipes(defaults, own, overrides)
        if (epochs := values.pop("epochs", None)) is not None:
            values["steps"] = steps_for(epochs, Recipe(**values))
        return instantiate(Recipe, values)

    def _flavour(self) -> str:
        """A hash of what networks see of the task. It is the same for every seed."""
        with blamed_on(f"the hints of task {self.choice.name!r}"):
            encoding = Encoding.fit(self.example, self.kind, self.hints)
            shape = encoding.shape({"train": self.example}, self.hints)
        # Rounded, as the last bits of a mean may differ between processors.
        codes: list[object] = [
            (code.name, f"{code.centre:.6g} {code.scale:.6g}", code.categories)
            for code in (*encoding.nodes, *(encoding.edges or ()))
        ]
        facts = shape.sort_by, shape.steps, shape.ordered
        if derived := derived_values(self.example.problems, self.hints):
            codes += [hashlib.sha256(x.astype("<f4").tobytes()).hexdigest() for x in derived]
        return digest(self.example.digest(), repr(self.kind), codes, facts)

    def _declared(self) -> dict[str, Harder]:
        with blamed_on(f"the harder splits of task {self.choice.name!r}"):
            declared = dict(self.task.harder())
            for name in declared.keys() & set(ORDINARY):
                raise InputError(f"the name {name!r} belongs to an ordinary split")
        usable = {}
        for name, task in declared.items():
            try:
                usable[str(name)] = self.compatible(task)
            except InputError as error:
                logger.warning("The split %r of %s is left out: %s", name, self.choice.label, error)
        return usable


def _source(task: Task, example: Labelled) -> str:
    code = fingerprint(type(task))
    return digest(task.name, task.version, values_of(task), code, example.digest())


def _columns(task: Task, example: Labelled) -> str:
    nodes, edges = layout(example.problems)
    names = [one if isinstance(one, str) else one.name for one in hints_of(task).columns]
    columns = f"{nodes} columns" + (f" ({', '.join(names)})" if names else "")
    return (
        f"sets with {columns}" if edges is None else f"graphs with {columns} and {edges} on edges"
    )
