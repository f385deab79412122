"""Progress on standard error: a live display on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Mapping

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from reasoning_bench.execution.events import (
    CellFinished,
    Drawn,
    Ended,
    Event,
    HeldElsewhere,
    Preparing,
    Reusing,
    Training,
    WorkerSaid,
)
from reasoning_bench.planning.cells import Cell
from reasoning_bench.reporting.results import Finished
from reasoning_bench.reporting.summary import summarise
from reasoning_bench.reporting.tables import grid
from reasoning_bench.reporting.text import counted, duration, percent, plain, printable
from reasoning_bench.training.messages import Started, Stepped, Validated

LINE_SECONDS = 20.0  # between the plain lines that say how far the running cells are
TRUSTED_SHARE = 0.05  # of the work, after which the time taken so far predicts the rest


class Progress:
    """Listens to a runner's events."""

    def __init__(self, quiet: bool) -> None:
        self.quiet, self.console = quiet, Console(stderr=True)
        self.live: Live | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case Reusing(results, folder):
                self.records = [one.record for one in results]
                if results:
                    self._say(f"Reusing {counted(len(results), 'finished cell')} from {folder}.")
            case Preparing(cells, workers, place):
                self.workers = workers
                self._say(f"Running {counted(cells, 'cell')} on {place}, {workers} at a time.")
            case Drawn(task, notes) if notes:
                self._say(" ".join([f"{task}:", *notes]))
            case Training(costs, timed):
                self._start(costs, timed)
            case WorkerSaid(cell, Started()):
                self.running[cell] = 0
            case WorkerSaid(cell, Stepped(step)):
                self.running[cell] = step
            case WorkerSaid(cell, Validated(point)):
                self.running[cell], self.accuracy[cell] = point.step, point.validation_accuracy
            case HeldElsewhere(cell) if cell not in self.held:
                self.held.add(cell)
                self._say(f"{cell.title}: being trained elsewhere, so it waits its turn")
            case CellFinished(cell, result):
                self._finished(cell, result)
            case Ended() if self.live:
                self.live.stop()
                self.live = None
        if isinstance(event, WorkerSaid | HeldElsewhere | CellFinished):
            self._refresh()

    def _start(self, costs: Mapping[Cell, float], timed: bool) -> None:
        self.costs, self.timed = costs, timed
        self.running: dict[Cell, int] = {}  # the step that each has reached
        self.accuracy: dict[Cell, float] = {}
        self.held: set[Cell] = set()
        self.count, self.total, self.spent = 0, sum(costs.values()), 0.0
        self.start = self.last_line = time.monotonic()
        self.grid: RenderableType = ""
        if timed:
            self._say(f"This should take about {duration(self.seconds_left() or 0)}.")
        if self.console.is_interactive and not self.quiet:
            self.live = Live(console=self.console, transient=True, auto_refresh=False)
            self.live.start()

    def _refresh(self) -> None:
        if self.live:
            self.live.update(self._display(), refresh=True)
        elif time.monotonic() - self.last_line > LINE_SECONDS:
            shares = [f"{one.title} {self._share(one):.0%}" for one in list(self.running)[:4]]
            self._say("; ".join([self._status(), *shares]))

    def seconds_left(self) -> float | None:
        parts = {cell: self.costs[cell] * self._share(cell) for cell in self.running}
        spent = self.spent + sum(parts.values())
        longest = max((self.costs[cell] - part for cell, part in parts.items()), default=0.0)
        left = max((self.total - spent) / self.workers, longest)
        if spent > TRUSTED_SHARE * self.total:
            return left * (time.monotonic() - self.start) * self.workers / spent
        return left if self.timed else None

    def _finished(self, cell: Cell, result: Finished) -> None:
        self.running.pop(cell, None)
        self.count += 1
        self.records.append(record := result.record)
        if record.status == "done" and not result.reused:
            self.spent += self.costs[cell]
        else:
            self.total -= self.costs[cell]
        split = record.headline
        score = percent(record.accuracy(split)) + "%" * (record.accuracy(split) is not None)
        score += f" on {split}" * (split != "test")
        outcome = {
            "done": f"{score} in {duration(record.seconds)}",
            "failed": f"failed: {record.reason}",
            "unsupported": f"n/a: {record.reason}",
        }[record.status] + " (reused)" * result.reused
        if self.live is None or record.status == "failed":
            self._say(f"{self._status()} | {cell.title}: {outcome}")
        if self.live and len(self.records) < 2_000:
            self.grid = grid(summarise(self.records))

    def _share(self, cell: Cell) -> float:
        return self.running[cell] / cell.pairing.recipe.steps

    def _status(self) -> str:
        left = self.seconds_left() if self.count < len(self.costs) else None
        return f"{self.count}/{len(self.costs)} cells" + (
            f", about {duration(left)} left" if left else ""
        )

    def _display(self) -> RenderableType:
        bars = Table.grid(padding=(0, 2))
        for cell in list(self.running)[:8]:
            score = f"validation {percent(self.accuracy[cell])}%" if cell in self.accuracy else ""
            bars.add_row(plain(cell.title), ProgressBar(1, self._share(cell), width=20), score)
        return Group(self.grid, bars, self._status())

    def _say(self, text: str) -> None:
        self.last_line = time.monotonic()
        if not self.quiet:
            print(printable(text), file=sys.stderr, flush=True)
