"""Pairings and cells, as they are planned."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.planning import hashes
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import ConfiguredPlugin, is_built_in
from reasoning_bench.store.folder import DataHashes
from reasoning_bench.store.labels import Labels
from reasoning_bench.store.spec import Behaviour, CellSpec, Mixture, PluginSpec, UserCode
from reasoning_bench.training.start import StoredWeights


@dataclass(frozen=True, eq=False)
class Pairing:
    """A task, an architecture and a recipe: a cell, ignoring its seed."""

    prepared: PreparedTask
    architecture: ConfiguredPlugin[Architecture]
    recipe: Recipe
    labels: Labels
    behaviour: Behaviour | None = None  # the runner finds it, for a user's architecture
    mixture: Mixture | None = None  # if it shares its processor
    stored: StoredWeights | None = None  # to start from

    @property
    def trains(self) -> bool:
        """Tell whether it is trained, and not only scored with stored weights."""
        return self.stored is None or self.stored.start.frozen != "all"

    @cached_property
    def spec(self) -> CellSpec:
        """Declare what its cells have in common."""
        architecture = PluginSpec(
            name=self.architecture.name, parameters=self.architecture.parameters
        )
        if is_built_in(self.architecture.plugin):
            architecture.version = str(self.architecture.plugin.version)
        else:
            source = self.architecture.code
            architecture.user_code = UserCode(source=source, behaviour=self.behaviour)
        return CellSpec(
            task=self.prepared.spec,
            architecture=architecture,
            recipe=asdict(self.recipe),
            traces=None if self.recipe.traces == "none" else self.prepared.traces_hash,
            mixture=self.mixture,
            start=None if self.stored is None else self.stored.start,
        )

    def with_recipe(self, **changes: Any) -> "Pairing":
        """Copy it with other values in its recipe."""
        return replace(self, recipe=replace(self.recipe, **changes))

    def with_labels(self, **changes: object) -> "Pairing":
        """Copy it with other labels."""
        return replace(self, labels=self.labels.model_copy(update=changes))

    def renamed(self, label: str) -> "Pairing":
        """Copy it with another label for its architecture."""
        architecture = replace(self.architecture, label=label)
        return replace(self, architecture=architecture).with_labels(architecture=label)


@dataclass(frozen=True, eq=False)
class Cell:
    """A pairing and a seed: what is trained, stored, reused and resumed."""

    pairing: Pairing
    seed: int

    @property
    def title(self) -> str:
        """Name it in a line of progress."""
        labels = self.pairing.labels
        title = f"{labels.task} / {labels.architecture}, seed {self.seed}"
        samples = self.pairing.recipe.train_size
        if samples != self.pairing.prepared.recipe.train_size:
            title += f", {samples:,} samples"
        return title

    def names(self) -> dict[str, object]:
        """Name it for trackers and for a dry run."""
        return {
            "task": self.pairing.labels.task,
            "architecture": self.pairing.labels.architecture,
            "seed": self.seed,
            "train_size": self.pairing.recipe.train_size,
        }

    @cached_property
    def data_key(self) -> str:
        """Hash all that decides its data, without drawing it."""
        prepared = self.pairing.prepared
        recipe = self.pairing.recipe
        return hashes.of_data_request(prepared.task_hash, prepared.examples_hash, recipe, self.seed)

    def spec(self, data: DataHashes) -> CellSpec:
        """Declare the cell, given the hashes of the data that it drew."""
        own = {"seed": self.seed, "data": data.data, "inputs": data.inputs}
        return self.pairing.spec.model_copy(update=own)


def groups_of(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Group the cells that are trained together: those of one mixture and seed, or else just one.

    The order within a group decides its training, so it does not depend on that of `cells`.
    """
    groups: dict[object, list[Cell]] = {}
    for cell in cells:
        mixture = cell.pairing.mixture
        key = (
            cell if mixture is None else (mixture.key, cell.pairing.labels.architecture, cell.seed)
        )
        groups.setdefault(key, []).append(cell)
    return [sorted(group, key=_task_of) for group in groups.values()]


def _task_of(cell: Cell) -> tuple[str, str]:
    task = cell.pairing.prepared.spec
    return task.name, task.key()
