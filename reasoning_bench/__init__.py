"""A benchmark suite for algorithmic alignment. The names in `__all__` are the whole public API."""

from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING as _TYPE_CHECKING

from reasoning_bench.version import VERSION as _VERSION

__version__ = _VERSION

# In a checkout, tasks/ and architectures/ lie beside this package instead of inside it.
if not (_Path(__file__).parent / "tasks").is_dir():
    __path__.append(str(_Path(__file__).parent.parent))

# Names load on first use, so that `--help` and `report` never pay for torch.
_HOMES = {
    "Architecture": "contracts.architecture",
    "Batch": "contracts.batch",
    "Classes": "contracts.answers",
    "Column": "contracts.hints",
    "Hints": "contracts.hints",
    "InputError": "errors",
    "Number": "contracts.answers",
    "Problem": "contracts.problems",
    "Problems": "contracts.problems",
    "Published": "contracts.task",
    "Range": "contracts.parameters",
    "Results": "reporting.results",
    "Shape": "contracts.architecture",
    "Task": "contracts.task",
    "Unsupported": "errors",
    "check": "checks.examine",
    "curve": "api",
    "hookimpl": "plugins.hooks",
    "load_model": "training.predictor",
    "matrix": "api",
    "pyg_data": "api",
    "read_npz": "data.npz",
    "report": "reporting.stored",
    "run": "api",
    "search": "api",
}

if _TYPE_CHECKING:
    from reasoning_bench import nn
    from reasoning_bench.api import curve, matrix, pyg_data, run, search
    from reasoning_bench.checks.examine import check
    from reasoning_bench.contracts.answers import Classes, Number
    from reasoning_bench.contracts.architecture import Architecture, Shape
    from reasoning_bench.contracts.batch import Batch
    from reasoning_bench.contracts.hints import Column, Hints
    from reasoning_bench.contracts.parameters import Range
    from reasoning_bench.contracts.problems import Problem, Problems
    from reasoning_bench.contracts.task import Published, Task
    from reasoning_bench.data.npz import read_npz
    from reasoning_bench.errors import InputError, Unsupported
    from reasoning_bench.plugins.hooks import hookimpl
    from reasoning_bench.reporting.results import Results
    from reasoning_bench.reporting.stored import report
    from reasoning_bench.training.predictor import load_model
else:

    def __getattr__(name: str) -> object:
        if name == "nn":
            return _import_module("reasoning_bench.nn")
        if name in _HOMES:
            return getattr(_import_module(f"reasoning_bench.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'reasoning_bench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Architecture",
    "Batch",
    "Classes",
    "Column",
    "Hints",
    "InputError",
    "Number",
    "Problem",
    "Problems",
    "Published",
    "Range",
    "Results",
    "Shape",
    "Task",
    "Unsupported",
    "check",
    "curve",
    "hookimpl",
    "load_model",
    "matrix",
    "nn",
    "pyg_data",
    "read_npz",
    "report",
    "run",
    "search",
]
