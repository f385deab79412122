"""Single cells: which of them can be compared, and those that a report leaves out."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reasoning_bench.contracts.recipe import TRACE_KEYS, Recipe, departures, trace_keys_in
from reasoning_bench.specs import syntax
from reasoning_bench.store.labels import FIRST_FRESH_SEED, Run
from reasoning_bench.store.record import Record

# Recipe keys in which the cells of one comparison may differ.
FREE_KEYS = ("lr", "harder_size", "threads", "capture", "tf32", *TRACE_KEYS)

OwnKeys = tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class SetAside:
    """A stored cell, or one split of it, that a report leaves out."""

    cell: Record
    reason: str
    split: str | None = None

    @property
    def task(self) -> str:
        """The label of the cell's task."""
        return self.cell.labels.task

    @property
    def architecture(self) -> str:
        """The label of the cell's architecture."""
        return self.cell.labels.architecture

    def to_json(self) -> dict[str, Any]:
        """Return its entry under `set_aside` in `--json`."""
        return {
            "task": self.task,
            "architecture": self.architecture,
            "seed": self.cell.spec.seed,
            "identity": self.cell.identity,
            "split": self.split,
            "reason": self.reason,
        }


def runs_of(cell: Record) -> list[Run]:
    """List the runs that asked for a cell, oldest first. The command at hand has no time."""
    return cell.labels.runs or [cell.labels.as_run("")]


def first_asked(cell: Record) -> str:
    """Tell when a run first asked for a cell, as text that sorts by time."""
    return runs_of(cell)[0].started


def is_searched(cell: Record) -> bool:
    """Tell whether a cell is one of a search's final ones. Earlier formats show it by the seed."""
    if cell.labels.overrides is None:
        return cell.spec.seed >= FIRST_FRESH_SEED
    return cell.labels.searched


def task_number(label: str) -> str:
    """Give the number by which the planner tells apart tasks that would have the same label."""
    _, _, number = label.partition(" #")
    return number


def own_keys(recipe: Mapping[str, Any]) -> OwnKeys:
    """Select the keys of a recipe by which rows of one architecture and one table can differ."""
    rate = {"lr": recipe["lr"]} if "lr" in recipe else {}
    return tuple((rate | trace_keys_in(recipe)).items())


def shared_recipe(cell: Record, ignoring: Sequence[str] = ()) -> dict[str, object]:
    """Select the recipe keys in which a cell must agree with those that it is compared with."""
    recipe = departures(Recipe, cell.spec.recipe)
    for key in (*FREE_KEYS, *ignoring):
        recipe.pop(key, None)
    return recipe


def settings(cells: Sequence[Record], ignoring: Sequence[str] = ()) -> list[str]:
    """Give keys that are equal for cells that can be compared, but for the recipe keys named."""
    defaults = _unset_defaults(cells)
    keys = []
    for cell in cells:
        task = cell.spec.task
        parameters = defaults[task.name] | task.parameters
        number = task_number(cell.labels.task)
        recipe = shared_recipe(cell, ignoring)
        parts = [task.name, task.version, parameters, number, recipe, is_searched(cell)]
        keys.append(json.dumps(parts, sort_keys=True))
    return keys


def by_setting(cells: Sequence[Record]) -> list[list[Record]]:
    """Group the cells that can be compared, and keep their order."""
    groups: dict[str, list[Record]] = {}
    for cell, setting in zip(cells, settings(cells), strict=True):
        groups.setdefault(setting, []).append(cell)
    return list(groups.values())


def _unset_defaults(cells: Sequence[Record]) -> dict[str, dict[str, bool | None]]:
    """Find, by task, the parameters that are None or False in some cell, and which of the two.

    A later version may have added such a parameter, so a cell that lacks it is taken to have that
    value. If both occur, the default is the one that a label does not state.
    """
    defaults: dict[str, dict[str, bool | None]] = {}
    for cell in cells:
        of_task = defaults.setdefault(cell.spec.task.name, {})
        for key, value in cell.spec.task.parameters.items():
            is_unset = value is None or value is False
            is_stated = f"{key}=" in cell.labels.task.replace("-", "_")
            if is_unset and not (is_stated and key in of_task):
                of_task[key] = value
    return defaults


def fits(label: str, name: str, values: Mapping[str, object]) -> bool:
    """Tell whether a plugin of this name and these parameters has all that a spec states."""
    spec = syntax.parse(label)
    if spec.name != name:
        return False
    for key, stated in spec.values.items():
        if key not in values or syntax.as_text(values[key]) != syntax.as_text(stated):
            return False
    return True
