"""Finding the samples needed with few trainings, by halving the range of sizes that is left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reasoning_bench.execution.interrupted import Interrupted
from reasoning_bench.planning.cells import Cell
from reasoning_bench.store.record import Record


@dataclass
class _Bisection:
    """One architecture's search on one task and seed."""

    left: list[Cell]  # by ascending size, those at which the crossing may still lie
    next_cell: Cell | None

    def narrow(self, record: Record, target: float) -> None:
        """Take the result of the last cell, and choose the one to train next, if any."""
        assert self.next_cell is not None
        place = self.left.index(self.next_cell)
        accuracy = record.accuracy("test")
        if accuracy is None:
            self.left = []
        elif accuracy >= target:
            self.left = self.left[:place]
        else:
            self.left = self.left[place + 1 :]
        self.next_cell = self.left[len(self.left) // 2] if self.left else None


def bisected(
    cells: Sequence[Cell], target: float, run: Callable[[Sequence[Cell]], list[Record]]
) -> list[Record]:
    """Run only those cells of some curves that it takes to find where each reaches the target.

    Each curve begins at its largest size, so one that never reaches the target costs one cell.
    """
    curves: dict[object, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: cell.pairing.recipe.train_size):
        labels = cell.pairing.labels
        curves.setdefault((labels.task, labels.architecture, cell.seed), []).append(cell)
    searches = [_Bisection(curve, next_cell=curve[-1]) for curve in curves.values()]

    finished: dict[Cell, Record] = {}
    while going := {search.next_cell: search for search in searches if search.next_cell}:
        try:
            records = run(list(going))
        except Interrupted as interrupt:
            so_far = [*finished.values(), *interrupt.finished]
            raise Interrupted(so_far, interrupt.unfinished) from None
        for cell, record in zip(going, records, strict=True):
            finished[cell] = record
            going[cell].narrow(record, target)
    return [finished[cell] for cell in cells if cell in finished]
