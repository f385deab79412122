"""`--dry-run`: the cells, which are done, and what the rest would cost. Nothing is written."""

from collections.abc import Sequence
from typing import Any

from reasoning_bench.execution.cell_runner import stored_whole
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.cells import Cell
from reasoning_bench.reporting.results import Results


def dry_run(runner: Runner, cells: Sequence[Cell]) -> Results:
    folder = runner.folder
    done = runner.stored(cells, folder)
    # After an edit to a task, only drawing its data can tell whether a stored cell still holds.
    candidates = set() if runner.request.fresh else folder.tasks_and_seeds()
    unsure = [
        cell
        for cell in sorted(cells, key=lambda cell: cell.data_key)
        if (cell.pairing.prepared.configured.name, cell.seed) in candidates
        and not folder.data_digest(cell.data_key)
    ]
    datasets = DatasetCache(unsure)
    for cell in unsure:
        if result := stored_whole(cell, folder, datasets.data(cell)[1]):
            done[cell] = result
        datasets.release(cell)

    pending = [cell for cell in cells if cell not in done]
    estimates = runner.estimates(pending) if pending else {}
    workers = len(runner.executor(pending).slots[: len(pending)]) if pending else 0
    rows: list[dict[str, Any]] = []
    for cell in cells:
        pairing = cell.pairing
        cost = None if cell in done else estimates[pairing]
        rows.append(
            cell.names()
            | {"steps": pairing.recipe.steps, "done": cost is None}
            | {"seconds": cost.seconds if cost else 0.0, "bytes": cost.bytes if cost else 0}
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
