"""The cells of a sample curve."""

from collections.abc import Sequence
from typing import Annotated

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.planner import RUN_DEFAULTS, Planner
from reasoning_bench.planning.request import counts_of
from reasoning_bench.specs.parameters import convert


def curve_cells(planner: Planner, sizes: str | Sequence[int] | None) -> list[Cell]:
    """Every size trains for the recipe's steps, so that the curve measures data and not time."""
    wanted = None if sizes is None else counts_of("sizes", sizes)
    pairings, request = [], planner.request
    for prepared in planner.prepared_tasks(bool(request.tests or request.test_sizes)):
        chosen = wanted or default_sizes(prepared.recipe.train_size)
        memory_needed(prepared.task.name, prepared.example, chosen[-1])
        for pairing in planner.pairings(prepared, RUN_DEFAULTS):
            pairings += [pairing.with_recipe(train_size=size) for size in chosen]
    return planner.cells(pairings)


def default_sizes(largest: int) -> list[int]:
    """1, 2 and 5 times the powers of ten, from a hundredth of the recipe's size up to it."""
    series = [first * 10**power for power in range(1, 9) for first in (1, 2, 5)]
    return [*(size for size in series if largest / 100 <= size <= largest / 1.5), largest]


def checked_target(target: object) -> float:
    """A fraction; `90%` will do too."""
    if isinstance(target, str) and target.strip().endswith("%"):
        return (
            float(convert("target", target.strip()[:-1], Annotated[float, Range(0.1, 100)])) / 100
        )
    return float(convert("target", target, Annotated[float, Range(0.001, 1)]))
