"""Data for running cells: drawn once per task and seed, and let go after its last cell."""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from reasoning_bench.data.draw import Dataset, draw, draw_harder
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import identity
from reasoning_bench.planning.cells import Cell
from reasoning_bench.plugins.configured import is_built_in


@dataclass
class _Drawn:
    lock: threading.RLock = field(default_factory=threading.RLock)
    ordinary: tuple[Dataset, str] | None = None
    harder: dict[str, Dataset] = field(default_factory=dict)


class DatasetCache:
    """Safe to use from several threads."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._waiting = Counter(cell.data_key for cell in cells)
        self._drawn = {key: _Drawn() for key in self._waiting}

    def data(self, cell: Cell) -> tuple[Dataset, str]:
        """The ordinary splits, and their hashes."""
        drawn, task = self._drawn[cell.data_key], cell.pairing.prepared.task
        with drawn.lock:
            if drawn.ordinary is None:
                dataset = draw(task, cell.pairing.recipe, cell.seed)
                with blamed_on(f"the hints of task {task.name!r}"):
                    drawn.ordinary = dataset, identity.of_data(task, dataset)
            return drawn.ordinary

    def harder(self, cell: Cell, name: str) -> Dataset:
        drawn, pairing = self._drawn[cell.data_key], cell.pairing
        with drawn.lock:
            if name not in drawn.harder:
                task, ordinary = pairing.prepared.harder[name].task, self.data(cell)[0]
                drawn.harder[name] = draw_harder(task, name, pairing.recipe, cell.seed, ordinary)
            return drawn.harder[name]

    def split_keys(self, cell: Cell) -> dict[str, str]:
        """A hash of each harder split. That of a plugin's task is known only once it is drawn."""
        keys = {}
        for name, split in cell.pairing.prepared.harder.items():
            keys[name] = identity.of_split_request(split.source, cell.pairing.recipe, cell.seed)
            if not is_built_in(split.task):
                with suppress(InputError), blamed_on(name):  # scoring it will give the error
                    data = self.harder(cell, name).splits[name]
                    keys[name] = identity.of_split(keys[name], data, split.task.hints())
        return keys

    def release(self, cell: Cell) -> None:
        """Call this from one thread only, once for each cell."""
        self._waiting[cell.data_key] -= 1
        if not self._waiting[cell.data_key]:
            del self._drawn[cell.data_key]
