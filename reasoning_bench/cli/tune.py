"""The command `tune`."""

from functools import partial
from typing import Annotated, Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment, flag
from reasoning_bench.planning.options import NOT_FOR_TUNING, OF_TRANSFER


@partial(experiment, unlisted=NOT_FOR_TUNING + OF_TRANSFER)
def tune(
    to: Annotated[str | None, flag("--to", "FILE.yaml", "The config to write or add to.")] = None,
    suite: Annotated[str | None, flag("--suite", "NAME", "Tune on each of its tasks.")] = None,
    trials: Annotated[
        int | None, flag("--trials", "N", "For each task and architecture. Default 12.")
    ] = None,
    **options: Any,
) -> "rb.Results":
    """Tune architectures on each task as the built-ins are, and write a config for matrix."""
    if to is None:
        raise rb.InputError("name the config to write, as in --to tuned.yaml")
    tasks = options.pop("task")
    return rb.tune(tasks, to=to, suite=suite, trials=trials, **options)
