from pathlib import Path
from typing import Annotated

import typer

import reasoning_bench as rb
from reasoning_bench.cli.options import AsJson, show


def report(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="Default runs.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the cells stored in one or several folders."""
    show(rb.report(*folders or ()), as_json)
