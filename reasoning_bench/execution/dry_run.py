"""`--dry-run`: the cells, which are done, and what the rest would cost. Nothing is written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reasoning_bench.data.draw import draw
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.execution.estimate import Estimate, Work
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.cells import Cell, groups_of
from reasoning_bench.store.record import Record


def dry_run(runner: Runner, cells: Sequence[Cell]) -> tuple[list[Record], dict[str, Any]]:
    """Return the cells that are done, and the plan as `--json` shows it."""
    cells = runner.with_behaviours(cells)
    done, work = runner.stored(cells, runner.folder)
    return list(done.values()), plan_of(runner, cells, work)


def plan_of(runner: Runner, cells: Sequence[Cell], work: dict[Cell, Work]) -> dict[str, Any]:
    """Estimate each cell's `work`. A cell that has none is done."""
    pending = list(work)
    costs = _costs(runner, work)
    workers = 0
    if pending:
        workers = min(len(pending), len(runner.workers.start(pending).slots))

    rows = []
    for cell in cells:
        cost = costs.get(cell, Estimate(0.0))
        row = cell.names()
        row["steps"] = cell.pairing.recipe.steps
        row["done"] = cell not in work
        row["seconds"] = cost.seconds
        row["bytes"] = cost.bytes
        row["reason"] = cost.reason
        rows.append(row)

    seconds = [cost.seconds for cost in costs.values()]
    longest = max(seconds, default=0.0)
    for group in groups_of(pending):  # one worker trains all the cells of a mixture
        longest = max(longest, sum(costs[cell].training_seconds for cell in group))
    largest_first = sorted((cost.bytes for cost in costs.values()), reverse=True)
    return {
        "cells": rows,
        "workers": workers,
        "seconds": max(sum(seconds) / max(1, workers), longest),
        "bytes": sum(largest_first[:workers]),
    }


def _costs(runner: Runner, work: dict[Cell, Work]) -> dict[Cell, Estimate]:
    """Estimate each cell, with the memory that its data needs."""
    if not work:
        return {}
    data_bytes: dict[object, int] = {}
    for cell in work:
        if _data_of(cell) not in data_bytes:
            data_bytes[_data_of(cell)] = _data_bytes(cell)
    costs = {}
    for cell, estimate in runner.estimates(work).items():
        costs[cell] = replace(estimate, bytes=estimate.bytes + data_bytes[_data_of(cell)])
    return costs


def _data_of(cell: Cell) -> object:
    """Identify a cell's data, but for its seed."""
    return cell.pairing.prepared, cell.pairing.recipe.train_size


def _data_bytes(cell: Cell) -> int:
    """Draw a cell's data, since one rare large problem decides the padding of all."""
    task = cell.pairing.prepared.task
    splits = draw(task, cell.pairing.recipe, cell.seed).splits.values()
    return sum(memory_needed(task.name, split, len(split)) for split in splits)
