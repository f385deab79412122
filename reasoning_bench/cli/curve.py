"""The command `curve`."""

from functools import partial
from typing import Annotated, Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment, flag


@partial(experiment, unlisted=["shared"])
def curve(
    sizes: Annotated[
        str | None, flag("--sizes", "N,N,...", "The sizes of the training sets.")
    ] = None,
    target: Annotated[str, flag("--target", "0.9", "The test accuracy to reach.")] = "0.9",
    bisect: Annotated[
        bool, flag("--bisect", None, "Train only at the sizes that it takes to find the samples.")
    ] = False,
    **options: Any,
) -> "rb.Results":
    """Find how many samples each architecture needs."""
    return rb.curve(sizes=sizes, target=target, bisect=bisect, **options)
