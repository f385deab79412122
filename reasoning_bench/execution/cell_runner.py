"""Completing one cell: reuse it, resume it or train it, then score its harder splits."""

import threading
from dataclasses import replace
from typing import Any, TypeVar

from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.executor import Slot
from reasoning_bench.planning.cells import Cell
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.reporting.results import Finished
from reasoning_bench.store.folder import Folder, provenance
from reasoning_bench.store.record import ORDINARY, Record, Split
from reasoning_bench.training.jobs import CellJob, ScoringJob, TrainingJob
from reasoning_bench.training.messages import (
    Checkpoint,
    Declined,
    Failed,
    Notice,
    Outcome,
    Scored,
    Send,
    Trained,
)

J = TypeVar("J", bound=CellJob)


class Stopped(Exception):
    """The command is ending, so a worker's death says nothing about its cell."""


def job_for(cell: Cell, job: type[J], splits: dict[str, Labelled], *more: Any) -> J:
    pairing = cell.pairing
    plugins = pairing.prepared.configured.packed, pairing.architecture.packed
    return job(pairing.recipe, *plugins, cell.seed, splits, *more)


def stored_whole(cell: Cell, folder: Folder, datasets: DatasetCache) -> Record | None:
    """The cell as stored, if nothing is left to do for it. A failed cell is tried again.

    A built-in task's data is drawn only if the folder has no hash of it; any other's always is.
    """
    task = cell.pairing.prepared.task
    if not folder.has_cells(cell.pairing.prepared.configured.name, cell.seed):
        return None
    noted = folder.data_digest(cell.data_key) if is_built_in(task) else None
    stored = folder.find(cell.record(noted or datasets.data(cell)[1]))
    whole = stored and stored.status != "failed" and not _missing_splits(cell, stored, datasets)
    return stored if whole else None


def mark_used(cell: Cell, stored: Record, folder: Folder) -> None:
    """Store this command's labels and time with a reused cell, so that a report agrees with it."""
    with folder.claim(stored) as mine:
        if mine and (current := folder.find(stored)):
            folder.save(current.model_copy(update=cell.pairing.description), None)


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
        self._checkpoint: bytes | None = None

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
            if (
                record
                and _missing_splits(cell, record, self.datasets)
                and folder.weights(record) is None
            ):
                record = None
            reused = record is not None and record.status != "failed"
            if record is None or not reused:
                record = self._train(planned, None if fresh else folder.checkpoint(planned))
            else:
                folder.save(record := record.model_copy(update=cell.pairing.description), None)
            if missing := _missing_splits(cell, record, self.datasets):
                self._evaluate(record, missing)
        return as_planned(cell, record, folder, reused)

    def _train(self, planned: Record, checkpoint: bytes | None) -> Record:
        dataset = self.datasets.data(self.cell)[0]
        job = job_for(self.cell, TrainingJob, dataset.splits, checkpoint, planned.behaviour)
        outcome = self._perform(job, planned)
        if isinstance(outcome, Failed) and outcome.in_capture:
            self.send(Notice(f"its capture failed, so it runs eagerly: {outcome.reason}"))
            eagerly = replace(job.recipe, capture=False)
            outcome = self._perform(
                replace(job, recipe=eagerly, checkpoint=self._checkpoint or checkpoint), planned
            )
        if isinstance(outcome, Trained):
            outcome.notes += dataset.notes
            outcome.splits["test"].pool = dataset.pool
        facts = provenance()
        facts |= {key: value for key, value in vars(outcome).items() if key in Record.model_fields}
        record = Record.model_validate(planned.model_dump() | facts)
        earlier = self.folder.find(planned) if record.status == "failed" else None
        if earlier is None or earlier.status != "done":  # --fresh must not cost a good result
            self.folder.save(record, outcome.weights if isinstance(outcome, Trained) else None)
        if not (isinstance(outcome, Failed) and outcome.crashed):
            self.folder.drop_checkpoint(record)
        return record

    def _evaluate(self, record: Record, keys: dict[str, str]) -> None:
        harder, drawn = self.cell.pairing.prepared.harder, {}
        for name in keys:
            try:
                drawn[name] = self.datasets.harder(self.cell, name)
            except InputError as error:
                record.splits[name] = Split(reason=str(error), failed=True)
        if splits := {name: one.splits[name] for name, one in drawn.items()}:
            tasks = {name: PackedPlugin.pack(harder[name].task) for name in splits}
            job = job_for(self.cell, ScoringJob, splits, record, self.folder.weights(record), tasks)
            match self._perform(job, record):
                case Scored(found):
                    record.splits |= found
                case Failed(reason) | Declined(reason):
                    record.splits |= {name: Split(reason=reason, failed=True) for name in splits}
        for name, key in keys.items():
            split = record.splits[name]
            split.task, split.key = harder[name].spec, key
            if name in drawn:
                split.data, split.pool = splits[name].digest(), drawn[name].pool
                split.notes = drawn[name].notes + split.notes
        self.folder.save(record, None)

    def _perform(self, job: CellJob, record: Record) -> Outcome:
        for message in self.slot.run(job):
            if self.stop.is_set():
                raise Stopped
            if isinstance(message, Checkpoint):
                self.folder.save_checkpoint(record, message.state)
                self._checkpoint = message.state
            elif isinstance(job, TrainingJob) and not isinstance(message, Outcome):
                self.send(message)
        assert isinstance(message, Outcome)
        return message


def _missing_splits(cell: Cell, record: Record, datasets: DatasetCache) -> dict[str, str]:
    if record.status != "done":
        return {}
    have = {name: split.key for name, split in record.splits.items() if not split.failed}
    return {name: key for name, key in datasets.split_keys(cell).items() if have.get(name) != key}


def as_planned(cell: Cell, record: Record, folder: Folder, reused: bool) -> Finished:
    """The record under this command's labels, with only the splits that it asked for."""
    names = [name for name in (*ORDINARY, *cell.pairing.prepared.harder) if name in record.splits]
    changes = cell.pairing.description | {"splits": {name: record.splits[name] for name in names}}
    return Finished(record.model_copy(update=changes), reused, folder.path(record))
