"""The options of the commands that train: keyword arguments in Python, and flags in a shell."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict, get_type_hints

WHERE = "Where and how to run"
TRANSFER = "Shared and stored weights"


@dataclass(frozen=True)
class Flag:
    """How an option is written in a shell, and what it means."""

    usage: str  # as in "--seeds N"
    meaning: str
    panel: str | None = None  # of `--help`
    repeatable: bool = False


class Options(TypedDict, total=False):
    """The keyword arguments that `rb.run` and its like take. Each is also a flag of the command."""

    seeds: Annotated[
        int | Iterable[int] | str | None,
        Flag("--seeds N", "Run seeds 0 to N-1, or a list such as 3,4. Default 1, or 3 with full."),
    ]
    preset: Annotated[str | None, Flag("--preset NAME", "smoke, quick (the default) or full.")]
    recipe: Annotated[
        Mapping[str, object] | None,
        Flag("--set KEY=VALUE", "Change keys of the recipe, such as steps or lr.", repeatable=True),
    ]
    config: Annotated[
        str | Path | None,
        Flag("--config FILE.yaml", "Read settings from a file. Other options win over it."),
    ]
    plugins: Annotated[object, Flag("--plugin FILE.py", "Load a plugin file.", repeatable=True)]
    reference: Annotated[
        object, Flag("--reference SPEC", "Measure gaps from this architecture, or none.")
    ]
    tests: Annotated[
        object,
        Flag("--test SPEC", "Also test on this task, without training again.", repeatable=True),
    ]
    test_sizes: Annotated[
        int | Iterable[int] | str | None,
        Flag(
            "--test-sizes N,N,...", "Also test at these numbers of objects, without training again."
        ),
    ]
    shifts: Annotated[
        bool | None,
        Flag("--shifts", "Also test on the task's shifts, and say who has learnt the algorithm."),
    ]
    division: Annotated[
        str | None,
        Flag(
            "--division NAME",
            "fixed ignores the tasks' suggestions, and tuned runs only what tune has tuned.",
        ),
    ]
    shared: Annotated[
        bool | None, Flag("--shared", "Train one processor for all the tasks.", TRANSFER)
    ]
    init: Annotated[
        str | Path | Mapping[str, object] | None,
        Flag("--init CELL", "Start from a cell's JSON file, or a trained network.", TRANSFER),
    ]
    freeze: Annotated[
        bool | None, Flag("--freeze", "Leave the processor of --init as it is.", TRANSFER)
    ]
    out: Annotated[str | Path | None, Flag("--out DIR", "Store cells here. Default runs.", WHERE)]
    device: Annotated[
        str | None,
        Flag("--device NAME", "auto (CUDA, or else the CPU), cpu, cuda, cuda:N or mps.", WHERE),
    ]
    workers: Annotated[
        int | None, Flag("--workers N", "Cells at a time. Default: what fits.", WHERE)
    ]
    fresh: Annotated[bool, Flag("--fresh", "Train stored cells again.", WHERE)]
    timeout: Annotated[
        float | None, Flag("--timeout SECONDS", "Fail a cell that takes more seconds.", WHERE)
    ]
    ray: Annotated[
        str | None, Flag("--ray ADDRESS", "Run on Ray: HOST:PORT, auto or local.", WHERE)
    ]
    shard: Annotated[
        str | None, Flag("--shard I/N", "Run the Ith of N shares of the cells, as in 2/8.", WHERE)
    ]
    dry_run: Annotated[bool, Flag("--dry-run", "List the cells and their cost, and stop.", WHERE)]
    quiet: Annotated[bool, Flag("--quiet", "Show no progress.", WHERE)]


FLAGS: dict[str, Flag] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Options, include_extras=True).items()
}
OF_TRANSFER = ("shared", "init", "freeze")
NOT_FOR_TUNING = ("seeds", "reference", "tests", "test_sizes", "shifts", "division", "shard")


def describe_options(names: Iterable[str] = FLAGS) -> str:
    """Write the section of a docstring that lists these options."""
    lines = [f"    {name}: {FLAGS[name].meaning}" for name in names]
    return "\n".join(["Keyword Args:", *lines])


Options.__doc__ = f"{Options.__doc__}\n\n{describe_options()}\n"
