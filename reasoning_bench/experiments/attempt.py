"""Completing one cell: reuse it, resume it or train it, then score its harder splits."""

import shlex
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reasoning_bench.errors import InputError
from reasoning_bench.experiments.local import Slot
from reasoning_bench.experiments.plan import Cell
from reasoning_bench.experiments.supply import Supply
from reasoning_bench.reporting.results import Finished
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import ORDINARY, Record, Split
from reasoning_bench.training.jobs import Job, Outcome

DECLARED = ("aligned", "is_aligned", "published")


class Stopped(Exception):
    """The command is ending, so a worker's death says nothing about its cell."""


def job_for(cell: Cell, action: Any, splits: Any, **more: Any) -> Job:
    pairing, subject = cell.pairing, cell.pairing.subject
    return Job(
        action,
        subject.parcel,
        pairing.parcel,
        subject.kind,
        pairing.recipe,
        cell.seed,
        splits,
        **more,
    )


def stored_whole(cell: Cell, folder: Folder, data: str) -> Finished | None:
    """The cell as stored, if nothing is left to do for it. A failed cell is tried again."""
    stored = folder.find(cell.record(data))
    if stored is None or stored.status == "failed" or _missing_splits(cell, stored):
        return None
    return _as_planned(cell, stored, folder, reused=True)


class Attempt:
    def __init__(
        self,
        cell: Cell,
        slot: Slot,
        folder: Folder,
        supply: Supply,
        stop: threading.Event,
        tell: Callable[[str, Any], None],
    ) -> None:
        self.cell, self.slot, self.folder, self.supply = cell, slot, folder, supply
        self.stop, self.tell = stop, tell

    def run(self, fresh: bool) -> Finished | None:
        """None if another command holds the cell."""
        cell, folder = self.cell, self.folder
        _, data = self.supply.data(cell)
        folder.note_data_digest(cell.data_key, data)
        planned = cell.record(data)
        with folder.claim(planned) as mine:
            if not mine:
                return None
            record = None if fresh else folder.find(planned)
            if record and _missing_splits(cell, record) and folder.weights(record) is None:
                record = None
            reused = record is not None and record.status != "failed"
            if record is None or not reused:
                record = self._train(planned, None if fresh else folder.checkpoint(planned))
            elif (record.aligned, record.published) != (planned.aligned, planned.published):
                # These leave the identity alone, and `report` knows them only from the file.
                record = record.model_copy(update={key: getattr(planned, key) for key in DECLARED})
                folder.save(record, None)
            if missing := _missing_splits(cell, record):
                self._evaluate(record, missing)
        return _as_planned(cell, record, folder, reused)

    def _train(self, planned: Record, checkpoint: bytes | None) -> Record:
        splits = self.supply.data(self.cell)[0].splits
        outcome = self._perform(job_for(self.cell, "train", splits, state=checkpoint), planned)
        program = Path(sys.argv[0]).name.replace("__main__.py", "reasoning-bench")
        facts = {
            "command": shlex.join([program, *sys.argv[1:]]).encode(errors="replace").decode(),
            "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
        }
        record = Record.model_validate(planned.model_dump() | facts | outcome.fields)
        earlier = self.folder.find(planned) if record.status == "failed" else None
        if earlier is None or earlier.status != "done":  # --fresh must not cost a good result
            self.folder.save(record, outcome.weights)
        if not outcome.crashed:
            self.folder.drop_checkpoint(record)
        return record

    def _evaluate(self, record: Record, keys: dict[str, str]) -> None:
        splits, scores = {}, {}
        unscored: dict[str, Any] = {"accuracy": None, "baseline": None, "problems": 0}
        for name in keys:
            try:
                splits[name] = self.supply.harder(self.cell, name)
            except InputError as error:
                scores[name] = unscored | {"reason": str(error)}
        if splits:
            stored = {"shape": record.shape, "encoding": record.encoding}
            weights = self.folder.weights(record)
            fields = self._perform(
                job_for(self.cell, "evaluate", splits, state=weights, **stored), record
            ).fields
            again = unscored | {"reason": fields.get("reason"), "key": None}
            scores |= fields.get("splits") or dict.fromkeys(splits, again)
        for name, key in keys.items():
            origin = {"task": self.cell.pairing.subject.harder[name].spec, "key": key}
            record.splits[name] = Split.model_validate(origin | scores[name])
        self.folder.save(record, None)

    def _perform(self, job: Job, record: Record) -> Outcome:
        for kind, content in self.slot.run(job):
            if self.stop.is_set():
                raise Stopped
            if kind == "outcome":
                outcome: Outcome = content
            elif kind == "checkpoint":
                self.folder.save_checkpoint(record, content)
            elif job.action == "train":
                self.tell(kind, content)
        return outcome


def _missing_splits(cell: Cell, record: Record) -> dict[str, str]:
    if record.status != "done":
        return {}
    have = {name: split.key for name, split in record.splits.items()}
    return {name: key for name, key in cell.split_keys().items() if have.get(name) != key}


def _as_planned(cell: Cell, record: Record, folder: Folder, reused: bool) -> Finished:
    """The record under this command's labels, with only the splits that it asked for."""
    names = [name for name in (*ORDINARY, *cell.pairing.subject.harder) if name in record.splits]
    changes = cell.pairing.description | {"splits": {name: record.splits[name] for name in names}}
    return Finished(record.model_copy(update=changes), reused, folder.path(record))
