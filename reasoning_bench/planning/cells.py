"""Pairings and cells, as they are planned."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.errors import blamed_on
from reasoning_bench.planning import identity
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import ConfiguredPlugin, changed_values, is_built_in
from reasoning_bench.store.record import Behaviour, PublishedScore, Record, StoredSuite


@dataclass(frozen=True, eq=False)
class Pairing:
    """A task, an architecture and a recipe: a cell, ignoring its seed."""

    prepared: PreparedTask
    architecture: ConfiguredPlugin[Architecture]
    recipe: Recipe
    tuned: bool
    suggested: dict[str, Any] = field(default_factory=dict)
    reference: str = ""
    ablated: str | None = None
    is_aligned: bool = False
    suite: StoredSuite | None = None
    behaviour: Behaviour | None = None  # the runner finds it, for an architecture from a plugin

    @cached_property
    def variant(self) -> str:
        task = self.prepared
        return identity.of_pairing(
            task.configured, task.encoding_hash, self.architecture, self.recipe, self.behaviour
        )

    @cached_property
    def description(self) -> dict[str, object]:
        """The fields of a record that the plan decides, and that leave its identity alone."""
        task = self.prepared.task
        with blamed_on(f"the published figures of task {task.name!r}"):
            published = (
                []
                if changed_values(task)
                else [PublishedScore(**asdict(x)) for x in task.published]
            )
        return {
            "task": self.prepared.configured.label,
            "architecture": self.architecture.label,
            "family": self.architecture.plugin.family or self.architecture.name,
            "tuned": self.tuned,
            "suggested": self.suggested,
            "ablated": self.ablated,
            "preset": self.prepared.preset,
            "reference": self.reference,
            "aligned": task.aligned,
            "is_aligned": self.is_aligned,
            "published": published,
            "suite": self.suite,
            "headline": task.headline if task.headline in self.prepared.harder else "test",
        }

    def with_recipe(self, **changes: Any) -> "Pairing":
        return replace(self, recipe=replace(self.recipe, **changes))


@dataclass(frozen=True, eq=False)
class Cell:
    pairing: Pairing
    seed: int

    @property
    def title(self) -> str:
        pairing = self.pairing
        size = pairing.recipe.train_size
        samples = "" if size == pairing.prepared.recipe.train_size else f", {size:,} samples"
        names = f"{pairing.prepared.configured.label} / {pairing.architecture.label}"
        return f"{names}, seed {self.seed}{samples}"

    def names(self) -> dict[str, Any]:
        return {
            "task": self.pairing.prepared.configured.label,
            "architecture": self.pairing.architecture.label,
            "seed": self.seed,
            "train_size": self.pairing.recipe.train_size,
        }

    @cached_property
    def data_key(self) -> str:
        """A hash of all that decides the data, known without drawing it."""
        return identity.of_data_request(
            self.pairing.prepared.source, self.pairing.recipe, self.seed
        )

    def record(self, data: str) -> Record:
        """The cell before training, given the two hashes of its data."""
        pairing, task = self.pairing, self.pairing.prepared.configured
        fields = {
            "identity": identity.of_cell(pairing.variant, self.seed, data),
            "variant": pairing.variant,
            "data": data.split()[0],
            "inputs": data.split()[1],
            "code": None if is_built_in(pairing.architecture.plugin) else pairing.architecture.code,
            "behaviour": pairing.behaviour,
            "task_name": task.name,
            "task_version": str(task.plugin.version),
            "task_parameters": task.parameters,
            "architecture_name": pairing.architecture.name,
            "architecture_parameters": pairing.architecture.parameters,
            "recipe": asdict(pairing.recipe),
            "seed": self.seed,
        }
        return Record.model_validate(fields | pairing.description)
