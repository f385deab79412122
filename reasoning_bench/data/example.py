"""One small problem with its answer, as text that a cell can carry for a report to draw."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.hints import Hints, raw_column_names
from reasoning_bench.contracts.problems import Array, Problem, Problems
from reasoning_bench.data.labelled import Labelled

BEST_SIZE = 7  # objects: enough to show the task, and few enough to read
MOST_OBJECTS = 32
MOST_VALUES = 1_000


@dataclass(frozen=True)
class Example:
    """All that it takes to draw a problem."""

    problem: Problem
    answer: dict[str, Array]
    kinds: Kinds
    hints: Hints


def best_to_draw(problems: Problems) -> int:
    """Find the problem whose size is nearest to that of a good picture."""
    return int(np.abs(problems.sizes - BEST_SIZE).argmin())


def example_as_text(data: Labelled, hints: Hints) -> str:
    """Write the problem whose size is best to draw, or nothing if even that one is too large."""
    index = best_to_draw(data.problems)
    problem = data.problems[index]
    inputs = {name: array for name, array in vars(problem).items() if array is not None}
    answer = data.answer(index)
    values = sum(np.size(array) for array in (*inputs.values(), *answer.values()))
    if len(problem.nodes) > MOST_OBJECTS or values > MOST_VALUES:
        return ""

    content = {
        "inputs": {name: _packed(array) for name, array in inputs.items()},
        "answer": {name: _packed(array) for name, array in answer.items()},
        "kinds": {name: kind.to_json() for name, kind in data.kinds.items()},
        "columns": raw_column_names(hints),
        "ordered": bool(hints.ordered),
    }
    return json.dumps(content, separators=(",", ":"))


def example_from_text(text: str) -> Example:
    """Undo `example_as_text`."""
    content = json.loads(text)
    inputs = {name: _unpacked(packed).data for name, packed in content["inputs"].items()}
    return Example(
        problem=Problem(**inputs),
        answer={name: _unpacked(packed) for name, packed in content["answer"].items()},
        kinds={name: Answer.from_json(kind) for name, kind in content["kinds"].items()},
        hints=Hints(content["columns"], ordered=content["ordered"]),
    )


def _packed(array: Array) -> dict[str, Any]:
    """List an array's values, with null for those that are masked."""
    masked = np.ma.asarray(array)
    return {"type": masked.dtype.name, "shape": masked.shape, "values": masked.ravel().tolist()}


def _unpacked(packed: dict[str, Any]) -> Any:
    mask = [value is None for value in packed["values"]]
    values = [value or 0 for value in packed["values"]]
    return np.ma.array(values, packed["type"], mask=mask).reshape(packed["shape"])
