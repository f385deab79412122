"""The command `new`."""

from typing import Annotated

import typer

import reasoning_bench as rb
from reasoning_bench.cli.options import flag, show


def new(
    kind: Annotated[str, typer.Argument(metavar="task|architecture")],
    name: Annotated[str, typer.Argument(metavar="NAME")],
    package: Annotated[bool, flag("--package", None, "Write an installable package.")] = False,
) -> None:
    """Write a plugin that works as it stands, to start from."""
    from reasoning_bench.reporting.text import plain

    next_steps = rb.new(kind, name, package)
    show(plain(next_steps), as_json=False)
