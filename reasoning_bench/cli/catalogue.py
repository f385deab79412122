"""What `list` shows."""

import inspect
from dataclasses import MISSING
from typing import Any

from rich.console import Group, RenderableType

from reasoning_bench.data.labelled import as_given
from reasoning_bench.data.task_calls import hints_of, probe
from reasoning_bench.errors import unknown
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import BUILT_IN, Entry, Registry, needs_parameters
from reasoning_bench.reporting.problem_text import problem_lines
from reasoning_bench.reporting.tables import new_table
from reasoning_bench.reporting.text import plain
from reasoning_bench.specs import syntax
from reasoning_bench.specs.parameters import as_json, describe_type, fields_of, type_of


class Catalogue:
    """Every plugin in a line, or the named ones in full."""

    def __init__(
        self, registry: Registry, names: list[str], tasks: list[str], architectures: list[str]
    ) -> None:
        self.registry, self.in_full = registry, bool(names or tasks or architectures)
        tables = registry.tasks.entries, registry.architectures.entries
        for given in names:
            if (name := syntax.parse(given).name) not in (known := [*tables[0], *tables[1]]):
                raise unknown("plugin", name, known, "See `reasoning-bench list`.")
        if self.in_full:
            tasks = tasks + [one for one in names if syntax.parse(one).name in tables[0]]
            architectures = architectures + [
                one for one in names if syntax.parse(one).name in tables[1]
            ]
        else:
            tasks, architectures = sorted(tables[0]), sorted(tables[1])
        self.tasks = [self._task(spec) for spec in tasks]
        self.architectures = [self._architecture(spec) for spec in architectures]
        for kind in ("tasks", "architectures"):
            for item in getattr(self, kind):
                item["suites"] = [
                    name
                    for name, suite in registry.suites.items()
                    if item["name"] in (syntax.parse(spec).name for spec in getattr(suite, kind))
                    and (item["origin"] == BUILT_IN or name not in registry.built_in_suites)
                ]

    def to_json(self) -> dict[str, Any]:
        return {
            "tasks": self.tasks,
            "architectures": self.architectures,
            "suites": [as_json(vars(one)) for one in self.registry.suites.values()],
            "broken": self.registry.broken,
        }

    def __rich__(self) -> RenderableType:
        if self.in_full:
            return Group(*(_page(item) for item in (*self.tasks, *self.architectures)))
        parts: list[RenderableType] = []
        for noun, items in (("task", self.tasks), ("architecture", self.architectures)):
            table = new_table(noun, "suite or origin", "", text_columns=3)
            for suite in (*self.registry.suites, None):
                for item in (one for one in items if next(iter(one["suites"]), None) == suite):
                    summary = item["description"].partition("\n\n")[0].replace("\n", " ")
                    table.add_row(
                        plain(item["name"], "bold"), plain(suite or item["origin"]), plain(summary)
                    )
                table.add_section()
            parts += [table, ""]
        parts += [
            plain(f"{name} did not load: {why}", "red")
            for name, why in self.registry.broken.items()
        ]
        return Group(
            *parts, plain("`reasoning-bench list NAME` shows parameters and a sample problem.")
        )

    def _task(self, given: str) -> dict[str, Any]:
        spec = syntax.parse(given)
        entry = self.registry.tasks.find(spec.name)
        item = _basics(entry) | {"aligned": entry.cls.aligned, "version": entry.cls.version}
        if not self.in_full or (needs_parameters(entry.cls) and not spec.values):
            return item
        task = choose(self.registry.tasks, spec).plugin
        data = probe(task, 1)
        problem, answers = data.problems[0], data.answer(0)
        columns = [one if isinstance(one, str) else one.name for one in hints_of(task).columns]
        arrays = {name: one for name, one in vars(problem).items() if one is not None and one.size}
        sample = as_json(arrays | answers)
        lines = problem_lines(problem, hints_of(task), data.kinds, ("answer", answers))
        return item | {
            "answer": repr(as_given(data.kinds)),
            "headline": task.headline,
            "columns": columns,
            "harder": list(task.harder()),
            "sample": sample,
            "sample_lines": lines,
        }

    def _architecture(self, given: str) -> dict[str, Any]:
        entry = self.registry.architectures.find(syntax.parse(given).name)
        return _basics(entry) | {"family": entry.cls.family}


def _basics(entry: Entry[Any]) -> dict[str, Any]:
    parameters = {}
    for name, field in fields_of(entry.cls).items():
        default = field.default if field.default_factory is MISSING else field.default_factory()
        parameters[name] = {"type": describe_type(type_of(entry.cls, name))}
        if default is not MISSING:
            parameters[name]["default"] = as_json(default)
    text = entry.cls.__doc__ or ""
    description = "" if text.startswith(f"{entry.cls.__name__}(") else inspect.cleandoc(text)
    return {
        "name": entry.name,
        "origin": entry.origin,
        "description": description,
        "parameters": parameters,
    }


def _page(item: dict[str, Any]) -> RenderableType:
    parts: list[RenderableType] = [
        plain(f"{item['name']} ({item['origin']})", "bold"),
        plain(item["description"]),
        "",
    ]
    table = new_table("parameter", "default", "values", text_columns=3)
    for name, facts in item["parameters"].items():
        default = syntax.as_text(facts["default"]) if "default" in facts else "(required)"
        table.add_row(name, plain(default), plain(facts["type"]))
    if table.rows:
        parts += [table, ""]
    for key in ("suites", "family", "aligned", "answer", "columns", "harder", "headline"):
        if value := item.get(key):
            parts.append(plain(f"{key}: {', '.join(value) if isinstance(value, list) else value}"))
    if lines := item.get("sample_lines"):
        parts += ["", "A sample problem:", *map(plain, lines)]
    return Group(*parts, "")
