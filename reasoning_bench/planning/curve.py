"""The cells of a sample curve."""

from collections.abc import Sequence
from typing import Annotated

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import counts_of
from reasoning_bench.specs.conversion import convert


def curve_cells(planner: Planner, sizes: str | Sequence[int] | None, bisect: bool) -> list[Cell]:
    """Plan each size with the recipe's steps, so that the curve measures data and not time."""
    wanted_sizes = None if sizes is None else counts_of("sizes", sizes)
    request = planner.request
    wants_harder = bool(request.tests or request.test_sizes or request.shifts)
    pairings = []
    for prepared in planner.prepared_tasks(wants_harder):
        train_sizes = wanted_sizes or default_sizes(prepared.recipe.train_size, bisect)
        memory_needed(prepared.task.name, prepared.examples, train_sizes[-1])
        for pairing in _rows(planner, prepared):
            if not pairing.trains:
                name = pairing.architecture.label
                raise InputError(f"{name} is not trained again, so it has no curve; try --init")
            for size in train_sizes:
                overrides = prepared.overrides
                if size != prepared.recipe.train_size:  # then it is another budget than a run's
                    overrides = overrides | {"train_size": size}
                pairings.append(
                    pairing.with_recipe(train_size=size).with_labels(overrides=overrides)
                )
    return planner.cells(pairings)


def _rows(planner: Planner, prepared: PreparedTask) -> list[Pairing]:
    """Pair a task with its architectures. That of `--init` is set against itself from nothing."""
    defaults = planner.registry.defaults.architectures
    if planner.pairer.init is None or planner.request.reference:
        return planner.pairings(prepared, defaults)
    name = planner.pairer.init.architecture.name
    specs = [spec for spec in planner.pairer.named_for(prepared) if spec.name == name]
    reference = planner.pairer.from_nothing(prepared, specs[0]) if specs else None
    return planner.pairings(prepared, defaults, reference=reference)


def default_sizes(largest: int, bisect: bool = False) -> list[int]:
    """List 1, 2 and 5 times the powers of ten, from a hundredth of the largest size up to it.

    A bisection pays little for more sizes, so it starts from ten.
    """
    smallest = 0 if bisect else largest / 100
    series = [digit * 10**power for power in range(1, 9) for digit in (1, 2, 5)]
    smaller = [size for size in series if smallest <= size <= largest / 1.5]
    return [*smaller, largest]


def checked_target(target: object) -> float:
    """Read a fraction. `90%` will do too."""
    if isinstance(target, str) and target.strip().endswith("%"):
        number = target.strip().removesuffix("%")
        percentage = convert("target", number, Annotated[float, Range(0.1, 100)])
        return float(percentage) / 100
    return float(convert("target", target, Annotated[float, Range(0.001, 1)]))
