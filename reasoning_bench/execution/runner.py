"""Runs planned cells on an executor, and reuses those that are stored."""

import logging
import threading
from collections.abc import Sequence
from typing import Self

from reasoning_bench.data.draw import memory_needed
from reasoning_bench.execution import local
from reasoning_bench.execution.cell_runner import CellRunner, job_for, stored_whole
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.estimate import Estimate, estimate_of, example_splits
from reasoning_bench.execution.events import (
    CellFinished,
    Ended,
    Event,
    Listener,
    Preparing,
    Reusing,
    Training,
    WorkerSaid,
)
from reasoning_bench.execution.executor import Executor, Slot
from reasoning_bench.execution.slot_threads import in_threads
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.store.folder import Folder
from reasoning_bench.training.device import resolve
from reasoning_bench.training.jobs import TimingJob
from reasoning_bench.training.messages import Message, Notice, Validated

logger = logging.getLogger(__name__)

WORTH_TIMING = 500  # steps; shorter cells end about as soon as timing them would


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what had finished by then."""

    def __init__(self, results: Results) -> None:
        self.results = results


class Runner:
    """A context manager: its workers start with the first cell that needs one, and end with it."""

    def __init__(self, planner: Planner, listener: Listener) -> None:
        self.listener = listener
        self.request, self.registry = planner.request, planner.registry
        self.devices = [] if self.request.ray else resolve(self.request.device)
        self.folder = Folder(self.request.out)
        self._executor: Executor | None = None
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if self._executor is not None:
            self._executor.close()

    def run(self, cells: Sequence[Cell], folder: Folder | None = None) -> list[Finished]:
        """Every cell's result, in the order of the plan."""
        folder = folder or self.folder
        folder.create()
        finished: dict[Cell, Finished] = {}
        try:
            for cell, result in self.stored(cells, folder).items():
                self._finish(finished, cell, result)
            self._emit(Reusing(list(finished.values()), folder.root))
            if pending := [cell for cell in cells if cell not in finished]:
                self._train(pending, folder, finished)
        except KeyboardInterrupt:
            if self.request.fresh:
                logger.warning("--fresh starts every cell over; leave it out to resume.")
            done = [finished[cell] for cell in cells if cell in finished]
            raise Interrupted(Results(done, unfinished=len(cells) - len(done))) from None
        finally:
            self._emit(Ended())
        return [finished[cell] for cell in cells]

    def stored(self, cells: Sequence[Cell], folder: Folder) -> dict[Cell, Finished]:
        """The cells that are known to be finished without drawing any data."""
        if self.request.fresh:
            return {}
        digests = {key: folder.data_digest(key) for key in {cell.data_key for cell in cells}}
        known = [(cell, data) for cell in cells if (data := digests[cell.data_key])]
        found = {cell: stored_whole(cell, folder, data) for cell, data in known}
        return {cell: result for cell, result in found.items() if result}

    def executor(self, cells: Sequence[Cell]) -> Executor:
        if self._executor is not None:
            return self._executor
        request, threads = self.request, max(cell.pairing.recipe.threads for cell in cells)
        if request.ray:
            from reasoning_bench.execution.ray_executor import RayExecutor

            place = request.ray, request.device, request.workers
            self._executor = RayExecutor(*place, threads, request.timeout)
        else:
            prepared_tasks = {cell.pairing.prepared for cell in cells}
            need = max(
                memory_needed(one.task.name, one.example, one.problems) for one in prepared_tasks
            )
            workers = request.workers or local.default_workers(self.devices, threads, need)
            if workers > (most := local.most_workers(self.devices, threads)):
                logger.warning("There are cores for %d of the %d workers.", most, workers)
            here = local.LocalExecutor(self.devices, min(workers, most), threads, request.timeout)
            self._executor = here
            for worker in here.slots[: len(cells)]:  # they import torch while the data is drawn
                worker.start()
        return self._executor

    def estimates(self, cells: Sequence[Cell]) -> dict[Pairing, Estimate]:
        """Time a few steps of each architecture on each task, in the workers."""
        distinct = {
            (cell.pairing.prepared, cell.pairing.architecture.label): cell for cell in cells
        }

        def measure(cell: Cell, slot: Slot, _: Listener) -> Message:
            return list(slot.run(job_for(cell, TimingJob, example_splits(cell))))[-1]

        slots = self.executor(cells).slots
        timed = dict(in_threads(list(distinct.values()), slots, measure, self._emit, self._stop))
        return {
            pairing: estimate_of(
                pairing, timed[distinct[pairing.prepared, pairing.architecture.label]]
            )
            for pairing in {cell.pairing for cell in cells}
        }

    def _train(self, cells: list[Cell], folder: Folder, finished: dict[Cell, Finished]) -> None:
        executor, datasets = self.executor(cells), DatasetCache(cells)
        workers = min(len(cells), len(executor.slots))
        self._emit(Preparing(len(cells), workers, executor.description))
        first_seed = min(cell.seed for cell in cells)
        for cell in cells:  # so that data which cannot be drawn is an error before any training
            if cell.seed == first_seed:
                datasets.data(cell)
        longest = max(cell.pairing.recipe.steps for cell in cells)
        timed = executor.starts_quickly and len(cells) > workers and longest >= WORTH_TIMING
        estimates = self.estimates(cells) if timed else {}
        costs = {
            c: estimates[c.pairing].seconds if timed else c.pairing.recipe.steps for c in cells
        }
        # Seed by seed, so that only one seed's data is in memory; within it, the cheap cells first.
        cells = sorted(cells, key=lambda cell: (cell.seed, costs[cell]))

        def complete(cell: Cell, slot: Slot, emit: Listener) -> Finished | None:
            def send(message: Message) -> None:
                emit(WorkerSaid(cell, message))

            return CellRunner(cell, slot, folder, datasets, self._stop, send).run(
                self.request.fresh
            )

        self._emit(Training(costs, timed))
        for cell, result in in_threads(cells, executor.slots, complete, self._emit, self._stop):
            datasets.release(cell)
            self._finish(finished, cell, result)
            self._emit(CellFinished(cell, result))

    def _finish(self, finished: dict[Cell, Finished], cell: Cell, result: Finished) -> None:
        finished[cell] = result
        self.registry.notify("cell_finished", cell=result.to_json())

    def _emit(self, event: Event) -> None:
        match event:
            case WorkerSaid(cell, Validated(point)):
                self.registry.notify("epoch_finished", cell=cell.names(), point=point.model_dump())
            case WorkerSaid(cell, Notice(text)):
                logger.warning("%s: %s", cell.title, text)
        self.listener(event)
