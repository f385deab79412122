"""The command `search`."""

from functools import partial
from typing import Annotated, Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment, flag
from reasoning_bench.planning.options import OF_TRANSFER


@partial(experiment, unlisted=OF_TRANSFER)
def search(
    trials: Annotated[
        int | None, flag("--trials", "N", "Default 32 in all, or with --arch 12 for each.")
    ] = None,
    **options: Any,
) -> "rb.Results":
    """Find the structure that fits a task, or with --arch tune the named architectures."""
    return rb.search(trials=trials, **options)
