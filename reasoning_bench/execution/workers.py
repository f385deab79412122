"""A command's workers: starting as many as fit, and keeping each of them busy.

Each slot has a thread that takes the next cell and sees it through. The main thread only listens,
so it can always show progress and answer Ctrl-C.
"""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from reasoning_bench.data.task_calls import memory_needed
from reasoning_bench.errors import InputError
from reasoning_bench.execution import local
from reasoning_bench.execution.jobs import Executor, Job, Outcome, Slot
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.request import Request
from reasoning_bench.training.device import FITTING_TORCH, resolve, try_device
from reasoning_bench.training.updates import Report, Update

logger = logging.getLogger(__name__)

T = TypeVar("T")
RETRY_SECONDS = 0.2


class Stopped(Exception):
    """The command is ending, so a worker's death says nothing about its cell."""


class StoppableSlot:
    """A slot whose jobs raise `Stopped` once the command is ending."""

    def __init__(self, slot: Slot, stopping: threading.Event) -> None:
        self.slot = slot
        self.stopping = stopping

    def run(self, job: Job[T], report: Report) -> Outcome[T]:
        """Run a job and pass its updates on."""

        def report_unless_stopping(update: Update) -> None:
            self._stop_if_asked()
            report(update)

        outcome = self.slot.run(job, report_unless_stopping)
        self._stop_if_asked()
        return outcome

    def _stop_if_asked(self) -> None:
        if self.stopping.is_set():
            raise Stopped


class Workers:
    """They start with the first cells that need them."""

    def __init__(self, request: Request, while_waiting: Callable[[], None]) -> None:
        """`while_waiting` is called about twice a second for as long as no worker has news."""
        self.request = request
        self.while_waiting = while_waiting
        self.devices = [] if request.ray else resolve(request.device)
        self.stopping = threading.Event()
        self._executor: Executor | None = None

    def start(self, cells: Sequence[Cell]) -> Executor:
        """Start workers that suit these cells, unless some are running."""
        if self._executor is not None:
            return self._executor
        request = self.request
        threads = max(cell.pairing.recipe.threads for cell in cells)
        if request.ray:
            from reasoning_bench.execution.ray_executor import RayExecutor

            self._executor = RayExecutor(
                request.ray, request.device, request.workers, threads, request.timeout
            )
            return self._executor

        executor = local.LocalExecutor(
            self.devices, self._count(cells, threads), threads, request.timeout
        )
        self._executor = executor
        for worker in executor.slots[: len(cells)]:  # they import torch while the data is drawn
            worker.start()
        unusable = self._unusable_devices(executor, cells[0])
        if not unusable:
            return executor
        executor.close()
        self._executor = None
        self.devices = [device for device in self.devices if device not in unusable] or ["cpu"]
        return self.start(cells)

    def for_each(
        self, cells: Sequence[Cell], work: Callable[[Cell, Slot, Report], T | None]
    ) -> Iterator[tuple[Cell, Update | T | None]]:
        """Do some work for each cell, and yield its updates and its result as they come.

        Work that returns None could not be done yet, and its cell goes to the back of the queue.
        """
        waiting = deque(cells)
        inbox: queue.SimpleQueue[tuple[Cell, Update | T | None] | BaseException]
        inbox = queue.SimpleQueue()

        def work_on(cell: Cell, slot: Slot) -> None:
            result = work(cell, slot, lambda update: inbox.put((cell, update)))
            inbox.put((cell, result))
            if result is None:
                waiting.append(cell)
                time.sleep(RETRY_SECONDS)

        def serve(slot: Slot) -> None:
            while not self.stopping.is_set():
                try:
                    cell = waiting.popleft()
                except IndexError:
                    return
                try:
                    work_on(cell, slot)
                except BaseException as error:
                    inbox.put(error)
                    self.stopping.set()

        for slot in self.start(cells).slots[: len(cells)]:
            stoppable = StoppableSlot(slot, self.stopping)
            threading.Thread(target=serve, args=(stoppable,), daemon=True).start()

        unfinished = len(cells)
        while unfinished:
            try:
                item = inbox.get(timeout=0.5)  # Windows cannot interrupt a wait
            except queue.Empty:
                self.while_waiting()
                continue
            if isinstance(item, BaseException):
                raise item
            _, news = item
            if news is not None and not isinstance(news, Update):
                unfinished -= 1
            yield item

    def close(self) -> None:
        """Stop all work at once."""
        self.stopping.set()
        if self._executor is not None:
            self._executor.close()

    def _count(self, cells: Sequence[Cell], threads: int) -> int:
        needs = []
        for prepared in {cell.pairing.prepared for cell in cells}:
            needs.append(memory_needed(prepared.task.name, prepared.examples, prepared.problems))
        wanted = self.request.workers or local.default_workers(self.devices, threads, max(needs))
        most = local.most_workers(self.devices, threads)
        if wanted > most:
            logger.warning("There are cores for %d of the %d workers.", most, wanted)
        return min(wanted, most)

    def _unusable_devices(self, executor: local.LocalExecutor, cell: Cell) -> list[str]:
        """Try one operation on each accelerator. Only `--device auto` may do without one."""
        if self.devices == ["cpu"]:
            return []
        unusable = []
        for worker in executor.slots[: len(self.devices)]:
            outcome = worker.run(Job(try_device, cell.pairing.recipe), lambda update: None)
            if outcome.status != "failed":
                continue
            cause = str(outcome.reason).partition("\n")[0]
            problem = f"torch cannot use the device {worker.device}: {cause}. {FITTING_TORCH}"
            if self.request.device != "auto":
                raise InputError(problem)
            logger.warning("%s The device is left out.", problem)
            unusable.append(worker.device)
        return unusable
