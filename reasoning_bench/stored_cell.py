"""A finished cell, asked again: its splits are drawn as its run drew them, and answered anew."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import torch

from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import Dataset, draw
from reasoning_bench.elsewhere import stored_predictions
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import hashes
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import ConfiguredPlugin, as_stored, choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.predictor import warn_if_changed
from reasoning_bench.specs.syntax import Spec, parse, write
from reasoning_bench.store.evaluation import Evaluation, without_count
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.paths import absolute_paths
from reasoning_bench.store.record import Record
from reasoning_bench.training.network import WeightsDoNotFit
from reasoning_bench.training.scoring import Answers, score_answers
from reasoning_bench.training.stored_model import StoredModel

CPU = torch.device("cpu")


class DataChanged(InputError):
    """The task no longer draws the problems that a cell was trained or scored on."""


class StoredCell:
    """A cell that is done, with its task and its weights or handed-in predictions.

    `cell.evaluate(cell.split(name))` computes `record.evaluations[name]` again.

    Args:
        record: The cell.
        folder: The results folder that holds it.
        registry: Where its task and its architecture are found.
        changes: Other values for parameters of its architecture that own no weights.
    """

    def __init__(
        self,
        record: Record,
        folder: Folder,
        registry: Registry,
        changes: Mapping[str, object] | None = None,
    ) -> None:
        self.record = record
        self.folder = folder
        self.registry = registry
        self.changes = dict(changes or {})
        task = Spec(record.spec.task.name, record.spec.task.parameters, record.labels.task)
        self.task = self._choose_task(task)
        self._ordinary: Dataset | None = None
        self._prepared: dict[int, PreparedTask] = {}  # by the recipe's `harder_size`

    def split(self, name: str) -> OneSplit:
        """Draw a split that the cell was scored on, or any other that its task has.

        Raises:
            DataChanged: If the split or the training data is not what it was.
        """
        stored = self.record.evaluations.get(name, Evaluation())
        name = without_count(name)
        problems = stored.problems if stored.task else 0  # it need not be the recipe's number
        prepared = self._prepare(problems)
        if stored.task and not stored.shift and name not in prepared.harder:  # it came from --test
            test = self._choose_task(parse(stored.task))
            prepared.harder[name] = prepared.compatible(test.plugin)

        split = self._split_of(prepared, name)
        if split.harder and problems:
            split.harder = replace(split.harder, problems=problems)
        if stored.data not in (None, split.data.digest()):
            raise self._data_changed()
        return split

    def split_of_test(self, test: ConfiguredPlugin[Task]) -> OneSplit:
        """Draw another task as `--test` does, whether or not the cell was scored on it."""
        prepared = self._prepare()
        with blamed_on(f"cannot test {self.task.label!r} on {test.label!r}"):
            prepared.harder[test.label] = prepared.compatible(test.plugin)
        return self._split_of(prepared, test.label)

    def evaluate(self, split: OneSplit, most: int | None = None) -> tuple[Evaluation, Answers]:
        """Score the handed-in predictions, or else the weights on the first `most` problems."""
        if self.record.elsewhere:
            predictions = stored_predictions(self.folder, self.record, split.name)
            return score_answers(split.data, predictions, split.task), predictions

        model = self.model
        data = split.data if most is None else split.data.take(slice(most))
        with blamed_on(f"{self.record.labels.architecture} cannot answer the split {split.name!r}"):
            try:
                return model.evaluate(data, split.task, CPU)
            except WeightsDoNotFit:
                if not self.changes:
                    raise
                changed = write(self.record.spec.architecture.name, self.changes)
                raise InputError(
                    f"{changed} needs other weights than the stored ones, so it has to be trained"
                ) from None

    @cached_property
    def model(self) -> StoredModel:
        """Load the weights, and warn if the architecture's code has changed since."""
        record = self.record
        weights = self.folder.required_weights(record)
        assert record.training is not None
        name = record.spec.architecture.name
        parameters = record.spec.architecture.parameters
        as_trained = as_stored(self.registry.architectures, name, parameters)
        changed = as_stored(self.registry.architectures, name, parameters | self.changes)
        with blamed_on(f"the weights of {record.labels.architecture} cannot be loaded"):
            warn_if_changed(as_trained, record)
            return StoredModel(self.task.plugin, changed.plugin, record.training, weights)

    def _choose_task(self, stored: Spec) -> ConfiguredPlugin[Task]:
        """Configure a task from a stored spec, whose paths are relative to the folder."""
        values = absolute_paths(stored.values, self.folder.root)
        return choose(self.registry.tasks, replace(stored, values=values))

    def _prepare(self, harder_size: int = 0) -> PreparedTask:
        """Prepare the task with the cell's recipe, but for `harder_size` if that is given."""
        recipe = self.record.spec.recipe
        if harder_size:
            recipe = recipe | {"harder_size": harder_size}
        key = recipe.get("harder_size", 0)
        if key not in self._prepared:
            preset = self.record.labels.preset
            self._prepared[key] = PreparedTask(self.task, preset, recipe, out=self.folder.root)
        return self._prepared[key]

    def _split_of(self, prepared: PreparedTask, name: str) -> OneSplit:
        """Choose a split. The ordinary ones, which it must avoid, are drawn and checked once."""
        split = OneSplit(prepared, name, self.record.spec.seed)
        if self._ordinary is None:
            ordinary = draw(prepared.task, prepared.recipe, split.seed)
            if hashes.of_data(prepared.task, ordinary).data != self.record.spec.data:
                raise self._data_changed()
            self._ordinary = ordinary
        split.ordinary = self._ordinary
        return split

    def _data_changed(self) -> DataChanged:
        label = self.record.labels.task
        return DataChanged(f"the data of {label} has changed since this cell; run it again")
