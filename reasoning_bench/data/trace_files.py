"""Traces in files: as padded arrays in an `.npz`, and as a list of states in a line of JSON."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from reasoning_bench.contracts import fields
from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems, counts_of, real_entries_of
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.rows import numbers
from reasoning_bench.data.traces import (
    Traces,
    count_steps,
    refuse_edges_of_sets,
    required_trace_kinds,
    traces_of,
)
from reasoning_bench.data.validation import unpadded_shapes
from reasoning_bench.errors import InputError

KINDS = "trace_kinds"
STEPS = "trace_steps"
PROBLEMS_AT_A_TIME = 16
MOST_BYTES = 1.5e9  # of the arrays of an .npz, which is written at once

Trace = dict[str, Array]  # of one problem: each variable's [steps, *axes], masked where unscored


def is_of_traces(array_name: str) -> bool:
    """Tell whether an array of an `.npz` belongs to its traces."""
    return array_name in (KINDS, STEPS) or array_name.startswith(("trace.", "trace_scored."))


def kinds_as_json(kinds: Kinds) -> dict[str, dict[str, Any]]:
    """Describe a trace's variables as a file declares them."""
    return {name: kind.to_json() for name, kind in kinds.items()}


def kinds_from_json(declared: object) -> dict[str, Answer]:
    """Undo `kinds_as_json`, for a file that has traces."""
    example = '{"reached": {"kind": "mask", "per": "node"}}'
    if not isinstance(declared, dict) or not declared:
        raise InputError(f"it has traces, so it needs {KINDS} as in {example}")
    try:
        return {name: Answer.from_json(kind) for name, kind in declared.items()}
    except (InputError, TypeError, AttributeError) as error:
        raise InputError(f"{KINDS} must be as in {example}: {error}") from None


def as_arrays(task: Task, problems: Problems) -> dict[str, Array]:
    """Make the traces of all the problems, as the arrays of an `.npz`."""
    kinds = required_trace_kinds(task)
    steps = count_steps(task, problems)
    longest = int(steps.max(initial=1))
    one = traces_of(task, problems[:1], longest)
    needed = len(problems) * sum(x.nbytes for x in (*one.values.values(), *one.scored.values()))
    if needed > MOST_BYTES:
        raise InputError(
            f"the traces of {len(problems):,} problems need about {needed / 1e9:,.1f} GB. Ask for "
            "fewer with --count, or write a .jsonl file, which takes one problem at a time."
        )

    arrays = {KINDS: np.array(json.dumps(kinds_as_json(kinds))), STEPS: steps}
    for first in range(0, len(problems), PROBLEMS_AT_A_TIME):
        rows = slice(first, first + PROBLEMS_AT_A_TIME)
        for name, part in by_array_name(traces_of(task, problems[rows], longest)).items():
            if name not in arrays:
                arrays[name] = np.zeros((len(problems), *part.shape[1:]), part.dtype)
            arrays[name][rows] = part
    return arrays


def by_array_name(traces: Traces) -> dict[str, Array]:
    """Name the values of each variable, and where they are scored, as an `.npz` does."""
    values = {f"trace.{name}": array for name, array in traces.values.items()}
    return values | {f"trace_scored.{name}": array for name, array in traces.scored.items()}


def from_arrays(arrays: Mapping[str, Array], problems: Problems) -> tuple[Kinds, list[Trace]]:
    """Read the kinds and each problem's trace from those arrays of an `.npz` that hold them."""
    try:
        kinds = kinds_from_json(json.loads(arrays[KINDS].item()) if KINDS in arrays else None)
    except (json.JSONDecodeError, TypeError):
        raise InputError(f"{KINDS} must be JSON text") from None
    _require_variables("its arrays", _names_after("trace.", arrays), kinds)
    for name in _names_after("trace_scored.", arrays):
        if name not in kinds:
            raise InputError(f"it has trace_scored.{name}, but no trace.{name}")

    first = arrays[f"trace.{next(iter(kinds))}"]
    longest = first.shape[1] if first.ndim > 1 else 0
    steps = arrays.get(STEPS, np.full(len(problems), longest))
    if steps.shape != (len(problems),) or not np.isin(steps, range(longest + 1)).all():
        raise InputError(f"{STEPS} needs a whole number from 0 to {longest} for each problem")

    counts = counts_of(problems) | {"step": steps.astype(int)}
    traces: list[Trace] = [{} for _ in range(len(problems))]
    for name, kind in kinds.items():
        values = _masked_array(arrays, name, kind, problems, longest)
        for index, trace in enumerate(traces):
            trace[name] = fields.unpad(values, ("step", *kind.axes), counts, index)
    return kinds, traces


def as_lists(trace: Traces) -> list[dict[str, object]]:
    """List the states of one problem without padding for JSON, with None for what is unscored."""
    states = trace.states(0)
    return [{name: value.tolist() for name, value in state.items()} for state in states]


def from_lists(
    places: Sequence[str], lists: Sequence[object], kinds: Kinds, problems: Problems
) -> list[Trace]:
    """Read each line's list of states."""
    refuse_edges_of_sets(kinds, problems)
    shapes = {name: unpadded_shapes(problems, kind.axes) for name, kind in kinds.items()}
    traces = []
    for index, (place, states) in enumerate(zip(places, lists, strict=True)):
        if not isinstance(states, list) or not all(isinstance(state, dict) for state in states):
            raise InputError(f'{place}: trace must be a list of states, as in [{{"low": 0}}]')
        for step, state in enumerate(states, start=1):
            _require_variables(f"{place}: the names at step {step}", state, kinds)
        trace: Trace = {}
        for name, kind in kinds.items():
            values = numbers(place, f"the trace's {name!r}", [state[name] for state in states])
            shape = shapes[name][index]
            if states and values.shape[1:] != shape:
                raise InputError(
                    f"{place}: the trace's {name!r} has the shape {list(values.shape[1:])} at each "
                    f"step, but one value for each {kind.per} makes {list(shape)}"
                )
            trace[name] = np.ma.masked_invalid(values.reshape(len(states), *shape))
        traces.append(trace)
    return traces


def _names_after(prefix: str, names: Collection[str]) -> list[str]:
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _require_variables(owner: str, names: Collection[str], kinds: Kinds) -> None:
    if set(names) != set(kinds):
        raise InputError(f"{owner} hold the trace's {list(names)}, but {KINDS} has {list(kinds)}")


def _masked_array(
    arrays: Mapping[str, Array], name: str, kind: Answer, problems: Problems, steps: int
) -> Array:
    """Check the shape of one variable, and mask it where it is not scored."""
    refuse_edges_of_sets({name: kind}, problems)
    count, *lengths = real_entries_of(problems, kind.axes).shape
    shape = (count, steps, *lengths)
    values = arrays[f"trace.{name}"]
    scored = arrays.get(f"trace_scored.{name}", np.ones(shape, bool))
    if values.dtype.kind not in "biuf" or not values.shape == scored.shape == shape:
        raise InputError(
            f"trace.{name}, and any trace_scored.{name}, must be numbers of the shape "
            f"{list(shape)}: for each problem and step, one for each {kind.per}"
        )
    return np.ma.array(values, mask=scored == 0)
