"""Data for running cells: drawn once per task and seed, and let go after its last cell."""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from reasoning_bench.data.draw import Dataset, draw, draw_split, seen_in_training
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import hashes
from reasoning_bench.planning.cells import Cell
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.store.folder import DataHashes


@dataclass
class _Drawn:
    """What has been drawn so far for one task and seed."""

    lock: threading.RLock = field(default_factory=threading.RLock)
    ordinary: Dataset | None = None
    hashes: DataHashes | None = None
    harder: dict[str, Dataset] = field(default_factory=dict)


class DatasetCache:
    """It is safe to use from several threads."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._waiting = Counter(cell.data_key for cell in cells)
        self._drawn = {key: _Drawn() for key in self._waiting}

    def ordinary(self, cell: Cell) -> Dataset:
        """Draw a cell's training, validation and test problems, unless they have been."""
        drawn = self._drawn[cell.data_key]
        with drawn.lock:
            if drawn.ordinary is None:
                drawn.ordinary = draw(cell.pairing.prepared.task, cell.pairing.recipe, cell.seed)
            return drawn.ordinary

    def hashes(self, cell: Cell) -> DataHashes:
        """Hash a cell's ordinary splits, unless they have been."""
        drawn = self._drawn[cell.data_key]
        task = cell.pairing.prepared.task
        with drawn.lock:
            if drawn.hashes is None:
                dataset = self.ordinary(cell)
                with blamed_on(f"the hints of task {task.name!r}"):
                    drawn.hashes = hashes.of_data(task, dataset)
            return drawn.hashes

    def harder(self, cell: Cell, name: str) -> Dataset:
        """Draw one of a cell's harder splits, unless it has been."""
        drawn = self._drawn[cell.data_key]
        harder = cell.pairing.prepared.harder[name]
        with drawn.lock:
            if name not in drawn.harder:
                seen = seen_in_training(self.ordinary(cell), cell.pairing.recipe)
                drawn.harder[name] = draw_split(harder.task, name, harder.problems, cell.seed, seen)
            return drawn.harder[name]

    def split_keys(self, cell: Cell) -> dict[str, str]:
        """Hash each harder split. That of a user's task is known only once it is drawn."""
        keys = {}
        for name, harder in cell.pairing.prepared.harder.items():
            keys[name] = hashes.of_split_request(harder.task_hash, harder.problems, cell.seed)
            if not is_built_in(harder.task):
                with suppress(InputError), blamed_on(name):  # scoring it will give the error
                    split = self.harder(cell, name).splits[name]
                    keys[name] = hashes.of_split(keys[name], split, harder.task.hints())
        return keys

    def draw_meanwhile(self, cell: Cell) -> None:
        """Draw all of a cell's splits in another thread, so that no device has to wait for them."""

        def draw_all() -> None:
            with suppress(Exception):  # the cell will meet the error again, and report it
                self.hashes(cell)
                for name in cell.pairing.prepared.harder:
                    self.harder(cell, name)

        threading.Thread(target=draw_all, daemon=True).start()

    def release(self, cell: Cell) -> None:
        """Say that a cell needs its data no more. Call it from one thread, once for each cell."""
        self._waiting[cell.data_key] -= 1
        if not self._waiting[cell.data_key]:
            del self._drawn[cell.data_key]
