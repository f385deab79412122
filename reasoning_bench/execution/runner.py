"""Runs planned cells: it reuses those that are stored, and has the workers complete the rest."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Self, TypeVar

from reasoning_bench.execution.cell_runner import CellRunner
from reasoning_bench.execution.dataset_cache import DatasetCache
from reasoning_bench.execution.estimate import Estimate, Work, estimates_of, timing_job
from reasoning_bench.execution.interrupted import Interrupted
from reasoning_bench.execution.jobs import Job, Outcome, Slot
from reasoning_bench.execution.listener import Listener
from reasoning_bench.execution.reuse import as_planned, lacks_verdict, missing_splits, stored_record
from reasoning_bench.execution.workers import Workers
from reasoning_bench.planning.cells import Cell, Pairing, groups_of
from reasoning_bench.planning.keeping import keep_sources
from reasoning_bench.planning.planner import Planner
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.store.cell_json import cell_json
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.manifest import Manifest
from reasoning_bench.store.record import Record
from reasoning_bench.store.spec import Behaviour
from reasoning_bench.training.behaviour import observe
from reasoning_bench.training.updates import Report, Update

logger = logging.getLogger(__name__)

T = TypeVar("T")
WORTH_TIMING = 500  # steps; shorter cells end about as soon as timing them would
FEW_TURNS = 2  # so few cells for each worker begin untimed, and one trains while another compiles
FAR_LARGER = 4  # times the objects of training; scoring such problems may take longer than training


class Runner:
    """A context manager: its workers end with it."""

    def __init__(self, planner: Planner, listener: Listener) -> None:
        self.request = planner.request
        self.registry = planner.registry
        self.listener = listener
        self.workers = Workers(self.request, listener.waiting)
        self.folder = Folder(self.request.out)
        self._manifests: dict[Path, Manifest] = {}  # a search writes to two folders

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()

    def run(self, cells: Sequence[Cell], folder: Folder | None = None) -> list[Record]:
        """Complete the cells, and return their records in the order of the plan."""
        folder = folder or self.folder
        folder.create()
        manifest = self._manifests.setdefault(folder.root, Manifest())
        self._keep_sources(cells, folder, manifest)
        finished: dict[Cell, Record] = {}
        try:
            cells = self.with_behaviours(cells)
            finished, work = self.stored(cells, folder)
            self._warn_of_other_devices(list(finished.values()))
            _save_manifest(manifest, list(finished.values()), folder)
            for record in finished.values():
                self.registry.notify("cell_finished", cell=cell_json(record))
            self.listener.reusing(list(finished.values()), folder.root)

            if work:
                self._complete(work, folder, manifest, finished)
        except KeyboardInterrupt:
            if self.request.fresh:
                logger.warning("--fresh starts every cell over; leave it out to resume.")
            records = [finished[cell] for cell in cells if cell in finished]
            _save_manifest(manifest, records, folder)
            raise Interrupted(records, len(cells) - len(records)) from None
        finally:
            self.listener.ended()
        records = [finished[cell] for cell in cells]
        _save_manifest(manifest, records, folder)
        return records

    def with_behaviours(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        """Add to the cells of users' architectures what their networks do, which is in the key."""
        users = [cell for cell in cells if not is_built_in(cell.pairing.architecture.plugin)]
        if not users:
            return cells
        self.workers.start(cells)
        observed = {}
        for pairing, outcome in self._once_per_network(users, _observing_job).items():
            # If there is no result, training will decline or fail as well.
            observed[pairing] = replace(pairing, behaviour=outcome.result)
        return [replace(cell, pairing=observed.get(cell.pairing, cell.pairing)) for cell in cells]

    def stored(
        self, cells: Sequence[Cell], folder: Folder
    ) -> tuple[dict[Cell, Record], dict[Cell, Work]]:
        """Find the cells that are finished, and what is left to do for each of the others."""
        work = {}
        for cell in cells:
            work[cell] = Work(training=True, splits=list(cell.pairing.prepared.harder))
        if self.request.fresh:
            return {}, work
        datasets = DatasetCache(cells)
        found = {}
        for cell in sorted(cells, key=lambda cell: cell.data_key):
            record = stored_record(cell, folder, datasets)
            if record is not None:
                splits = list(missing_splits(cell, record, datasets))
                work[cell] = Work(training=False, splits=splits)
                if not splits and not lacks_verdict(cell, record):
                    found[cell] = as_planned(cell, record)
                    del work[cell]
            datasets.release(cell)

        # The cells of a mixture are trained together, so none is finished before all are.
        for group in groups_of(cells):
            left = [work[cell] for cell in group if cell in work]
            for cell in group:
                if any(part.training for part in left):
                    work[cell] = Work(training=True, splits=list(cell.pairing.prepared.harder))
                elif left:
                    work.setdefault(cell, Work(training=False, splits=[]))
        return {cell: found[cell] for cell in cells if cell not in work}, work

    def estimates(self, work: dict[Cell, Work]) -> dict[Cell, Estimate]:
        """Time each architecture on each task for a moment, in the workers."""
        return estimates_of(work, self._once_per_network(list(work), timing_job))

    def _complete(
        self,
        work: dict[Cell, Work],
        folder: Folder,
        manifest: Manifest,
        finished: dict[Cell, Record],
    ) -> None:
        """Have the workers complete these cells, and add each to `finished` as it is."""
        cells = list(work)
        executor = self.workers.start(cells)
        workers = min(len(cells), len(executor.slots))
        self.listener.preparing(len(cells), workers, executor.description)
        datasets = DatasetCache(cells)
        self._draw_ahead(cells, datasets)

        timed = executor.starts_quickly and _is_worth_timing(work, workers)
        if timed:
            costs = self.estimates(work)
        else:  # only their ratios mean anything
            costs = {cell: Estimate(cell.pairing.recipe.steps) for cell in cells}
        self.listener.training(costs, timed)

        groups = {cell: group for group in groups_of(cells) for cell in group}
        trained: dict[Cell, Record] = {}

        in_order = _in_running_order(groups, costs)
        # Workers on this machine's cores would only be slowed down by drawing ahead.
        next_data = {} if self.workers.devices == ["cpu"] else _next_data(in_order)

        def complete(cell: Cell, slot: Slot, report: Report) -> Record | None:
            if cell in next_data:
                datasets.draw_meanwhile(next_data.pop(cell))
            runner = CellRunner(cell, folder, datasets, slot, report)
            return runner.run(groups[cell], trained, manifest, self.request.fresh)

        for cell, news in self.workers.for_each(in_order, complete):
            if news is None and cell is groups[cell][0]:
                self.listener.held_elsewhere(cell)
            elif news is None:
                self.listener.waiting()
            elif isinstance(news, Update):
                self._pass_on(cell if news.member is None else groups[cell][news.member], news)
            else:
                datasets.release(cell)
                finished[cell] = news
                self.registry.notify("cell_finished", cell=cell_json(news))
                self.listener.finished(cell, news)

    def _keep_sources(self, cells: Sequence[Cell], folder: Folder, manifest: Manifest) -> None:
        """Copy the config and the plugins into the folder, before anybody edits them."""
        used: list[object] = []
        for pairing in {cell.pairing for cell in cells}:
            used += [pairing.architecture.plugin, *pairing.prepared.tasks]
        manifest.sources.add(keep_sources(folder, self.registry, self.request.config, used))

    def _warn_of_other_devices(self, reused: list[Record]) -> None:
        """Say so if reused cells were trained on another type of device than this run's."""
        wanted = self.workers.devices[0] if self.workers.devices else self.request.device
        wanted_type = wanted.partition(":")[0]
        stored_types = [record.machine.device.partition(":")[0] for record in reused]
        others = [stored for stored in stored_types if stored != wanted_type]
        if others and wanted_type != "auto":  # on Ray, the cluster decides what that is
            logger.warning(
                "Of the reused cells, %d ran on %s and not on %s; --fresh trains them again.",
                len(others),
                " or ".join(sorted(set(others))),
                wanted_type,
            )

    def _draw_ahead(self, cells: list[Cell], datasets: DatasetCache) -> None:
        """Draw the first data, and that of users' tasks, so that an error comes before training."""
        first = min(cells, key=lambda cell: cell.seed)
        by_data = {cell.data_key: cell for cell in cells if cell.seed == first.seed}
        for cell in by_data.values():
            prepared = cell.pairing.prepared
            if cell.data_key == first.data_key or not is_built_in(prepared.task):
                datasets.hashes(cell)  # which encodes it, and so tries its hints
                self.listener.drawn(prepared.configured.label, datasets.ordinary(cell).notes)

    def _pass_on(self, cell: Cell, update: Update) -> None:
        if update.validation is not None:
            point = update.validation.model_dump()
            self.registry.notify("epoch_finished", cell=cell.names(), point=point)
        _log_notice(cell, update)
        self.listener.updated(cell, update)

    def _once_per_network(
        self, cells: Sequence[Cell], job_for: Callable[[Pairing], Job[T]]
    ) -> dict[Pairing, Outcome[T]]:
        """Run one job for each architecture on each task, whatever its seeds and recipes."""

        def network_of(cell: Cell) -> object:
            return cell.pairing.prepared, cell.pairing.architecture.label

        def run_job(cell: Cell, slot: Slot, report: Report) -> Outcome[T]:
            return slot.run(job_for(cell.pairing), report)

        distinct = {network_of(cell): cell for cell in cells}
        outcomes = {}
        for cell, news in self.workers.for_each(list(distinct.values()), run_job):
            if isinstance(news, Update):
                _log_notice(cell, news)
            elif news is not None:
                outcomes[network_of(cell)] = news
        return {cell.pairing: outcomes[network_of(cell)] for cell in cells}


