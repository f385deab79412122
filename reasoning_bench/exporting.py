"""Writing a task's problems to a file."""

import os
from pathlib import Path

from reasoning_bench.data.formats import JSON_LINES, read_data, write_data
from reasoning_bench.errors import InputError
from reasoning_bench.files import files_opened
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.options import Options
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request


def export_split(
    task: object, to: str | Path, split: str, seed: object, count: object, options: Options
) -> int:
    """Write a split, or its first `count` problems, and return how many were written."""
    path = Path(to).expanduser()
    if path.suffix.lower() not in (".npz", *JSON_LINES):
        raise InputError(f"--to must name an .npz file or a .jsonl file, not {str(to)!r}")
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
    return len(data)


def _refuse_another_kind_of_file(path: Path) -> None:
    """Let an export replace only an empty file, or one of problems and their answers."""
    if path.is_file() and path.stat().st_size == 0:
        return
    try:
        read_data(path)
    except InputError as error:
        raise InputError(
            f"{path} is not a file of problems, so it is not overwritten; choose another --to, or "
            f"remove it. Reading it gave: {error}"
        ) from None
