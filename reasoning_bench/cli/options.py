"""The flags that commands share, and the way from them to the Python API."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from dataclasses import MISSING, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from reasoning_bench.errors import InputError
from reasoning_bench.planning.options import Options
from reasoning_bench.specs.syntax import assignment, normal_keys

if TYPE_CHECKING:
    from reasoning_bench.reporting.results import Results


def flag(name: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


def _flag_for(name: str) -> Any:
    """The annotation that makes a flag of one of `Options`. Values stay text until the request."""
    field = next(one for one in fields(Options) if one.name == name)
    word, _, metavar = field.metadata["flag"].partition(" ")
    kind = bool if not metavar else str | None if field.default_factory is MISSING else Many
    return Annotated[kind, flag(word, metavar, field.metadata["help"], field.metadata["panel"])]


Many = list[str] | None
if TYPE_CHECKING:
    Plugins: TypeAlias = Many
    Settings: TypeAlias = Many
    Preset: TypeAlias = str | None
    Config: TypeAlias = str | None
    Reference: TypeAlias = str | None
    Out: TypeAlias = str | None
else:
    Plugins, Settings, Preset, Config = map(_flag_for, ("plugins", "recipe", "preset", "config"))
    Reference, Out = map(_flag_for, ("reference", "out"))
Seed = Annotated[str, flag("--seed", "S", "Default 0.")]
Tasks = Annotated[Many, flag("--task", "SPEC", "A task, as in maxdiff:objects=50.")]
Architectures = Annotated[
    Many, flag("--arch", "SPEC", "An architecture, as in gnn-sum:layers=2. Repeatable.")
]
AsJson = Annotated[bool, flag("--json", None, "Print one JSON object.")]


def experiment(command: Callable[..., "Results"]) -> Callable[..., None]:
    """Give a command the shared flags in place of its `**options`, and print what it returns."""

    @functools.wraps(command)
    def with_flags(as_json: bool, recipe: Many, **options: Any) -> None:
        try:
            results = command(recipe=recipe_of(recipe), **options)
        except KeyboardInterrupt as interrupt:
            if partial := getattr(interrupt, "results", None):
                show(partial, as_json)
            raise typer.Exit(130) from None
        show(results, as_json)
        pages = [Path(cell["path"]).parents[2] / "report.html" for cell in results.cells[:1]]
        if pages and pages[0].exists() and not (options["dry_run"] or options["quiet"]):
            print(f"The report is in {pages[0]}.")
        raise typer.Exit(0 if results.ok else 1)

    def parameter(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Parameter(name, kind, default=default, annotation=annotation)

    parameters = [
        parameter("task", Tasks),
        parameter("architectures", Architectures),
        *list(inspect.signature(command).parameters.values())[:-1],
        *(parameter(one.name, _flag_for(one.name)) for one in fields(Options)),
        parameter("as_json", AsJson, False),
    ]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def recipe_of(settings: Many) -> dict[str, Any]:
    return normal_keys((assignment(text, "--set") for text in settings or ()), "--set")


def show(content: Any, as_json: bool) -> None:
    """Print anything that has `to_json` and that rich can draw."""
    from rich.console import Console

    from reasoning_bench.reporting.text import rendered

    stream = sys.__stdout__ or sys.stdout  # `sys.stdout` leads to standard error, see `main`
    try:
        if as_json:
            print(json.dumps(content.to_json(), indent=1), file=stream)
        elif stream.isatty():
            Console(file=stream).print(content)
        else:
            print(rendered(content), file=stream)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or the exit would try again
        if not isinstance(error, BrokenPipeError):  # the reader has seen enough
            raise InputError(f"cannot write to standard output: {error.strerror}") from None