def _is_worth_timing(work: dict[Cell, Work], workers: int) -> bool:
    """Tell whether many long cells wait their turn, or some split has far larger problems."""
    longest = max(cell.pairing.recipe.steps for cell in work)
    few = FEW_TURNS * workers if workers > 1 else 1
    if len(work) > few and longest >= WORTH_TIMING:
        return True
    for cell, left in work.items():
        prepared = cell.pairing.prepared
        usual_objects = prepared.examples.problems.sizes.max()
        for name in left.splits:
            if prepared.harder[name].examples.problems.sizes.max() > FAR_LARGER * usual_objects:
                return True
    return False


def _observing_job(pairing: Pairing) -> Job[Behaviour]:
    arguments = {
        "architecture": pairing.architecture.packed,
        "shape": pairing.prepared.example_shape(),
    }
    return Job(observe, pairing.recipe, arguments)


def _in_running_order(groups: dict[Cell, list[Cell]], costs: dict[Cell, Estimate]) -> list[Cell]:
    """Take one data set after another, so that few are in memory, and its cheap cells first.

    A mixture takes long, so the cell that trains it comes first, and those that wait for it last.
    """
    places: dict[str, int] = {}
    for cell in costs:
        places.setdefault(cell.data_key, len(places))

    def turn(cell: Cell) -> tuple[bool, bool, int, int, float]:
        waits = cell is not groups[cell][0]
        is_alone = len(groups[cell]) == 1
        return waits, is_alone, cell.seed, places[cell.data_key], costs[cell].training_seconds

    return sorted(costs, key=turn)


def _next_data(cells: list[Cell]) -> dict[Cell, Cell]:
    """Map the first cell of each data set to the first of the next."""
    first_cells: dict[str, Cell] = {}
    for cell in cells:
        first_cells.setdefault(cell.data_key, cell)
    return dict(pairwise(first_cells.values()))


def _save_manifest(manifest: Manifest, records: list[Record], folder: Folder) -> None:
    if records:
        manifest.add(records)
        folder.save_manifest(manifest)


def _log_notice(cell: Cell, update: Update) -> None:
    if update.notice is not None:
        logger.warning("%s: %s", cell.title, update.notice)
