"""Data for running cells: drawn once per task and seed, and let go after its last cell."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from reasoning_bench.data.draw import Dataset, draw, draw_split
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.planning import identity
from reasoning_bench.planning.cells import Cell


@dataclass
class _Drawn:
    lock: threading.RLock = field(default_factory=threading.RLock)
    ordinary: tuple[Dataset, str] | None = None
    harder: dict[str, Labelled] = field(default_factory=dict)


class DatasetCache:
    """Safe to use from several threads."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._waiting = Counter(cell.data_key for cell in cells)
        self._drawn = {key: _Drawn() for key in self._waiting}

    def data(self, cell: Cell) -> tuple[Dataset, str]:
        """The ordinary splits, and their hash."""
        drawn = self._drawn[cell.data_key]
        with drawn.lock:
            if drawn.ordinary is None:
                dataset = draw(cell.pairing.prepared.task, cell.pairing.recipe, cell.seed)
                drawn.ordinary = dataset, identity.of_data(dataset)
            return drawn.ordinary

    def harder(self, cell: Cell, name: str) -> Labelled:
        """A harder split, without any problem that training or validation saw."""
        drawn, recipe = self._drawn[cell.data_key], cell.pairing.recipe
        with drawn.lock:
            if name not in drawn.harder:
                task = cell.pairing.prepared.harder[name].task
                avoid = None if recipe.overlap else self.data(cell)[0].seen
                drawn.harder[name] = draw_split(task, name, recipe.harder_size, cell.seed, avoid)[0]
            return drawn.harder[name]

    def release(self, cell: Cell) -> None:
        """Call this from one thread only, once for each cell."""
        self._waiting[cell.data_key] -= 1
        if not self._waiting[cell.data_key]:
            del self._drawn[cell.data_key]
