"""Offers each trained network under its folder's name, as in `trained-paths`."""

from pathlib import Path

import reasoning_bench as rb


@rb.hookimpl
def register_trained() -> dict[str, Path]:
    """Register the results folders beside this file."""
    folders = sorted(cells.parent for cells in Path(__file__).parent.glob("*/cells"))
    return {f"trained-{folder.name}": folder for folder in folders}
