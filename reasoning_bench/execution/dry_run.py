"""`--dry-run`: the cells, which are done, and what the rest would cost. Nothing is written."""

from collections.abc import Sequence
from typing import Any

from reasoning_bench.data.draw import draw
from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.cells import Cell
from reasoning_bench.reporting.results import Results


def dry_run(runner: Runner, cells: Sequence[Cell]) -> Results:
    cells = runner.observed(cells)
    done = runner.stored(cells, runner.folder)
    pending = [cell for cell in cells if cell not in done]
    # One rare large problem decides the padding of all, so only drawing them shows their size.
    data_bytes: dict[object, int] = {}
    for cell in pending:
        prepared, recipe = cell.pairing.prepared, cell.pairing.recipe
        if (prepared, recipe.train_size) not in data_bytes:
            splits = draw(prepared.task, recipe, cell.seed).splits.values()
            needs = (memory_needed(prepared.task.name, split, len(split)) for split in splits)
            data_bytes[prepared, recipe.train_size] = sum(needs)
    estimates = runner.estimates(pending) if pending else {}
    workers = len(runner.executor(pending).slots[: len(pending)]) if pending else 0
    rows: list[dict[str, Any]] = []
    for cell in cells:
        pairing = cell.pairing
        cost = None if cell in done else estimates[pairing]
        memory = cost.bytes + data_bytes[pairing.prepared, pairing.recipe.train_size] if cost else 0
        rows.append(
            cell.names()
            | {"steps": pairing.recipe.steps, "done": cost is None}
            | {"seconds": cost.seconds if cost else 0.0, "bytes": memory}
            | {"reason": cost.problem if cost else None}
        )
    times = [row["seconds"] for row in rows]
    plan = {
        "cells": rows,
        "workers": workers,
        "seconds": max(sum(times) / max(1, workers), max(times, default=0.0)),
        "bytes": sum(sorted((row["bytes"] for row in rows), reverse=True)[:workers]),
    }
    return Results([done[cell] for cell in cells if cell in done], plan=plan)
