"""The command `ablate`."""

from functools import partial
from typing import Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment
from reasoning_bench.planning.options import OF_TRANSFER


@partial(experiment, unlisted=OF_TRANSFER)
def ablate(**options: Any) -> "rb.Results":
    """Train the aligned architecture, or the one named, without each of its parts in turn."""
    architecture = options.pop("architectures")
    return rb.ablate(architecture=architecture, **options)
