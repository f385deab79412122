"""What decides a cell's numbers, and the keys by which a stored cell is found.

The keys are computed from what a spec declares, and never from the source of a built-in. So a cell
that an earlier release stored has the same keys as one that is planned today.
"""

import math
from typing import Any, Literal

from reasoning_bench.contracts.recipe import Recipe, departures
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.base import Stored

# Raise it when a change to the core alters what training gives. Pinned losses insist on that.
TRAINING_VERSION = 2

Frozen = Literal["nothing", "processor", "all"]


class Behaviour(Stored):
    """What a user's network is and does, when it is built for `shape` from fixed seeds."""

    shape: dict[str, Any]
    structure: str  # a hash of its tensors' names and sizes, and of its optimiser
    numbers: list[float]  # the magnitudes of its outputs, loss and gradients

    def matches(self, other: "Behaviour") -> bool:
        """Tell whether the two are the same, apart from rounding."""
        for mine, theirs in zip(self.numbers, other.numbers, strict=False):
            if not math.isclose(mine, theirs, rel_tol=1e-3, abs_tol=1e-6):
                return False
        return self.structure == other.structure


class UserCode(Stored):
    """What identifies a user's architecture, which declares no version."""

    source: str  # a hash
    behaviour: Behaviour | None = None  # None if the network could not be built

    def key(self) -> str:
        """Hash the source and the behaviour."""
        if self.behaviour is None:
            return self.source
        # Few digits, so that another processor nearly always agrees. If not, the cell trains again.
        numbers = [f"{round(number, 7):.3g}" for number in self.behaviour.numbers]
        return digest(self.source, self.behaviour.structure, numbers)


class PluginSpec(Stored):
    """A task or an architecture, with all its parameters."""

    name: str
    version: str | None = None
    parameters: dict[str, Any] = {}
    user_code: UserCode | None = None

    def key(self) -> str:
        """Hash all that identifies the plugin."""
        code = None if self.user_code is None else self.user_code.key()
        return digest(self.name, self.version, self.set_parameters(), code)

    def set_parameters(self) -> dict[str, Any]:
        """Select the parameters that are not None, so that a later version may add one that is."""
        return {key: value for key, value in self.parameters.items() if value is not None}


class Mixture(Stored):
    """The tasks on which one processor is trained."""

    tasks: list[str]  # their labels
    key: str = ""  # a hash of all their pairings


class Start(Stored):
    """The stored weights with which a cell begins."""

    source: str  # what notes call them
    origin: str  # a hash of the identities of all the stored network's cells
    sha256: str  # of the weights that this cell takes
    frozen: Frozen = "nothing"


class CellSpec(Stored):
    """A task, an architecture, a recipe, a seed and the data that they drew."""

    task: PluginSpec
    architecture: PluginSpec
    recipe: dict[str, Any]
    training_version: int | None = TRAINING_VERSION  # None for predictions made elsewhere
    seed: int = 0
    data: str = ""  # a hash of the three ordinary splits
    inputs: str | None = None  # a hash of how they are encoded and judged
    traces: str | None = None  # a hash of the task's traces, if it is trained on them
    mixture: Mixture | None = None  # if it shares its processor with other tasks' cells
    start: Start | None = None  # if its weights do not begin at random

    @property
    def variant(self) -> str:
        """Hash what the seeds of one pairing have in common.

        A recipe key counts only where it departs from its default, so that a key which is added
        later changes no hash until somebody sets it.
        """
        recipe = {}
        if self.training_version is not None:
            recipe = departures(Recipe, self.recipe)
            recipe.pop("harder_size", None)  # harder splits are scored after training
        if self.traces is not None:
            recipe["hash of traces"] = self.traces
        if self.mixture is not None:
            recipe["hash of mixture"] = self.mixture.key
        if self.start is not None:
            recipe["start"] = [self.start.sha256, self.start.frozen]
        return digest(self.training_version, self.task.key(), self.architecture.key(), recipe)

    @property
    def key(self) -> str:
        """Hash the whole cell. A stored cell with this key is reused."""
        return digest(self.variant, self.seed, self.data, self.inputs)

    def without_behaviour(self) -> "CellSpec":
        """Copy it as it would be if its network could not have been observed."""
        bare = self.model_copy(deep=True)
        if bare.architecture.user_code is not None:
            bare.architecture.user_code.behaviour = None
        return bare
