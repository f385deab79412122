"""Everything that a user can ask of a command, merged and checked."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

from reasoning_bench.contracts.division import DIVISIONS, Division
from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import PRESETS, Count
from reasoning_bench.data.graphs import are_graphs, is_graph
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.config import LISTS, ConfigFile, read_config
from reasoning_bench.planning.options import FLAGS
from reasoning_bench.planning.recipes import RECIPE_KEYS, merge_recipes
from reasoning_bench.planning.tuned_values import TunedValues
from reasoning_bench.specs.conversion import convert
from reasoning_bench.specs.syntax import normal_name
from reasoning_bench.store.cell_path import GivenCell

FULL_SEEDS = 3


@dataclass(frozen=True)
class Request:
    """The tasks, the architectures and the `Options` of one command, with their defaults."""

    tasks: list[object] = field(default_factory=list)
    architectures: list[object] = field(default_factory=list)
    pairings: dict[object, list[object]] = field(default_factory=dict)  # architectures by task
    tuned: TunedValues = field(default_factory=dict)
    division: Division | None = None
    seeds: int | tuple[int, ...] | None = None
    preset: str = "quick"
    recipe: dict[str, Any] = field(default_factory=dict)
    config: ConfigFile | None = None  # its keys are among the other fields already
    plugins: list[object] = field(default_factory=list)
    reference: object = None
    tests: list[object] = field(default_factory=list)
    test_sizes: Sequence[int] = ()
    shifts: bool = False
    shared: bool = False
    init: GivenCell | None = None
    freeze: bool = False
    out: Path = Path("runs")
    device: str = "auto"
    workers: int | None = None
    fresh: bool = False
    timeout: float | None = None
    ray: str | None = None
    shard: tuple[int, int] = (0, 1)
    dry_run: bool = False
    quiet: bool = False

    def seed_list(self, first: int = 0, count: int | None = None) -> Sequence[int]:
        """Give the seeds that were listed, or else as many as were asked for, from `first` on."""
        if isinstance(self.seeds, tuple):
            return [first + seed for seed in self.seeds]
        default_count = FULL_SEEDS if self.preset == "full" else 1
        return range(first, first + (self.seeds or count or default_count))


def make_request(tasks: object, architectures: object, options: Mapping[str, object]) -> Request:
    """Merge the options with the config file, over which they win, and check every value."""
    for key in options:
        if key in RECIPE_KEYS:
            raise unknown("option", key, FLAGS, f"It is a recipe key: recipe={{{key!r}: ...}}.")
        if key not in FLAGS:
            raise unknown("option", key, FLAGS)
    given: dict[str, Any] = {**options, "tasks": tasks, "architectures": architectures}
    for key in LISTS:
        given[key] = _listed(given.get(key)) or None
    given = {key: value for key, value in given.items() if value is not None}

    values = _with_config(given)
    for key, read in READERS.items():
        if key in values:
            values[key] = read(values[key])
    if values.get("freeze") and "init" not in values:
        raise InputError("--freeze needs --init, which gives the weights to be frozen")
    return Request(**values)


def counts_of(noun: str, given: object) -> list[int]:
    """Read a number, a list or text with commas as ascending counts."""
    parts = _split(given) if isinstance(given, str) else _listed(given)
    if not parts:
        raise InputError(f"{noun} needs at least one number, as in 100,200,500")
    return sorted({convert(noun, part, Count) for part in parts})


def _with_config(given: dict[str, Any]) -> dict[str, Any]:
    """Add what the config file sets. Plugins add up, and recipes merge key by key."""
    config = {}
    if "config" in given:
        given["config"] = read_config(_path(given["config"]))
        config = dict(given["config"].values)
    pairings = {task: _listed(named) for task, named in config.pop("pairings", {}).items()}
    config["tasks"] = [*config.get("tasks", []), *pairings]

    values = config | given
    if "architectures" not in given:
        values["pairings"] = pairings
    values["plugins"] = config.get("plugins", []) + given.get("plugins", [])
    values["recipe"] = merge_recipes(config.get("recipe", {}), given.get("recipe", {}))
    return values


def _preset(given: object) -> str:
    preset = normal_name(str(given))
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    return preset


def _division(given: object) -> str:
    division = normal_name(str(given))
    if division not in DIVISIONS:
        raise unknown("division", division, DIVISIONS)
    return division


def _seeds(given: object) -> int | tuple[int, ...]:
    if isinstance(given, str) and ("," in given or "[" in given):
        given = _split(given.strip().strip("[]"))
    if isinstance(given, str) or not isinstance(given, Iterable):
        return int(convert("seeds", given, Annotated[int, Range(1, 10_000)]))
    seeds = tuple(convert("seeds", seed, Annotated[int, Range(0, 9_999)]) for seed in given)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds needs a count, or a list without repeats, not {list(seeds)}")
    return seeds


def _shard(given: object) -> tuple[int, int]:
    """Read I/N. N/N is the same share as 0/N, so that job arrays may count from either 0 or 1."""
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", str(given))
    if match:
        number = int(match[1])
        shards = int(match[2])
        if shards > 0 and number <= shards:
            return number % shards, shards
    raise InputError(f"shard must be I/N with I from 1 to N, as in 2/8, not {str(given)!r}")


def _path(given: str | Path) -> Path:
    return Path(expanduser(given))


def _split(text: str) -> list[object]:
    return [part for part in text.split(",") if part.strip()]


def _listed(value: object) -> list[object]:
    """Take one thing for a list of one. Graphs are one task, and a mapping is one spec."""
    if value is None:
        return []
    if are_graphs(value) or is_graph(value) or isinstance(value, str | Mapping):
        return [value]
    if isinstance(value, Iterable):
        return list(value)
    return [value]


# How the options that may come as text are read.
READERS: dict[str, Callable[[Any], object]] = {
    "preset": _preset,
    "division": _division,
    "seeds": _seeds,
    "shard": _shard,
    "out": _path,
    "device": lambda given: str(given).strip().lower(),
    "test_sizes": lambda given: counts_of("test sizes", given),
    "shifts": lambda given: convert("shifts", given, bool),
    "shared": lambda given: convert("shared", given, bool),
    "freeze": lambda given: convert("freeze", given, bool),
    "workers": lambda given: convert("workers", given, Annotated[int, Range(1, 1_024)]),
    "timeout": lambda given: convert("timeout", given, Annotated[float, Range(0.001, 1e8)]),
}
