"""Runs planned cells on an executor.

Each slot of the executor has a thread that takes the next cell and sees it through. The main thread
only listens, so it can always show progress and answer Ctrl-C.
"""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from reasoning_bench.data.draw import memory_needed
from reasoning_bench.experiments import local
from reasoning_bench.experiments.attempt import Attempt, Stopped, job_for, stored_whole
from reasoning_bench.experiments.estimate import Estimate, estimate_of, example_splits
from reasoning_bench.experiments.plan import Cell, Pairing, Planner
from reasoning_bench.experiments.progress import Progress, say
from reasoning_bench.experiments.supply import Supply
from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.reporting.text import counted
from reasoning_bench.store.folder import Folder
from reasoning_bench.training.device import resolve

logger = logging.getLogger(__name__)

WORTH_TIMING = 500  # steps; shorter cells end about as soon as timing them would
Tell = Callable[[str, Any], None]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what had finished by then."""

    def __init__(self, results: Results) -> None:
        self.results = results


class Runner:
    """A context manager: its workers start with the first cell that needs one, and end with it."""

    def __init__(self, planner: Planner) -> None:
        self.request, self.registry = planner.request, planner.registry
        self.devices = [] if self.request.ray else resolve(self.request.device)
        self.folder = Folder(self.request.out)
        self._executor: local.Executor | None = None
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
            if finished:
                self.say(f"Reusing {counted(len(finished), 'finished cell')} from {folder.root}.")
            if pending := [cell for cell in cells if cell not in finished]:
                self._train(pending, folder, finished)
        except KeyboardInterrupt:
            if self.request.fresh:
                logger.warning("--fresh starts every cell over; leave it out to resume.")
            done = [finished[cell] for cell in cells if cell in finished]
            raise Interrupted(Results(done, unfinished=len(cells) - len(done))) from None
        return [finished[cell] for cell in cells]

    def stored(self, cells: Sequence[Cell], folder: Folder) -> dict[Cell, Finished]:
        """The cells that are known to be finished without drawing any data."""
        if self.request.fresh:
            return {}
        digests = {key: folder.data_digest(key) for key in {cell.data_key for cell in cells}}
        known = [(cell, data) for cell in cells if (data := digests[cell.data_key])]
        found = {cell: stored_whole(cell, folder, data) for cell, data in known}
        return {cell: result for cell, result in found.items() if result}

    def executor(self, cells: Sequence[Cell]) -> local.Executor:
        if self._executor is not None:
            return self._executor
        request, threads = self.request, max(cell.pairing.recipe.threads for cell in cells)
        if request.ray:
            from reasoning_bench.experiments.cluster import RayExecutor

            place = request.ray, request.device, request.workers
            self._executor = RayExecutor(*place, threads, request.timeout)
        else:
            subjects = {cell.pairing.subject for cell in cells}
            need = max(memory_needed(one.task.name, one.example, one.problems) for one in subjects)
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
        distinct = {(cell.pairing.subject, cell.pairing.choice.label): cell for cell in cells}

        def measure(cell: Cell, slot: local.Slot, _: Tell) -> Any:
            return list(slot.run(job_for(cell, "time", example_splits(cell))))[-1][1].fields

        events = self._dispatch(list(distinct.values()), measure)
        timed = {cell: fields for cell, kind, fields in events if kind == "finished"}
        return {
            pairing: estimate_of(pairing, timed[distinct[pairing.subject, pairing.choice.label]])
            for pairing in {cell.pairing for cell in cells}
        }

    def say(self, text: str) -> None:
        if not self.request.quiet:
            say(text)

    def _train(self, cells: list[Cell], folder: Folder, finished: dict[Cell, Finished]) -> None:
        executor, supply = self.executor(cells), Supply(cells)
        workers, place = min(len(cells), len(executor.slots)), executor.description
        self.say(f"Running {counted(len(cells), 'cell')} on {place}, {workers} at a time.")
        first_seed = min(cell.seed for cell in cells)
        for cell in cells:  # so that data which cannot be drawn is an error before any training
            if cell.seed == first_seed:
                supply.data(cell)
        longest = max(cell.pairing.recipe.steps for cell in cells)
        timed = executor.starts_quickly and len(cells) > workers and longest >= WORTH_TIMING
        estimates = self.estimates(cells) if timed else {}
        costs = {
            c: estimates[c.pairing].seconds if timed else c.pairing.recipe.steps for c in cells
        }
        # Seed by seed, so that only one seed's data is in memory; within it, the cheap cells first.
        cells = sorted(cells, key=lambda cell: (cell.seed, costs[cell]))

        def attempt(cell: Cell, slot: local.Slot, tell: Tell) -> Finished | None:
            return Attempt(cell, slot, folder, supply, self._stop, tell).run(self.request.fresh)

        with Progress(costs, timed, workers, finished, self.request.quiet) as progress:
            for cell, kind, content in self._dispatch(cells, attempt):
                if kind == "finished":
                    supply.release(cell)
                    self._finish(finished, cell, content)
                elif kind == "validated":
                    self.registry.notify("epoch_finished", cell=cell.names(), point=content)
                progress.update(cell, kind, content)

    def _finish(self, finished: dict[Cell, Finished], cell: Cell, result: Finished) -> None:
        finished[cell] = result
        self.registry.notify("cell_finished", cell=result.to_json())

    def _dispatch(
        self, cells: list[Cell], work: Callable[[Cell, local.Slot, Tell], Any]
    ) -> Iterator[tuple[Cell, str, Any]]:
        """Do `work` for each cell on some slot, and yield what it tells, then "finished".

        Work that returns None goes to the back of the queue.
        """
        waiting = deque(cells)
        events: queue.SimpleQueue[tuple[Cell, str, Any]] = queue.SimpleQueue()

        def see_through(cell: Cell, slot: local.Slot) -> None:
            try:
                result = work(cell, slot, lambda kind, content: events.put((cell, kind, content)))
            except Stopped:
                return None
            except BaseException as error:
                self._stop.set()
                return events.put((cell, "error", error))
            if result is None:
                waiting.append(cell)
                events.put((cell, "held", None))
                return time.sleep(0.2)
            return events.put((cell, "finished", result))

        def serve(slot: local.Slot) -> None:
            while not self._stop.is_set():
                try:
                    cell = waiting.popleft()
                except IndexError:
                    return
                see_through(cell, slot)

        for slot in self.executor(cells).slots[: len(cells)]:
            threading.Thread(target=serve, args=(slot,), daemon=True).start()
        left = len(cells)
        while left:
            try:
                cell, kind, content = events.get(timeout=0.5)  # Windows cannot interrupt a wait
            except queue.Empty:
                continue
            if kind == "error":
                raise content
            left -= kind == "finished"
            yield cell, kind, content
