"""The options of `run`, `matrix`, `curve` and `search`: keyword arguments, and flags alike."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from reasoning_bench.contracts.parameters import Range

WHERE = "Where and how to run"


def option(flag: str, text: str, default: Any = None, panel: str | None = None) -> Any:
    """A field with its flag, as in "--seeds N". A list or a dict as default makes it repeatable."""
    metadata = {"flag": flag, "help": text, "panel": panel}
    if isinstance(default, list | dict):
        return field(default_factory=type(default), metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Options:
    seeds: int | tuple[int, ...] | None = option(
        "--seeds N", "Run seeds 0 to N-1, or a list such as 3,4. Default 1, or 3 with full."
    )
    preset: str = option("--preset NAME", "smoke, quick (the default) or full.", "quick")
    recipe: dict[str, Any] = option(
        "--set KEY=VALUE", "Change the recipe, as in steps=2000. Repeatable.", {}
    )
    config: Path | None = option("--config FILE.yaml", "Read settings from a file. Flags win.")
    plugins: list[Any] = option("--plugin FILE.py", "Load a plugin file. Repeatable.", [])
    reference: Any = option("--reference SPEC", "Measure gaps from this architecture, or none.")
    tests: list[Any] = option("--test SPEC", "Also test on this task, without training again.", [])
    test_sizes: tuple[int, ...] = option(
        "--test-sizes N,N,...", "Also test at these numbers of objects, without training again.", ()
    )
    out: Path = option("--out DIR", "Store cells here. Default runs.", Path("runs"), WHERE)
    device: str = option(
        "--device NAME", "auto (CUDA, or else the CPU), cpu, cuda, cuda:N or mps.", "auto", WHERE
    )
    workers: Annotated[int, Range(1, 1_024)] | None = option(
        "--workers N", "Cells at a time. Default: what fits.", None, WHERE
    )
    fresh: bool = option("--fresh", "Train stored cells again.", False, WHERE)
    timeout: Annotated[float, Range(0.001, 1e8)] | None = option(
        "--timeout SECONDS", "Fail a cell that takes longer.", None, WHERE
    )
    ray: str | None = option("--ray ADDRESS", "Run on Ray: HOST:PORT, auto or local.", None, WHERE)
    shard: tuple[int, int] = option(
        "--shard I/N", "Run the Ith of N shares of the cells.", (0, 1), WHERE
    )
    dry_run: bool = option("--dry-run", "List the cells and their cost, and stop.", False, WHERE)
    quiet: bool = option("--quiet", "Show no progress.", False, WHERE)
