"""The built-in tasks' suggestions to architectures, written compactly."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

GNNS = ("gnn-min", "gnn-max", "gnn-sum")


def suggest(
    rates: Mapping[float, str], shapes: Mapping[str, Mapping[str, Any]] = {}
) -> dict[str, dict[str, Any]]:
    """`rates` lists, for each learning rate, the specs that did best with it on validation data.

    tests/benchmarks/learning_rates.py finds them, with the same tries for every architecture.
    """
    suggestions = {spec: dict(values) for spec, values in shapes.items()}
    for rate, specs in rates.items():
        for spec in specs.split():
            suggestions.setdefault(spec, {})["lr"] = rate
    return suggestions


def tuned(task: str) -> dict[str, Any]:
    """By architecture, the values that won its search on this task."""
    return {name: dict(values) for name, values in _winners().get(task, {}).items()}


@cache
def _winners() -> Any:
    return yaml.safe_load(Path(__file__).with_name("tuned.yaml").read_text())
