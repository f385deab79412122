"""Completing one cell: reuse it, resume it or train it, then score its harder splits."""

import shlex
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.executor import Slot
from reasoning_bench.planning.cells import Cell
from reasoning_bench.reporting.results import Finished
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import ORDINARY, Record, Split
from reasoning_bench.training.jobs import Job, ScoringJob, TrainingJob
from reasoning_bench.training.messages import (
    Checkpoint,
    Declined,
    Failed,
    Outcome,
    Scored,
    Send,
    Trained,
)

DECLARED = ("aligned", "is_aligned", "published")


class Stopped(Exception):
    """The command is ending, so a worker's death says nothing about its cell."""


def job_for(cell: Cell, job: type[Job], splits: dict[str, Labelled], *more: Any) -> Job:
    pairing, task = cell.pairing, cell.pairing.prepared
    return job(task.packed, pairing.packed, task.kind, pairing.recipe, cell.seed, splits, *more)


def stored_whole(cell: Cell, folder: Folder, data: str) -> Finished | None:
    """The cell as stored, if nothing is left to do for it. A failed cell is tried again."""
    stored = folder.find(cell.record(data))
    if stored is None or stored.status == "failed" or _missing_splits(cell, stored):
        return None
    return _as_planned(cell, stored, folder, reused=True)


class CellRunner:
    def __init__(
        self,
        cell: Cell,
        slot: Slot,
        folder: Folder,
        datasets: DatasetCache,
        stop: threading.Event,
        send: Send,
    ) -> None:
        self.cell, self.slot, self.folder, self.datasets = cell, slot, folder, datasets
        self.stop, self.send = stop, send

    def run(self, fresh: bool) -> Finished | None:
        """None if another command holds the cell."""
        cell, folder = self.cell, self.folder
        _, data = self.datasets.data(cell)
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
        splits = self.datasets.data(self.cell)[0].splits
        outcome = self._perform(job_for(self.cell, TrainingJob, splits, checkpoint), planned)
        program = Path(sys.argv[0]).name.replace("__main__.py", "reasoning-bench")
        facts = {
            "command": shlex.join([program, *sys.argv[1:]]).encode(errors="replace").decode(),
            "finished": datetime.now(UTC).isoformat(timespec="microseconds"),
        }
        facts |= {key: value for key, value in vars(outcome).items() if key in Record.model_fields}
        record = Record.model_validate(planned.model_dump() | facts)
        earlier = self.folder.find(planned) if record.status == "failed" else None
        if earlier is None or earlier.status != "done":  # --fresh must not cost a good result
            self.folder.save(record, outcome.weights if isinstance(outcome, Trained) else None)
        if not (isinstance(outcome, Failed) and outcome.crashed):
            self.folder.drop_checkpoint(record)
        return record

    def _evaluate(self, record: Record, keys: dict[str, str]) -> None:
        splits, scores = {}, {}
        unscored: dict[str, Any] = {"accuracy": None, "baseline": None, "problems": 0}
        for name in keys:
            try:
                splits[name] = self.datasets.harder(self.cell, name)
            except InputError as error:
                scores[name] = unscored | {"reason": str(error)}
        if splits:
            job = job_for(self.cell, ScoringJob, splits, record, self.folder.weights(record))
            match self._perform(job, record):
                case Scored(found):
                    scores |= {name: x.model_dump(exclude_unset=True) for name, x in found.items()}
                case Failed(reason) | Declined(reason):
                    scores |= dict.fromkeys(splits, unscored | {"reason": reason, "key": None})
        for name, key in keys.items():
            origin = {"task": self.cell.pairing.prepared.harder[name].spec, "key": key}
            record.splits[name] = Split.model_validate(origin | scores[name])
        self.folder.save(record, None)

    def _perform(self, job: Job, record: Record) -> Outcome:
        for message in self.slot.run(job):
            if self.stop.is_set():
                raise Stopped
            if isinstance(message, Checkpoint):
                self.folder.save_checkpoint(record, message.state)
            elif isinstance(job, TrainingJob) and not isinstance(message, Outcome):
                self.send(message)
        assert isinstance(message, Outcome)
        return message


def _missing_splits(cell: Cell, record: Record) -> dict[str, str]:
    if record.status != "done":
        return {}
    have = {name: split.key for name, split in record.splits.items()}
    return {name: key for name, key in cell.split_keys().items() if have.get(name) != key}


def _as_planned(cell: Cell, record: Record, folder: Folder, reused: bool) -> Finished:
    """The record under this command's labels, with only the splits that it asked for."""
    names = [name for name in (*ORDINARY, *cell.pairing.prepared.harder) if name in record.splits]
    changes = cell.pairing.description | {"splits": {name: record.splits[name] for name in names}}
    return Finished(record.model_copy(update=changes), reused, folder.path(record))
