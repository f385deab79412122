"""The flags that commands share, and the way from them to the Python API."""

import functools
import inspect
import json
import sys
from collections.abc import Callable
from os.path import expanduser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reasoning_bench.plugins.specs import assignment, normal_keys

if TYPE_CHECKING:
    from reasoning_bench.reporting.results import Results


def flag(name: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


Many = list[str] | None
WHERE = "Where and how to run"

Tasks = Annotated[Many, flag("--task", "SPEC", "A task, as in maxdiff:objects=50.")]
Architectures = Annotated[
    Many, flag("--arch", "SPEC", "An architecture, as in gnn-sum:layers=2. Repeatable.")
]
Plugins = Annotated[Many, flag("--plugin", "FILE.py", "Load a plugin file. Repeatable.")]
Preset = Annotated[str | None, flag("--preset", "NAME", "smoke, quick (the default) or full.")]
Settings = Annotated[
    Many, flag("--set", "KEY=VALUE", "Change the recipe, as in steps=2000. Repeatable.")
]
Config = Annotated[
    Path | None, flag("--config", "FILE.yaml", "Read settings from a file. Flags win.")
]
AsJson = Annotated[bool, flag("--json", None, "Print one JSON object.")]


def _shared(
    task: Tasks = None,
    architectures: Architectures = None,
    seeds: Annotated[
        str | None, flag("--seeds", "N", "Run seeds 0 to N-1. Default 1, or 3 with full.")
    ] = None,
    preset: Preset = None,
    settings: Settings = None,
    config: Config = None,
    plugins: Plugins = None,
    reference: Annotated[
        str | None, flag("--reference", "SPEC", "Measure gaps from this architecture.")
    ] = None,
    tests: Annotated[
        Many, flag("--test", "SPEC", "Also test on this task, without training again.")
    ] = None,
    as_json: AsJson = False,
    out: Annotated[
        Path | None, flag("--out", "DIR", "Store cells here. Default runs.", WHERE)
    ] = None,
    device: Annotated[
        str | None, flag("--device", "NAME", "auto, cpu, cuda, cuda:N or mps.", WHERE)
    ] = None,
    workers: Annotated[
        str | None, flag("--workers", "N", "Cells at a time. Default: what fits.", WHERE)
    ] = None,
    fresh: Annotated[bool, flag("--fresh", None, "Train stored cells again.", WHERE)] = False,
    timeout: Annotated[
        str | None, flag("--timeout", "SECONDS", "Fail a cell that takes longer.", WHERE)
    ] = None,
    ray: Annotated[
        str | None, flag("--ray", "ADDRESS", "Run on Ray: HOST:PORT, auto or local.", WHERE)
    ] = None,
    shard: Annotated[
        str | None, flag("--shard", "I/N", "Run the Ith of N shares of the cells.", WHERE)
    ] = None,
    dry_run: Annotated[
        bool, flag("--dry-run", None, "List the cells and their cost, and stop.", WHERE)
    ] = False,
    quiet: Annotated[bool, flag("--quiet", None, "Show no progress.", WHERE)] = False,
) -> None:
    """Only the signature is used."""


def experiment(command: Callable[..., "Results"]) -> Callable[..., None]:
    """Give a command the shared flags in place of its `**options`, and print what it returns."""

    @functools.wraps(command)
    def with_flags(as_json: bool, settings: Many, **options: Any) -> None:
        try:
            results = command(recipe=recipe_of(settings), **options)
        except KeyboardInterrupt as interrupt:
            if partial := getattr(interrupt, "results", None):
                show(partial, as_json)
            raise typer.Exit(130) from None
        show(results, as_json)
        if results.cells and not options["dry_run"]:
            (page,) = results.save(Path(expanduser(options["out"] or "runs")) / "report.html")
            if not options["quiet"]:
                print(f"The report is in {page}.")
        raise typer.Exit(0 if results.ok else 1)

    shared = list(inspect.signature(_shared).parameters.values())
    own = list(inspect.signature(command).parameters.values())[:-1]
    parameters = [*shared[:2], *own, *shared[2:]]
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
    if as_json:
        print(json.dumps(content.to_json(), indent=1), file=stream)
    elif stream.isatty():
        Console(file=stream).print(content)
    else:
        print(rendered(content), file=stream)
    stream.flush()
