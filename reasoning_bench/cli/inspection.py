"""The command `inspect`."""

from pathlib import Path
from typing import Annotated

import typer

import reasoning_bench as rb
from reasoning_bench.cli.options import AsJson, Plugins, flag, show


def inspect(
    task: Annotated[str, flag("--task", "SPEC", "The cell's task.")],
    architecture: Annotated[
        str, flag("--arch", "SPEC", "Its architecture. Values that own no weights may differ.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Default runs.")] = Path("runs"),
    split: Annotated[
        str | None, flag("--split", "NAME", "A split or a shift. Default: the headline split.")
    ] = None,
    test: Annotated[str | None, flag("--test", "SPEC", "This task, in place of a split.")] = None,
    up_to: Annotated[
        str | None,
        flag("--up-to", "N", "The largest size to try, or 0. Default: ten times training's."),
    ] = None,
    seed: Annotated[str | None, flag("--seed", "S", "Default: the lowest that is stored.")] = None,
    count: Annotated[str, flag("--count", "N", "How many problems to show. Default 3.")] = "3",
    to: Annotated[Path | None, flag("--to", "FILE", "Draw them as .png, .svg or .pdf.")] = None,
    rounds: Annotated[
        Path | None, flag("--rounds", "FILE", "Draw the answer after each round, and any trace.")
    ] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Show where a stored cell fails, and the smallest problems that it gets wrong."""
    mistakes = rb.inspect(
        task,
        architecture,
        split=split,
        test=test,
        up_to=up_to,
        seed=seed,
        count=count,
        out=folder,
        plugins=plugins or (),
    )
    written = []
    if to:
        written.append(mistakes.save(to))
    if rounds:
        written.append(mistakes.save_rounds(rounds))
    show(mistakes, as_json)
    for path in written:
        print(f"Wrote {path}.")
