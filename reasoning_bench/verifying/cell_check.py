"""Checking one cell: its hashes, and then its score on each split."""

import hashlib

from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import hashes
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.store.evaluation import Evaluation
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import Record
from reasoning_bench.stored_cell import CPU, DataChanged, StoredCell
from reasoning_bench.training.cell import TRAINING_SCORED
from reasoning_bench.verifying.named_plugins import NamedPlugins
from reasoning_bench.verifying.scores import mismatches
from reasoning_bench.verifying.verification import Checked

# The splits that were drawn for cells of the same data, by all that a cell says of each.
Drawn = dict[tuple[object, ...], OneSplit]


class CellCheck:
    """Goes through one cell's checks, and notes what each finds."""

    def __init__(self, record: Record, folder: Folder, plugins: NamedPlugins, drawn: Drawn) -> None:
        self.record = record
        self.folder = folder
        self.plugins = plugins
        self.drawn = drawn
        title = f"{record.labels.task} / {record.labels.architecture}, seed {record.spec.seed}"
        self.found = Checked(record.path, title)
        self.is_earlier = record.earlier_variant is not None  # stored by 0.1.0 or 0.2.0

    def run(self) -> Checked:
        """Check all that can be checked. What stands in the way is noted, and never raised."""
        record = self.record
        if not self.is_earlier and record.identity != record.spec.key:
            self.found.differences.append("its spec is not the one that its identity is a hash of")
        if record.status != "done":
            self.found.limits.append(f"it is stored as {record.status}, which is not tried again")
            return self.found
        has_weights = self._check_weights()
        if not self._has_its_plugins():
            return self.found

        try:
            with blamed_on("it cannot be set up"):
                cell = StoredCell(record, self.folder, self.plugins.registry)
                self._check_versions(cell)
            self._check_data(cell)
        except DataChanged:
            self.found.differences.append("the task draws other problems than the cell's hash says")
            return self.found
        except InputError as error:
            self.found.obstacles.append(str(error))
            return self.found

        for name, stored in record.evaluations.items():
            if has_weights and stored.accuracy is not None:
                self._check_split(cell, name, stored)
        if has_weights and not record.elsewhere:
            self._check_size(cell)
        for name in record.splits_to_pass:
            if name not in record.evaluations and not record.elsewhere:
                self.found.obstacles.append(f"its verdict needs {name}, on which it has no score")
        if record.elsewhere:
            self.found.limits.append(
                "its predictions were made elsewhere; they score as stored, but there is no model "
                "to show that it makes them"
            )
        return self.found

    def _check_weights(self) -> bool:
        """Tell whether the weights, or the predictions that were handed in, are those stored."""
        what = "predictions" if self.record.elsewhere else "weights"
        for path, sha256 in self.folder.weight_files(self.record).items():
            if not path.is_file():
                self.found.obstacles.append(f"its {what} are missing: there is no {path}")
                return False
            if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
                self.found.differences.append(
                    f"the {what} in {path} do not have the stored checksum"
                )
                return False
        return True

    def _has_its_plugins(self) -> bool:
        spec = self.record.spec
        obstacles = [self.plugins.obstacle(self.record, "task", spec.task.name)]
        if not self.record.elsewhere:
            name = spec.architecture.name
            obstacles.append(self.plugins.obstacle(self.record, "architecture", name))
        self.found.obstacles += [obstacle for obstacle in obstacles if obstacle]
        return not any(obstacles)

    def _check_versions(self, cell: StoredCell) -> None:
        """Raise if the task or the architecture declares another version than the cell's."""
        spec = self.record.spec
        versions = [(spec.task, cell.task.plugin.version)]
        # The first release knew an architecture by a hash of its source, and not by a version.
        if spec.training_version not in (None, 1):
            entry = self.plugins.registry.architectures.find(spec.architecture.name)
            versions.append((spec.architecture, entry.cls.version))
        for stored, version in versions:
            if stored.version not in (None, str(version)):
                raise InputError(
                    f"it is of version {stored.version} of {stored.name}, and this is version "
                    f"{version}; verify it with the release or the plugin that made it"
                )

    def _check_data(self, cell: StoredCell) -> None:
        """Draw the ordinary splits, which raises if their hash differs, and hash the encoding."""
        split = self._split(cell, "test")
        if self.is_earlier or self.record.spec.inputs is None:
            return
        if hashes.of_data(split.task, split.ordinary).inputs != self.record.spec.inputs:
            self.found.differences.append("the task encodes or judges otherwise than its hash says")
        traces = self.record.spec.traces
        if traces is not None and traces != split.prepared.traces_hash:
            self.found.differences.append("the task has other traces than its hash says")

    def _check_size(self, cell: StoredCell) -> None:
        """Count the parameters again, if the network could be built to be scored."""
        if not self.found.splits:
            return
        network = cell.model.network(cell.model.shape, CPU)
        count = sum(parameter.numel() for parameter in network.parameters())
        if count != self.record.parameters:
            stored = self.record.parameters
            self.found.differences.append(f"it has {count:,} parameters, and {stored:,} are stored")

    def _check_split(self, cell: StoredCell, name: str, stored: Evaluation) -> None:
        most = TRAINING_SCORED if name == "train" else None
        try:
            evaluation, _ = cell.evaluate(self._split(cell, name), most)
        except DataChanged:
            self.found.differences.append(f"on {name}, the problems are not those of its hash")
            return
        except InputError as error:
            self.found.obstacles.append(f"on {name}, {error}")
            return
        result = mismatches(stored, evaluation, of_a_network=not self.record.elsewhere)
        self.found.differences += [f"on {name}, {text}" for text in result.large]
        self.found.rounding += [f"on {name}, {text}" for text in result.small]
        if not result.large:
            self.found.splits.append(name)

    def _split(self, cell: StoredCell, name: str) -> OneSplit:
        """Draw a split, unless another cell has already said all the same about it."""
        spec = self.record.spec
        stored = self.record.evaluations.get(name, Evaluation())
        recipe = {key: value for key, value in spec.recipe.items() if key != "lr"}
        of_cell = (spec.task.key(), repr(recipe), spec.seed, spec.data)
        key = (*of_cell, name, stored.task, stored.problems, stored.data)
        if key not in self.drawn:
            self.drawn[key] = cell.split(name)
        return self.drawn[key]
