"""The catalogue of `list`, drawn for a terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.table import Table

from reasoning_bench.listing import (
    Catalogue,
    ListedArchitecture,
    ListedTask,
    Parameter,
    PluginFacts,
)
from reasoning_bench.reporting.renderers.terminal import new_table
from reasoning_bench.reporting.text import plain
from reasoning_bench.specs.docstrings import first_paragraph
from reasoning_bench.specs.syntax import as_text

_BLANK_LINE = ""


def overview(catalogue: Catalogue) -> RenderableType:
    """Draw each plugin as one line of a table."""
    tasks = [task.facts for task in catalogue.tasks]
    architectures = [architecture.facts for architecture in catalogue.architectures]
    parts: list[RenderableType] = [
        _overview_table("task", tasks, catalogue.suites),
        _BLANK_LINE,
        _overview_table("architecture", architectures, catalogue.suites),
        _BLANK_LINE,
    ]
    if catalogue.trained:
        names = ", ".join(catalogue.trained)
        parts.append(plain(f"Trained networks, for --arch or --init: {names}."))
    for name, error in catalogue.broken.items():
        parts.append(plain(f"{name} did not load: {error}", "red"))
    parts.append(plain("`reasoning-bench list NAME` shows parameters and a sample problem."))
    return Group(*parts)


def pages(catalogue: Catalogue) -> RenderableType:
    """Draw each plugin in full."""
    task_pages = [_task_page(task) for task in catalogue.tasks]
    architecture_pages = [
        _architecture_page(architecture) for architecture in catalogue.architectures
    ]
    return Group(*task_pages, *architecture_pages)


def _overview_table(noun: str, plugins: Sequence[PluginFacts], suites: Iterable[str]) -> Table:
    """Draw a section for each suite, and a last one for the plugins that are in none."""
    table = new_table(noun, "suite or origin", "", text_columns=3)
    for suite in (*suites, None):
        for plugin in plugins:
            first_suite = plugin.suites[0] if plugin.suites else None
            if first_suite != suite:
                continue
            summary = first_paragraph(plugin.description)
            table.add_row(plain(plugin.name, "bold"), plain(suite or plugin.origin), plain(summary))
        table.add_section()
    return table


def _task_page(task: ListedTask) -> RenderableType:
    parts = _top_of_page(task.facts)
    if task.aligned:
        parts.append(plain(f"aligned: {task.aligned}"))

    details = task.details
    if details is not None:
        parts.append(plain(f"answer: {details.answer}"))
        if details.columns:
            parts.append(plain(f"columns: {', '.join(details.columns)}"))
        if details.harder:
            parts.append(plain(f"harder: {', '.join(details.harder)}"))
        if details.shifts:
            parts.append(plain(f"shifts: {', '.join(details.shifts)}"))
        parts.append(plain(f"headline: {details.headline}"))
        parts += [_BLANK_LINE, "A sample problem:"]
        parts += [plain(line) for line in details.sample_lines]
    return Group(*parts, _BLANK_LINE)


def _architecture_page(architecture: ListedArchitecture) -> RenderableType:
    parts = _top_of_page(architecture.facts)
    if architecture.family:
        parts.append(plain(f"family: {architecture.family}"))
    return Group(*parts, _BLANK_LINE)


def _top_of_page(plugin: PluginFacts) -> list[RenderableType]:
    parts: list[RenderableType] = [
        plain(f"{plugin.name} ({plugin.origin})", "bold"),
        plain(plugin.description),
        _BLANK_LINE,
    ]
    if plugin.parameters:
        parts += [_parameter_table(plugin.parameters), _BLANK_LINE]
    if plugin.suites:
        parts.append(plain(f"suites: {', '.join(plugin.suites)}"))
    return parts


def _parameter_table(parameters: Sequence[Parameter]) -> Table:
    """Draw the parameters, with a column for their meanings if any has one."""
    has_meanings = any(parameter.meaning for parameter in parameters)
    headings = ["parameter", "default", "values"]
    if has_meanings:
        headings.append("meaning")

    table = new_table(*headings, text_columns=len(headings))
    for parameter in parameters:
        default = "(required)" if parameter.required else as_text(parameter.default)
        row = [plain(parameter.name), plain(default), plain(parameter.accepted_values)]
        if has_meanings:
            row.append(plain(parameter.meaning))
        table.add_row(*row)
    return table
