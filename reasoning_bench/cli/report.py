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
        Path | None, flag("--to", "FILE", "Write .html .md .csv .tex .svg .pdf or .png.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the cells stored in one or several folders, or write them to a file."""
    results = rb.report(*folders or ())
    for path in results.save(to) if to else ():
        print(f"Wrote {path}.")
    if as_json or not to:
        show(results, as_json)
