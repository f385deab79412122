"""Reading result folders and studies as one."""

import logging
from collections.abc import Mapping, Sequence
from os.path import expanduser
from pathlib import Path

from reasoning_bench.errors import InputError
from reasoning_bench.reporting.comparable import comparable
from reasoning_bench.reporting.overwriting import holds_other_work
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.selection import (
    Names,
    focus_on,
    keep_splits,
    measure_from,
    rename_rows,
    select,
)
from reasoning_bench.reporting.summaries.cells import SetAside, by_setting
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import Record
from reasoning_bench.store.study import read_study

logger = logging.getLogger(__name__)

RIVALS_LEFT_OUT = "Some architectures are left out; a best rival is the best of those shown."


def report(
    *folders: str | Path,
    tasks: Names = (),
    architectures: Names = (),
    splits: Names = (),
    rename: Mapping[str, str] | None = None,
    reference: str | None = None,
    focus: str | None = None,
) -> Results:
    """Read stored cells, and compare those that are alike. It needs neither torch nor plugins.

    Args:
        *folders: Results folders or `.jsonl` studies, which are read as one. By default `runs`.
        tasks: Show only the tasks with these labels, or with the names and values of these specs.
        architectures: The same for architectures.
        splits: Show no other harder splits. If the headline split is not among them, gaps are
            stated on the first.
        rename: New names for rows, by their labels.
        reference: The row to measure gaps from. By default each row keeps the reference of the
            first run that gave it one.
        focus: The row whose gaps are shown, on each task and on a suite's mean. By default it is
            each task's aligned architecture.

    Returns:
        The cells and their gaps. Print it for the tables, or `save` it.

    Example:
        >>> trained = rb.run("subset-sum", ["nes", "deepsets"], preset="smoke", quiet=True)
        >>> results = rb.report(tasks="subset-sum", architectures="nes", rename={"nes": "NES"})
        >>> [cell["architecture"] for cell in results.cells]
        ['NES']
    """
    places = list(dict.fromkeys(Path(expanduser(place)) for place in folders or ["runs"]))
    records, set_aside, remarks = _read(places)
    if not records:
        names = ", ".join(map(str, places))
        raise InputError(
            f"there are no cells in {names}; `reasoning-bench run` stores them in --out, "
            "and `ablate` in the folder `ablations` under it"
        )
    shown = select(records, tasks, architectures)
    for record in shown:
        remarks += record.labels.remarks
    if len(shown) < len(select(records, tasks, ())):
        remarks.append(RIVALS_LEFT_OUT)
    remarks = list(dict.fromkeys(remarks))
    if tasks or architectures:
        pairings = {_task_and_architecture(record) for record in shown}
        set_aside = [left for left in set_aside if _task_and_architecture(left.cell) in pairings]
    keep_splits(shown, splits)
    if reference:
        measure_from(shown, reference)
    if focus:
        focus_on(shown, focus)
    rename_rows(shown, rename or {})
    return Results(shown, set_aside=set_aside, remarks=remarks, in_report=True, inputs=places)


class FolderCells:
    """All the cells of a results folder, which are read once for the page and for the terminal."""

    def __init__(self, folder: Path) -> None:
        self._page = folder / "report.html"
        self._records, self._set_aside, self._remarks = _read([folder])

    def write_page(self, target: float | None = None) -> None:
        """Bring the folder's `report.html` up to date."""
        if not self._records:
            return
        if holds_other_work(self._page):
            message = "%s is not a report, so it is left as it is. Move it to get one."
            logger.warning(message, self._page)
            return
        results = Results(
            self._records,
            set_aside=self._set_aside,
            remarks=self._remarks,
            target=target,
            in_report=True,
        )
        results.save(self._page)

    def beside_its_peers(self, new: Record) -> Results:
        """Show a cell that was just stored, and then the others of its table."""
        left_out = [left.cell for left in self._set_aside]
        peers = by_setting([new, *self._records, *left_out])[0]
        identities = {record.identity for record in peers}
        table = [record for record in self._records if record.identity in identities]
        for record in table:
            record.reused = record.path != new.path
        table.sort(key=lambda record: record.reused)
        set_aside = [left for left in self._set_aside if left.cell.identity in identities]
        return Results(table, set_aside=set_aside, remarks=self._remarks)

    def in_rows_of(self, cells: Sequence[Record]) -> list[Record]:
        """Select all that is stored of these cells' rows, such as their curves and their shifts."""
        rows = {_task_and_label(cell) for cell in cells}
        return [record for record in self._records if _task_and_label(record) in rows]


def _read(places: Sequence[Path]) -> tuple[list[Record], list[SetAside], list[str]]:
    """Return the cells to show, those that are left out, and any remark on damaged files."""
    found: list[Record] = []
    damaged: list[Path] = []
    for path in places:
        if path.is_dir():
            folder = Folder(path)
            found += folder.records()
            damaged += sorted(folder.damaged)
        elif path.suffix.lower() == ".jsonl":
            found += read_study(path)
        else:
            raise InputError(f"there is no folder {path}")

    records, set_aside = comparable(found)
    remarks = []
    if damaged:
        remarks.append(f"Damaged, and left out: {', '.join(map(str, damaged))}.")
    return sorted(records, key=_place_in_report), set_aside, remarks


def _task_and_label(record: Record) -> tuple[str, str]:
    return record.labels.task, record.labels.architecture


def _task_and_architecture(record: Record) -> tuple[str, str]:
    return record.labels.task, record.spec.architecture.name


def _place_in_report(record: Record) -> tuple[str, bool, str, int]:
    labels = record.labels
    is_reference = labels.architecture == labels.reference
    return labels.task, not is_reference, labels.architecture, record.spec.seed
