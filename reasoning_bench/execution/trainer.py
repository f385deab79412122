"""Training one cell, or the cells of a mixture together, and storing what comes of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.jobs import Job, Outcome, Slot
from reasoning_bench.execution.reuse import missing_splits
from reasoning_bench.planning.cells import Cell
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.manifest import Manifest, now
from reasoning_bench.store.record import Record
from reasoning_bench.store.spec import CellSpec
from reasoning_bench.training.cell import Setup, TrainedCell, train_cell
from reasoning_bench.training.mixture import NoResult, train_mixture
from reasoning_bench.training.stored_model import score_as_stored
from reasoning_bench.training.updates import Report, Update


class Trainer:
    """Reuses, resumes or trains some cells in one slot. Their checkpoint is the first one's."""

    def __init__(
        self,
        cells: Sequence[Cell],
        folder: Folder,
        datasets: DatasetCache,
        slot: Slot,
        report: Report,
    ) -> None:
        self.cells = cells
        self.first = cells[0]
        self.folder = folder
        self.datasets = datasets
        self.slot = slot
        self.report = report
        self.specs = {cell: stored_spec(cell, folder, datasets) for cell in cells}
        self.checkpoint: bytes | None = None

    def records(self, manifest: Manifest, fresh: bool) -> dict[Cell, Record]:
        """Give the stored cells if all can be reused, and otherwise train them all."""
        if not fresh:
            stored = self._reusable()
            if len(stored) == len(self.cells):
                return stored
            self.checkpoint = self.folder.checkpoint(self.specs[self.first])

        outcome = self._train()
        records = {}
        for cell, own in zip(self.cells, _one_each(outcome, len(self.cells)), strict=True):
            records[cell] = self._store(cell, own, manifest)
        # A mixture holds the work of many cells, which one task's failure must not cost.
        has_failed = any(record.status == "failed" for record in records.values())
        if not (outcome.crashed or (has_failed and len(self.cells) > 1)):
            self.folder.drop_checkpoint(self.specs[self.first])
        return records

    def _reusable(self) -> dict[Cell, Record]:
        records = {}
        for cell in self.cells:
            record = self.folder.find(self.specs[cell])
            if record is None or record.status == "failed":
                continue
            needs_weights = missing_splits(cell, record, self.datasets)
            if not needs_weights or self.folder.weights(record) is not None:
                records[cell] = record
        return records

    def _train(self) -> Outcome[Any]:
        outcome = self.slot.run(self._job(), self._on_update)
        if outcome.in_capture:
            self.report(Update(notice=f"its capture failed, so it runs eagerly: {outcome.reason}"))
            outcome = self.slot.run(self._job(capture=False), self._on_update)
        return outcome

    def _job(self, **recipe_changes: Any) -> Job[Any]:
        setups = [self._setup(cell, recipe_changes) for cell in self.cells]
        recipe = setups[0].recipe
        pairing = self.first.pairing
        if not pairing.trains:
            return Job(score_as_stored, recipe, {"setup": setups[0]})
        if pairing.mixture is None:
            return Job(train_cell, recipe, {"setup": setups[0]}).resumed(self.checkpoint)
        return Job(train_mixture, recipe, {"setups": setups}).resumed(self.checkpoint)

    def _setup(self, cell: Cell, recipe_changes: dict[str, Any]) -> Job[Setup]:
        pairing = cell.pairing
        arguments = {
            "task": pairing.prepared.configured.packed,
            "architecture": pairing.architecture.packed,
            "seed": cell.seed,
            "dataset": self.datasets.ordinary(cell),
            "behaviour": pairing.behaviour,
            "stored": pairing.stored,
        }
        return Job(Setup, replace(pairing.recipe, **recipe_changes), arguments)

    def _on_update(self, update: Update) -> None:
        if update.checkpoint is None:
            self.report(update)
        else:
            self.folder.save_checkpoint(self.specs[self.first], update.checkpoint)
            self.checkpoint = update.checkpoint

    def _store(self, cell: Cell, outcome: Outcome[TrainedCell], manifest: Manifest) -> Record:
        spec = self.specs[cell]
        record = Record(
            identity=spec.key,
            spec=spec,
            status=outcome.status,
            reason=outcome.reason,
            command=manifest.command,
            finished=now(),
            machine=outcome.machine,
            labels=cell.pairing.labels,
            asked=manifest.started,
            path=self.folder.path(spec),
        )
        trained = outcome.result
        if trained is not None:
            dataset = self.datasets.ordinary(cell)
            record.training = trained.training
            record.training.notes += dataset.notes
            record.evaluations = trained.evaluations
            record.evaluations["test"].pool = dataset.pool
            self.folder.save(record, trained.weights, trained.shared_weights)
        elif outcome.status == "unsupported" or not self._has_good_result(spec):
            self.folder.save(record)
        return record

    def _has_good_result(self, spec: CellSpec) -> bool:
        """Tell whether a cell is stored as done, which a failure under --fresh must not undo."""
        earlier = self.folder.find(spec)
        return earlier is not None and earlier.status == "done"


def stored_spec(cell: Cell, folder: Folder, datasets: DatasetCache) -> CellSpec:
    """Declare a cell, and keep the hashes of its data so that it can be found without them."""
    hashes = datasets.hashes(cell)
    folder.save_data_hashes(cell.data_key, hashes)
    return cell.spec(hashes)


def _one_each(outcome: Outcome[Any], cells: int) -> list[Outcome[TrainedCell]]:
    """Give each cell its part of a job's outcome. If the job failed, all of them did."""
    if not isinstance(outcome.result, list):
        return [outcome] * cells
    outcomes: list[Outcome[TrainedCell]] = []
    for result in outcome.result:
        if isinstance(result, NoResult):
            outcomes.append(Outcome(result.status, reason=result.reason, machine=outcome.machine))
        else:
            outcomes.append(replace(outcome, result=result))
    return outcomes
