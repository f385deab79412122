"""The facts that `list` shows, and their form in `--json`."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING, Field, dataclass
from typing import Any

from reasoning_bench.contracts.hints import all_column_names
from reasoning_bench.contracts.suite import Suite
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import as_given
from reasoning_bench.data.task_calls import example_problems, hints_of
from reasoning_bench.errors import unknown
from reasoning_bench.planning.shifts import shifts_of
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.plugins.table import BUILT_IN, Entry, P, needs_parameters
from reasoning_bench.reporting.inspecting.problem_text import problem_lines
from reasoning_bench.specs import syntax
from reasoning_bench.specs.conversion import describe_type
from reasoning_bench.specs.docstrings import description_of, meanings_of
from reasoning_bench.specs.parameters import as_json, fields_of, is_required, type_of


@dataclass(frozen=True)
class Parameter:
    """One parameter of a task or an architecture."""

    name: str
    accepted_values: str  # its type and limits, in words
    required: bool
    default: object  # as JSON; None if the parameter is required
    meaning: str

    def to_json(self) -> dict[str, object]:
        """Give the parameter as `--json` shows it under its name."""
        facts: dict[str, object] = {"type": self.accepted_values}
        if not self.required:
            facts["default"] = self.default
        facts["meaning"] = self.meaning
        return facts


@dataclass(frozen=True)
class PluginFacts:
    """What there is to say about tasks and architectures alike."""

    name: str
    origin: str
    description: str
    parameters: list[Parameter]
    suites: list[str]

    def to_json(self) -> dict[str, object]:
        """Give the keys that tasks and architectures share in `--json`."""
        return {
            "name": self.name,
            "origin": self.origin,
            "description": self.description,
            "parameters": {parameter.name: parameter.to_json() for parameter in self.parameters},
            "suites": self.suites,
        }


@dataclass(frozen=True)
class TaskDetails:
    """What is known of a task only once it has its parameters and has drawn a problem."""

    answer: str
    headline: str
    columns: list[str]
    harder: list[str]
    shifts: list[str]
    sample: dict[str, object]  # one problem's arrays and answers, as JSON
    sample_lines: list[str]  # the same problem as text


@dataclass(frozen=True)
class ListedTask:
    """A task in the catalogue."""

    facts: PluginFacts
    aligned: str | None
    version: int | str
    details: TaskDetails | None

    def to_json(self) -> dict[str, object]:
        """Give the task as `--json` shows it."""
        task = self.facts.to_json()
        task["aligned"] = self.aligned
        task["version"] = self.version
        if self.details is not None:
            task.update(vars(self.details))
        return task


@dataclass(frozen=True)
class ListedArchitecture:
    """An architecture in the catalogue."""

    facts: PluginFacts
    family: str | None

    def to_json(self) -> dict[str, object]:
        """Give the architecture as `--json` shows it."""
        return self.facts.to_json() | {"family": self.family}


@dataclass(frozen=True)
class Catalogue:
    """Some tasks and architectures, with all the suites and the packages that did not load."""

    tasks: list[ListedTask]
    architectures: list[ListedArchitecture]
    suites: dict[str, Suite]
    broken: dict[str, str]
    trained: Sequence[str] = ()  # the names of trained networks

    def to_json(self) -> dict[str, object]:
        """Give what `list --json` prints."""
        return {
            "tasks": [task.to_json() for task in self.tasks],
            "architectures": [architecture.to_json() for architecture in self.architectures],
            "suites": [as_json(vars(suite)) for suite in self.suites.values()],
            "broken": self.broken,
            "trained": list(self.trained),
        }


def catalogue(*specs: str, plugins: Iterable[object] = ()) -> dict[str, Any]:
    """List the tasks and architectures, or describe those that are named, as `list --json` does.

    Args:
        *specs: The tasks or architectures to describe in full. Without any, all are listed.
        plugins: Plugin files or classes that are not installed.

    Returns:
        `tasks`, `architectures`, `suites`, the names of the `trained` networks, and under `broken`
        any packages that did not load.

    Example:
        >>> rb.catalogue("maxdiff")["tasks"][0]["aligned"]
        'gnn-max'
    """
    registry = Registry(plugins)
    if specs:
        return catalogue_of_named(registry, specs, [], []).to_json()
    return catalogue_of_all(registry).to_json()


def catalogue_of_all(registry: Registry) -> Catalogue:
    """Gather every plugin, without running any."""
    tasks = [_list_task(registry, name, in_full=False) for name in sorted(registry.tasks.entries)]
    architectures = [
        _list_architecture(registry, name) for name in sorted(registry.architectures.entries)
    ]
    return Catalogue(tasks, architectures, registry.suites, registry.broken, list(registry.trained))


def catalogue_of_named(
    registry: Registry, specs: Sequence[str], tasks: Sequence[str], architectures: Sequence[str]
) -> Catalogue:
    """Gather some plugins in full. Each of `specs` may name a task, an architecture or both."""
    task_specs = list(tasks)
    architecture_specs = list(architectures)
    known = [*registry.tasks.entries, *registry.architectures.entries]
    for spec in specs:
        name = syntax.parse(spec).name
        if name not in known:
            raise unknown("plugin", name, known, "See `reasoning-bench list`.")
        if name in registry.tasks.entries:
            task_specs.append(spec)
        if name in registry.architectures.entries:
            architecture_specs.append(spec)

    return Catalogue(
        tasks=[_list_task(registry, spec, in_full=True) for spec in task_specs],
        architectures=[_list_architecture(registry, spec) for spec in architecture_specs],
        suites=registry.suites,
        broken=registry.broken,
    )


def _list_task(registry: Registry, text: str, in_full: bool) -> ListedTask:
    spec = syntax.parse(text)
    entry = registry.tasks.find(spec.name)
    suites = [name for name, suite in registry.suites.items() if _is_among(entry, suite.tasks)]
    facts = _facts(registry, entry, suites)

    details = None
    lacks_parameters = needs_parameters(entry.cls) and not spec.values
    if in_full and not lacks_parameters:
        details = _details(choose(registry.tasks, spec).plugin)
    return ListedTask(facts, entry.cls.aligned, entry.cls.version, details)


def _list_architecture(registry: Registry, text: str) -> ListedArchitecture:
    entry = registry.architectures.find(syntax.parse(text).name)
    suites = [
        name for name, suite in registry.suites.items() if _is_among(entry, suite.architectures)
    ]
    return ListedArchitecture(_facts(registry, entry, suites), entry.cls.family)


def _is_among(entry: Entry[P], specs: Sequence[str]) -> bool:
    return any(syntax.parse(spec).name == entry.name for spec in specs)


def _facts(registry: Registry, entry: Entry[P], suites: list[str]) -> PluginFacts:
    if entry.origin != BUILT_IN:
        # A user's plugin that only shares its name with a built-in is in none of that one's suites.
        suites = [name for name in suites if name not in registry.built_in_suites]
    return PluginFacts(
        name=entry.name,
        origin=entry.origin,
        description=description_of(entry.cls),
        parameters=_parameters(entry.cls),
        suites=suites,
    )


def _parameters(cls: type) -> list[Parameter]:
    meanings = meanings_of(cls)
    parameters = []
    for name, field in fields_of(cls).items():
        parameter = Parameter(
            name=name,
            accepted_values=describe_type(type_of(cls, name)),
            required=is_required(field),
            default=as_json(_default_of(field)),
            meaning=meanings[name],
        )
        parameters.append(parameter)
    return parameters


def _default_of(field: Field[object]) -> object:
    if field.default_factory is not MISSING:
        return field.default_factory()
    if field.default is not MISSING:
        return field.default
    return None


def _details(task: Task) -> TaskDetails:
    data = example_problems(task, 1)
    problem = data.problems[0]
    answers = data.answer(0)
    hints = hints_of(task)

    sample = {}
    for name, array in vars(problem).items():
        if array is not None and array.size > 0:
            sample[name] = array
    sample.update(answers)

    return TaskDetails(
        answer=repr(as_given(data.kinds)),
        headline=task.headline,
        columns=all_column_names(hints),
        harder=list(task.harder()),
        shifts=list(shifts_of(task, int(data.problems.sizes.max()))),
        sample=as_json(sample),
        sample_lines=problem_lines(problem, hints, data.kinds, ("answer", answers)),
    )
