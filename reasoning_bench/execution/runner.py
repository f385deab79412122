"""Runs planned cells on an executor, and reuses those that are stored."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError
from reasoning_bench.execution import local
from reasoning_bench.execution.cell_runner import (
    CellRunner,
    as_planned,
    job_for,
    mark_used,
    stored_whole,
)
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.estimate import Estimate, estimate_of, example_splits
from reasoning_bench.execution.events import (
    CellFinished,
    Drawn,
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
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.store.folder import Folder
from reasoning_bench.training.device import FITTING_TORCH, resolve
from reasoning_bench.training.jobs import CellJob, Job, ObservingJob
from reasoning_bench.training.messages import Failed, Message, Notice, Observed, Validated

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
            cells = self.observed(cells)
            for cell, result in self.stored(cells, folder).items():
                mark_used(cell, result.record, folder)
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

    def observed(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        """The cells, with what each plugin's network does now as a part of their identity."""

        def job(cell: Cell) -> Job:
            pairing = cell.pairing
            return ObservingJob(
                pairing.recipe, pairing.architecture.packed, pairing.prepared.example_shape()
            )

        unknown = [cell for cell in cells if not is_built_in(cell.pairing.architecture.plugin)]
        if not unknown:
            return cells
        self.executor(cells)
        pairings = {}
        for pairing, outcome in self._once_per_network(unknown, job).items():
            if isinstance(outcome, Observed):  # if not, training will decline or fail as well
                pairings[pairing] = replace(pairing, behaviour=outcome.behaviour)
        return [replace(cell, pairing=pairings.get(cell.pairing, cell.pairing)) for cell in cells]

    def stored(self, cells: Sequence[Cell], folder: Folder) -> dict[Cell, Finished]:
        """The cells for which nothing is left to do."""
        datasets, found = DatasetCache(cells), {}
        for cell in [] if self.request.fresh else sorted(cells, key=lambda cell: cell.data_key):
            if record := stored_whole(cell, folder, datasets):
                found[cell] = as_planned(cell, record, folder, reused=True)
            datasets.release(cell)
        return {cell: found[cell] for cell in cells if cell in found}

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
            if self.devices != ["cpu"]:
                self._drop_unusable_devices(here.slots, Job(cells[0].pairing.recipe))
        return self._executor or self.executor(cells)

    def _drop_unusable_devices(self, workers: Sequence[local.Worker], job: Job) -> None:
        """Torch calls a card available even if it has no kernels for it, so try an operation."""
        tried = {worker.device: worker for worker in reversed(workers)}
        for device, worker in tried.items():
            if isinstance(outcome := list(worker.run(job))[-1], Failed):
                cause = outcome.reason.partition("\n")[0]
                problem = f"torch cannot use the device {device}: {cause}. {FITTING_TORCH}"
                if self.request.device.strip().lower() != "auto":
                    raise InputError(problem)
                logger.warning("%s The device is left out.", problem)
                self.devices = [one for one in self.devices if one != device] or ["cpu"]
        if tried.keys() - set(self.devices) and self._executor:
            self._executor.close()
            self._executor = None

    def estimates(self, cells: Sequence[Cell]) -> dict[Pairing, Estimate]:
        """Time a few steps of each architecture on each task, in the workers."""
        timed = self._once_per_network(cells, lambda x: job_for(x, CellJob, example_splits(x)))
        return {pairing: estimate_of(pairing, outcome) for pairing, outcome in timed.items()}

    def _once_per_network(
        self, cells: Sequence[Cell], job: Callable[[Cell], Job]
    ) -> dict[Pairing, Message]:
        """The outcome of one job for each architecture on each task."""
        keys = {x.pairing: (x.pairing.prepared, x.pairing.architecture.label) for x in cells}
        distinct = {keys[cell.pairing]: cell for cell in cells}

        def perform(cell: Cell, slot: Slot, _: Listener) -> Message:
            *messages, outcome = slot.run(job(cell))
            for notice in (one for one in messages if isinstance(one, Notice)):
                logger.warning("%s: %s", cell.title, notice.text)
            return outcome

        slots = self.executor(cells).slots
        outcomes = dict(in_threads(list(distinct.values()), slots, perform, self._emit, self._stop))
        return {pairing: outcomes[distinct[key]] for pairing, key in keys.items()}

    def _train(self, cells: list[Cell], folder: Folder, finished: dict[Cell, Finished]) -> None:
        executor, datasets = self.executor(cells), DatasetCache(cells)
        workers = min(len(cells), len(executor.slots))
        self._emit(Preparing(len(cells), workers, executor.description))
        order = {key: place for place, key in enumerate(dict.fromkeys(x.data_key for x in cells))}
        first = min(cells, key=lambda cell: cell.seed)
        # Now, so that a plugin's data which cannot be drawn is an error before any training.
        for cell in {one.data_key: one for one in cells if one.seed == first.seed}.values():
            if cell.data_key == first.data_key or not is_built_in(cell.pairing.prepared.task):
                self._emit(Drawn(cell.names()["task"], datasets.data(cell)[0].notes))
        longest = max(cell.pairing.recipe.steps for cell in cells)
        timed = executor.starts_quickly and len(cells) > workers and longest >= WORTH_TIMING
        estimates = self.estimates(cells) if timed else {}
        costs = {
            c: estimates[c.pairing].seconds if timed else c.pairing.recipe.steps for c in cells
        }
        # One data set after another, so that few are in memory; within each, the cheap cells first.
        cells = sorted(cells, key=lambda cell: (cell.seed, order[cell.data_key], costs[cell]))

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
