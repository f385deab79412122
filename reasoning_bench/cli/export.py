from pathlib import Path
from typing import Annotated

from reasoning_bench.cli.options import Config, Plugins, Preset, Settings, flag, recipe_of
from reasoning_bench.errors import InputError


def export(
    task: Annotated[str, flag("--task", "SPEC", "The task.")],
    count: Annotated[str, flag("--count", "N", "How many problems.")],
    to: Annotated[Path, flag("--to", "FILE.npz", "Where to write them.")],
    seed: Annotated[str, flag("--seed", "S", "Default 0.")] = "0",
    split: Annotated[
        str, flag("--split", "NAME", "train (the default), validation, test or a harder split.")
    ] = "train",
    preset: Preset = None,
    settings: Settings = None,
    config: Config = None,
    plugins: Plugins = None,
) -> None:
    """Write a task's raw problems and answers to an .npz file."""
    from reasoning_bench.data.npz import write_npz
    from reasoning_bench.planning.export import exported
    from reasoning_bench.planning.planner import Planner
    from reasoning_bench.planning.request import make_request
    from reasoning_bench.reporting.text import counted, printable

    if to.suffix.lower() != ".npz":
        raise InputError(f"--to must name an .npz file, not {str(to)!r}")
    options = {
        "preset": preset,
        "recipe": recipe_of(settings),
        "config": config,
        "plugins": plugins,
    }
    data, hints = exported(Planner(make_request(task, None, options)), count, seed, split)
    write_npz(to := to.expanduser(), data, bool(hints.ordered))
    print(printable(f"Wrote {counted(len(data), 'problem')} to {to}."))
