"""Data for running cells: drawn once a task and seed, and let go after its last cell."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from reasoning_bench.data.draw import Dataset, draw, draw_split
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.experiments.plan import Cell


@dataclass
class _Shelf:
    lock: threading.RLock = field(default_factory=threading.RLock)
    drawn: tuple[Dataset, str] | None = None
    harder: dict[str, Labelled] = field(default_factory=dict)


class Supply:
    """Safe to use from several threads."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._waiting = Counter(cell.data_key for cell in cells)
        self._shelves = {key: _Shelf() for key in self._waiting}

    def data(self, cell: Cell) -> tuple[Dataset, str]:
        """The ordinary splits, and their hash."""
        shelf = self._shelves[cell.data_key]
        with shelf.lock:
            if shelf.drawn is None:
                dataset = draw(cell.pairing.subject.task, cell.pairing.recipe, cell.seed)
                shelf.drawn = dataset, dataset.digest()
            return shelf.drawn

    def harder(self, cell: Cell, name: str) -> Labelled:
        """A harder split, without any problem that training or validation saw."""
        shelf, recipe = self._shelves[cell.data_key], cell.pairing.recipe
        with shelf.lock:
            if name not in shelf.harder:
                task = cell.pairing.subject.harder[name].task
                avoid = None if recipe.overlap else self.data(cell)[0].seen
                shelf.harder[name] = draw_split(task, name, recipe.harder_size, cell.seed, avoid)[0]
            return shelf.harder[name]

    def release(self, cell: Cell) -> None:
        """Call this from one thread only, once for each cell."""
        self._waiting[cell.data_key] -= 1
        if not self._waiting[cell.data_key]:
            del self._shelves[cell.data_key]
