"""Progress on standard error: a live display on a terminal, and plain lines elsewhere."""

import logging
import sys
import time
from collections.abc import Mapping
from typing import Any, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from reasoning_bench.experiments.plan import Cell
from reasoning_bench.reporting.results import Finished
from reasoning_bench.reporting.summary import summarise
from reasoning_bench.reporting.tables import grid
from reasoning_bench.reporting.text import duration, percent, plain, printable

logger = logging.getLogger(__name__)

LINE_SECONDS = 20.0  # between the plain lines that say how far the running cells are
TRUSTED_SHARE = 0.05  # of the work, after which the time taken so far predicts the rest


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Progress:
    """`costs` are seconds if `timed`, and otherwise only relative."""

    def __init__(
        self,
        costs: Mapping[Cell, float],
        timed: bool,
        workers: int,
        finished: Mapping[Cell, Finished],
        quiet: bool,
    ) -> None:
        self.costs, self.timed, self.workers = costs, timed, workers
        self.finished, self.quiet = finished, quiet
        self.running: dict[Cell, int] = {}  # the step that each has reached
        self.accuracy: dict[Cell, float] = {}
        self.held: set[Cell] = set()
        self.count, self.total, self.spent = 0, sum(costs.values()), 0.0
        self.start = self.last_line = time.monotonic()
        self.grid: RenderableType = ""
        console = Console(stderr=True)
        animated = console.is_interactive and not quiet
        self.live = Live(console=console, transient=True, auto_refresh=False) if animated else None

    def __enter__(self) -> Self:
        if self.timed:
            self._say(f"This should take about {duration(self.seconds_left() or 0)}.")
        if self.live:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            self.live.stop()

    def update(self, cell: Cell, kind: str, content: Any) -> None:
        if kind in ("started", "progress"):
            self.running[cell] = content or 0
        elif kind == "validated":
            self.running[cell] = content["step"]
            self.accuracy[cell] = content["validation_accuracy"]
        elif kind == "notice":
            logger.warning("%s: %s", cell.title, content)
        elif kind == "held" and cell not in self.held:
            self.held.add(cell)
            self._say(f"{cell.title}: being trained elsewhere, so it waits its turn")
        elif kind == "finished":
            self._finished(cell, content)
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
        record = result.record
        if record.status == "done" and not result.reused:
            self.spent += self.costs[cell]
        else:
            self.total -= self.costs[cell]
        outcome = {
            "done": f"{percent(record.accuracy('test'))}% in {duration(record.seconds)}",
            "failed": f"failed: {record.reason}",
            "unsupported": f"n/a: {record.reason}",
        }[record.status] + " (reused)" * result.reused
        if self.live is None or record.status == "failed":
            self._say(f"{self._status()} | {cell.title}: {outcome}")
        if self.live and len(self.finished) < 2_000:
            self.grid = grid(summarise([one.record for one in self.finished.values()]))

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
            say(text)
