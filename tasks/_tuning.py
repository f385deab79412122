"""The outcome of tests/benchmarks/tune.py, which the built-in tasks suggest to architectures."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml


def tuned(task: str) -> dict[str, Any]:
    """By architecture, the values that won its search on this task."""
    return {name: dict(values) for name, values in _winners().get(task, {}).items()}


@cache
def _winners() -> Any:
    return yaml.safe_load(Path(__file__).with_name("tuned.yaml").read_text())
