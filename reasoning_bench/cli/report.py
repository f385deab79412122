from pathlib import Path
from typing import Annotated

import typer

import reasoning_bench as rb
from reasoning_bench.cli.options import AsJson, Many, flag, show


def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="Folders, or .jsonl studies. Default runs."),
    ] = None,
    to: Annotated[
        list[Path] | None,
        flag("--to", "FILE", "Write .html .md .csv .tex .jsonl .svg .pdf or .png. Repeatable."),
    ] = None,
    tasks: Annotated[Many, flag("--task", "SPEC", "Show only these. Repeatable.")] = None,
    architectures: Annotated[Many, flag("--arch", "SPEC", "Show only these. Repeatable.")] = None,
    splits: Annotated[Many, flag("--split", "NAME", "Show no other harder split.")] = None,
    rename: Annotated[Many, flag("--rename", "OLD=NEW", "Rename a row. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the cells stored in one or several folders, or write them to files."""
    for text in rename or ():
        if "=" not in text:
            raise rb.InputError(f"--rename takes OLD=NEW, not {text!r}")
    results = rb.report(
        *folders or (),
        tasks=tasks or (),
        architectures=architectures or (),
        splits=splits or (),
        rename=dict(text.rpartition("=")[::2] for text in rename or ()),
    )
    for target in to or ():
        for path in results.save(target):
            print(f"Wrote {path}.")
    if as_json or not to:
        show(results, as_json)
