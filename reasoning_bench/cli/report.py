from pathlib import Path
from typing import Annotated

import typer

import reasoning_bench as rb
from reasoning_bench.cli.options import AsJson, flag, show


def report(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="Default runs.")
    ] = None,
    to: Annotated[
        list[Path] | None,
        flag("--to", "FILE", "Write .html .md .csv .tex .svg .pdf or .png. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the cells stored in one or several folders, or write them to files."""
    results = rb.report(*folders or ())
    for target in to or ():
        for path in results.save(target):
            print(f"Wrote {path}.")
    if as_json or not to:
        show(results, as_json)
