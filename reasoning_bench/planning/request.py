"""Everything that a user can ask of a command, merged and checked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import PRESETS, Count, Recipe
from reasoning_bench.data.graphs import are_graphs, is_graph
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.config import LISTS, read_config
from reasoning_bench.planning.graph_tasks import as_task
from reasoning_bench.planning.options import Options
from reasoning_bench.specs.parameters import convert, fields_of, typed_values
from reasoning_bench.specs.syntax import normal_keys, normal_name


@dataclass(frozen=True)
class Request(Options):
    tasks: list[Any] = field(default_factory=list)
    architectures: list[Any] = field(default_factory=list)
    pairings: dict[Any, list[Any]] = field(default_factory=dict)  # architectures for one task

    def seed_list(self, first: int = 0, count: int | None = None) -> Sequence[int]:
        """The seeds that were listed, or else as many as were asked for, from `first` on."""
        if isinstance(self.seeds, tuple):
            return [first + seed for seed in self.seeds]
        return range(first, first + (self.seeds or count or (3 if self.preset == "full" else 1)))


def make_request(tasks: object, architectures: object, options: Mapping[str, Any]) -> Request:
    """Options win over the config file. Plugins add up, and recipes merge key by key."""
    for key in options.keys() - vars(Options()).keys():
        recipe_key = key in (*fields_of(Recipe), "epochs")
        advice = f"It is a recipe key: recipe={{{key!r}: ...}}." if recipe_key else ""
        raise unknown("option", key, vars(Options()), advice)
    given = {**options, "tasks": tasks, "architectures": architectures}
    for key in LISTS:
        given[key] = _listed(given.get(key)) or None
    given = {key: value for key, value in given.items() if value is not None}
    config = read_config(Path(expanduser(given.pop("config")))) if "config" in given else {}
    pairings = {task: _listed(named) for task, named in config.get("pairings", {}).items()}
    config["tasks"] = [*config.get("tasks", []), *pairings]
    config["pairings"] = {} if "architectures" in given else pairings
    merged = config | given
    merged["plugins"] = config.get("plugins", []) + given.get("plugins", [])
    merged["recipe"] = merge_recipes(config.get("recipe", {}), given.get("recipe", {}))
    merged["preset"] = normal_name(str(merged.get("preset", "quick")))
    if merged["preset"] not in PRESETS:
        raise unknown("preset", merged["preset"], PRESETS)
    if "shard" in merged:
        merged["shard"] = _shard(str(merged["shard"]))
    if "out" in merged:
        merged["out"] = Path(expanduser(merged["out"]))
    for key in merged.keys() & {"tasks", "tests"}:
        merged[key] = [as_task(one, merged.get("out", Options.out)) for one in merged[key]]
    if "seeds" in merged:
        merged["seeds"] = _seeds(merged["seeds"])
    if "test_sizes" in merged:
        merged["test_sizes"] = tuple(counts_of("test sizes", merged["test_sizes"]))
    numbers = {one.name: one.type for one in fields(Request)}
    for key in merged.keys() & {"workers", "timeout"}:
        merged[key] = convert(key, merged[key], numbers[key])
    return Request(**merged)


def merge_recipes(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, and a later `steps` or `epochs` replaces either."""
    merged: dict[str, Any] = {}
    for layer in layers:
        values = normal_keys(layer.items(), "the recipe")
        for key in values.keys() - {*fields_of(Recipe), "epochs"}:
            raise unknown("recipe key", key, [*fields_of(Recipe), "epochs"])
        if {"steps", "epochs"} <= values.keys():
            raise InputError("give steps or epochs, not both")
        if values.keys() & {"steps", "epochs"}:
            merged = {key: value for key, value in merged.items() if key not in ("steps", "epochs")}
        if "epochs" in values:
            merged["epochs"] = convert(
                "epochs", values.pop("epochs"), Annotated[float, Range(1e-6, 1e7)]
            )
        merged |= typed_values(Recipe, values)
    return merged


def counts_of(noun: str, given: object) -> list[int]:
    """Ascending, from a number, a list or text with commas."""
    parts = [x for x in given.split(",") if x.strip()] if isinstance(given, str) else _listed(given)
    if not parts:
        raise InputError(f"{noun} needs at least one number, as in 100,200,500")
    return sorted({convert(noun, part, Count) for part in parts})


def _seeds(given: object) -> int | tuple[int, ...]:
    if isinstance(given, str) and ("," in given or "[" in given):
        given = [one for one in given.strip().strip("[]").split(",") if one.strip()]
    if isinstance(given, str) or not isinstance(given, Iterable):
        return int(convert("seeds", given, Annotated[int, Range(1, 10_000)]))
    seeds = tuple(convert("seeds", one, Annotated[int, Range(0, 9_999)]) for one in given)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds needs a count, or a list without repeats, not {list(seeds)}")
    return seeds


def _listed(value: object) -> list[Any]:
    if are_graphs(value) or is_graph(value):
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [] if value is None else [value]


def _shard(text: str) -> tuple[int, int]:
    """N/N is the same share as 0/N, so that job arrays may count from either 0 or 1."""
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not match or not 0 <= int(match[1]) <= int(match[2]) > 0:
        raise InputError(f"shard must be I/N with I from 1 to N, as in 2/8, not {text!r}")
    return int(match[1]) % int(match[2]), int(match[2])
