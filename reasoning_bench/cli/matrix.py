from typing import Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment


@experiment
def matrix(**options: Any) -> "rb.Results":
    """Train every architecture on every task, or those that are named."""
    return rb.matrix(options.pop("task"), **options)
