"""The command `export`."""

from pathlib import Path
from typing import Annotated

import reasoning_bench as rb
from reasoning_bench.cli.options import Config, Plugins, Preset, Seed, Settings, flag, recipe_of


def export(
    task: Annotated[str, flag("--task", "SPEC", "The task.")],
    to: Annotated[Path, flag("--to", "FILE", "Where to write them: .npz or .jsonl.")],
    count: Annotated[str | None, flag("--count", "N", "Default: the whole split.")] = None,
    seed: Seed = "0",
    split: Annotated[
        str,
        flag(
            "--split", "NAME", "train (the default), validation, test, a harder split or a shift."
        ),
    ] = "train",
    preset: Preset = None,
    settings: Settings = None,
    config: Config = None,
    plugins: Plugins = None,
) -> None:
    """Write a task's raw problems and answers to an .npz or a JSON Lines file."""
    from reasoning_bench.reporting.text import counted, printable

    written = rb.export(
        task,
        to,
        split=split,
        seed=seed,
        count=count,
        preset=preset,
        recipe=recipe_of(settings),
        config=config,
        plugins=plugins,
    )
    print(printable(f"Wrote {counted(written, 'problem')} to {to.expanduser()}."))
