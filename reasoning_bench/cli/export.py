"""The command `export`."""

import os
from pathlib import Path
from typing import Annotated

from reasoning_bench.cli.options import Config, Plugins, Preset, Seed, Settings, flag, recipe_of
from reasoning_bench.errors import InputError
from reasoning_bench.files import files_opened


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
    from reasoning_bench.data.formats import JSON_LINES, write_data
    from reasoning_bench.planning.one_split import OneSplit
    from reasoning_bench.planning.planner import Planner
    from reasoning_bench.planning.request import make_request
    from reasoning_bench.reporting.text import counted, printable

    if to.suffix.lower() not in (".npz", *JSON_LINES):
        raise InputError(f"--to must name an .npz file or a .jsonl file, not {str(to)!r}")
    options = {
        "preset": preset,
        "recipe": recipe_of(settings),
        "config": config,
        "plugins": plugins,
    }
    path = to.expanduser()
    with files_opened() as inputs:
        planner = Planner(make_request(task, None, options))
        prepared = planner.only_task()
        chosen_split = OneSplit(prepared, split, seed)
        data = chosen_split.data if count is None else chosen_split.first(count)

    if path.exists():
        if any(os.path.exists(opened) and path.samefile(opened) for opened in inputs):
            raise InputError(
                f"the task reads {path}, so it is not overwritten; choose another --to"
            )
        _refuse_another_kind_of_file(path)
    write_data(path, data, bool(prepared.hints.ordered), chosen_split.traced)
    print(printable(f"Wrote {counted(len(data), 'problem')} to {path}."))


def _refuse_another_kind_of_file(path: Path) -> None:
    """Let an export replace only an empty file, or one of problems and their answers."""
    from reasoning_bench.data.formats import read_data

    if path.is_file() and path.stat().st_size == 0:
        return
    try:
        read_data(path)
    except InputError as error:
        raise InputError(
            f"{path} is not a file of problems, so it is not overwritten; choose another --to, or "
            f"remove it. Reading it gave: {error}"
        ) from None
