"""Keeps every slot of an executor busy.

Each slot has a thread that takes the next cell and sees it through. The main thread only listens,
so it can always show progress and answer Ctrl-C.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from reasoning_bench.execution.events import Event, HeldElsewhere, Listener
from reasoning_bench.execution.executor import Slot
from reasoning_bench.planning.cells import Cell

T = TypeVar("T")


def in_threads(
    cells: Sequence[Cell],
    slots: Sequence[Slot],
    work: Callable[[Cell, Slot, Listener], T | None],
    listen: Listener,
    stop: threading.Event,
) -> Iterator[tuple[Cell, T]]:
    """Yield each cell's result as it comes. Work that returns None is done again later."""
    waiting = deque(cells)
    inbox: queue.SimpleQueue[Event | BaseException | tuple[Cell, T]] = queue.SimpleQueue()

    def serve(slot: Slot) -> None:
        while not stop.is_set():
            try:
                cell = waiting.popleft()
            except IndexError:
                return
            try:
                result = work(cell, slot, inbox.put)
            except BaseException as error:
                inbox.put(error)
                stop.set()
                return
            inbox.put(HeldElsewhere(cell) if result is None else (cell, result))
            if result is None:
                waiting.append(cell)
                time.sleep(0.2)

    for slot in slots[: len(cells)]:
        threading.Thread(target=serve, args=(slot,), daemon=True).start()
    left = len(cells)
    while left:
        try:
            item = inbox.get(timeout=0.5)  # Windows cannot interrupt a wait
        except queue.Empty:
            continue
        if isinstance(item, BaseException):
            raise item
        if isinstance(item, tuple):
            left -= 1
            yield item
        else:
            listen(item)
