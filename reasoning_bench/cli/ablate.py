from typing import Any

import reasoning_bench as rb
from reasoning_bench.cli.options import experiment


@experiment
def ablate(**options: Any) -> "rb.Results":
    """Train the aligned architecture, or the one named, without each of its parts in turn."""
    return rb.ablate(architecture=options.pop("architectures"), **options)
