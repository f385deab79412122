"""A network that was trained before: a stored cell, or one that a plugin offers by name."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import as_stored, changed_values
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.parameters import digest
from reasoning_bench.specs.syntax import Spec, normal_name, write
from reasoning_bench.store.cell_path import GivenCell, open_trained_cell
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import Record
from reasoning_bench.store.spec import Frozen, Start
from reasoning_bench.training.start import StoredWeights


class StoredNetwork:
    """The cells of one architecture, with at most one for each task.

    Args:
        given: The name of a trained network, or a cell or its path.
        registry: Where names and the architecture are found.

    Attributes:
        name: What labels and notes call it.
        architecture: Its architecture, with the values that it was trained with.
    """

    def __init__(self, given: GivenCell, registry: Registry) -> None:
        if not isinstance(given, str | Path | Mapping):
            raise InputError(f"expected a cell, its path or a trained network's name: {given!r}")
        if isinstance(given, str) and _is_a_name(given):
            self.name = normal_name(given)
            if self.name not in registry.trained:
                advice = "A stored cell is given by the path of its JSON file."
                raise unknown("trained network", given, registry.trained, advice)
            self.folder = Folder(registry.trained[self.name])
            self.records = [record for record in self.folder.records() if record.training]
            tasks = {record.spec.task.key() for record in self.records}
            networks = {record.spec.architecture.key() for record in self.records}
            if len(networks) != 1 or len(tasks) < len(self.records):
                raise InputError(
                    f"for {self.name}, {self.folder.root} must hold trained cells of one "
                    "architecture, and just one for each task"
                )
        else:
            record, self.folder = open_trained_cell(given)
            self.name = record.labels.task
            if record.spec.mixture is not None:
                self.name = f"shared {self.name}"
            self.records = [record]
        stored = self.records[0].spec.architecture
        self.architecture = as_stored(registry.architectures, stored.name, stored.parameters)

    def cells_of(self, task_name: str) -> list[Record]:
        """Find the cells of the tasks that have this name."""
        return [record for record in self.records if record.spec.task.name == task_name]

    def completed(self, spec: Spec) -> Spec:
        """Make a spec of its architecture, with the stored values where `spec` gives none."""
        stored = changed_values(self.architecture.plugin)
        if spec.of_instance or not stored:
            return replace(spec, name=self.architecture.name)
        values = stored | spec.values
        return Spec(self.architecture.name, values, write(self.architecture.name, values))

    def weights_for(self, prepared: PreparedTask, frozen: Frozen) -> StoredWeights:
        """Read the weights of this task's cell, or else of the first, whose processor may serve."""
        own = self.cells_of(prepared.spec.name)
        if prepared.task.dataset() is not None:  # all files have one name, so their data decides
            own = [record for record in own if record.labels.examples == prepared.undeclared_hash]
        alike = [record for record in own if record.spec.task.key() == prepared.spec.key()]
        record = (alike or own or self.records)[0]
        assert record.training is not None

        weights = self.folder.required_weights(record)
        origin = digest(sorted(record.identity for record in self.records))
        checksum = sha256(weights).hexdigest()
        start = Start(source=self.name, origin=origin, sha256=checksum, frozen=frozen)
        seen = record.spec.mixture.tasks if record.spec.mixture else []
        has_seen_task = prepared.configured.label in seen
        return StoredWeights(start, record.training, weights, bool(own), has_seen_task)


def _is_a_name(given: str) -> bool:
    """Tell a name from a path, which has a folder or a suffix."""
    return Path(given).stem == given and not Path(given).is_dir()
