"""Completing one cell: have it reused or trained, then score its harder splits."""

from collections.abc import Sequence

from reasoning_bench.errors import InputError
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.jobs import Job, Slot
from reasoning_bench.execution.reuse import as_planned, lacks_verdict, missing_splits, stored_name
from reasoning_bench.execution.trainer import Trainer, stored_spec
from reasoning_bench.planning.cells import Cell
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.store.evaluation import Evaluation
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.manifest import Manifest
from reasoning_bench.store.record import Record
from reasoning_bench.training.scoring import without_answers
from reasoning_bench.training.stored_model import evaluate_cell
from reasoning_bench.training.updates import Report, Update


class CellRunner:
    """Sees one cell through in one slot. It draws the data and writes the files itself."""

    def __init__(
        self, cell: Cell, folder: Folder, datasets: DatasetCache, slot: Slot, report: Report
    ) -> None:
        self.cell = cell
        self.folder = folder
        self.datasets = datasets
        self.slot = slot
        self.report = report
        self.spec = stored_spec(cell, folder, datasets)

    def run(
        self, group: Sequence[Cell], trained: dict[Cell, Record], manifest: Manifest, fresh: bool
    ) -> Record | None:
        """Return the finished cell, or None if it must wait for another command or another cell.

        Args:
            group: The cells that are trained together with it. The first has them trained.
            trained: The records of all groups that have been, which this adds to.
            manifest: The run's manifest.
            fresh: Whether to train even if the cells are stored.
        """
        is_first = self.cell is group[0]
        if not (is_first or self.cell in trained):
            return None
        with self.folder.claim(self.spec) as is_mine:
            if not is_mine:
                return None
            if is_first:
                trainer = Trainer(group, self.folder, self.datasets, self.slot, self.report)
                trained.update(trainer.records(manifest, fresh))
            record = trained[self.cell]
            if not is_first:
                self._take_newer_scores(record)
            for name, key in missing_splits(self.cell, record, self.datasets).items():
                self.report(Update(split=name))
                evaluation = self._evaluate(record, name, key)
                evaluation.shift = self.cell.pairing.prepared.harder[name].is_shift
                record.evaluations[stored_name(self.cell, record, name)] = evaluation
                self.folder.save(record)
            self._note_splits_to_pass(record)
        return as_planned(self.cell, record)

    def _take_newer_scores(self, record: Record) -> None:
        """Keep what another command has scored while the cell waited, unlocked, for its turn."""
        stored = self.folder.find(self.spec)
        if stored is not None and stored.weights_sha256 == record.weights_sha256:
            record.evaluations = stored.evaluations
            record.splits_to_pass = stored.splits_to_pass

    def _note_splits_to_pass(self, record: Record) -> None:
        """Store the splits of a verdict last, so that none is given while some are missing."""
        if record.status != "failed" and lacks_verdict(self.cell, record):
            record.splits_to_pass = self.cell.pairing.prepared.splits_to_pass
            self.folder.save(record)

    def _evaluate(self, record: Record, name: str, key: str) -> Evaluation:
        """Score the stored weights on one harder split."""
        pairing = self.cell.pairing
        harder = pairing.prepared.harder[name]
        try:
            dataset = self.datasets.harder(self.cell, name)
        except InputError as error:
            return Evaluation(reason=str(error), failed=True, task=harder.spec, key=key)
        split = dataset.splits[name]
        arguments = {
            "task": pairing.prepared.configured.packed,
            "architecture": pairing.architecture.packed,
            "training": record.training,
            "weights": self.folder.weights(record),
            "split_task": PackedPlugin.pack(harder.task),
            "split": split,
        }
        job = Job(evaluate_cell, pairing.recipe, arguments)
        outcome = self.slot.run(job, self._on_scoring_update)
        evaluation = outcome.result
        if evaluation is None:
            failed = outcome.status == "failed"
            evaluation = without_answers(split, harder.task, outcome.reason, failed)
        evaluation.task = harder.spec
        evaluation.key = key
        evaluation.data = split.digest()
        evaluation.pool = dataset.pool
        evaluation.notes = dataset.notes + evaluation.notes
        return evaluation

    def _on_scoring_update(self, update: Update) -> None:
        if update.notice is not None:
            self.report(update)
