"""The cheap checks of shapes and ranges that all data passes before it is used."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reasoning_bench.contracts import fields
from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.fields import PROBLEM_INPUTS, UNNAMED, Array
from reasoning_bench.contracts.problems import Problems, arrays_of, counts_of, real_entries_of
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError, blamed_on


def checked(drawn: object, kinds: Kinds, count: int | None = None) -> Labelled:
    """Check what a task returned. An error names the output and the problem at fault.

    Args:
        drawn: What should be a pair of `Problems` and their answers.
        kinds: The outputs that the task declares.
        count: The number of problems that were asked for, if any was.
    """
    if not (isinstance(drawn, tuple | list) and len(drawn) == 2 and isinstance(drawn[0], Problems)):
        raise InputError(f"expected a pair (rb.Problems, answers), not {_type_names(drawn)}")
    problems = checked_problems(drawn[0])
    if count is not None and len(problems) != count:
        raise InputError(f"{count} problems were asked for, but {len(problems)} came back")

    outputs = {}
    masks = {}
    for name, given in by_name(drawn[1], kinds).items():
        blame = nullcontext() if name == UNNAMED else blamed_on(f"output {name!r}")
        with blame:
            answers, scored = _checked_output(given, kinds[name], problems)
        outputs[name] = answers
        if scored is not None:
            masks[name] = scored
    return Labelled(problems, kinds, outputs, masks)


def by_name(answers: object, kinds: Kinds) -> dict[str, Any]:
    """Take each declared output, still unchecked, from a task's one array or its mapping."""
    if isinstance(answers, Mapping):
        given = answers
        described = f"the outputs {list(given)}"
    else:
        given = {UNNAMED: answers}
        described = "one bare array"
    if given.keys() == kinds.keys():
        return {name: given[name] for name in kinds}

    message = f"answer() declares the outputs {list(kinds)}, but the answers are {described}"
    for name in kinds:
        if name not in given:
            message += f"; {name!r} is missing"
    raise InputError(message)


def checked_problems(problems: Problems) -> Problems:
    """Check that all values are finite and all edges join real nodes, and zero the padding."""
    arrays = arrays_of(problems)
    for name, field in PROBLEM_INPUTS.items():
        if name in arrays:
            real = real_entries_of(problems, field.axes)
            arrays[name] = _cleaned(name, arrays[name], real)
    if "edges" in arrays:
        _refuse_missing_nodes(arrays["edges"], problems.sizes)
    return Problems(**arrays)


def padded_answers(rows: Sequence[Array], shape: tuple[int, ...]) -> Array:
    """Stack each problem's answers, which may be masked, into a masked [problems, *shape]."""
    # Empty lists and `np.ma.masked` are floats, which says nothing about the answers.
    dtypes = {row.dtype for row in rows if row.size and row is not np.ma.masked}
    dtype = np.result_type(bool, *dtypes)
    values = fields.pad([np.ma.getdata(row) for row in rows], shape, dtype)
    hidden = np.zeros(values.shape, bool)
    if any(np.ma.isMaskedArray(row) for row in rows):
        hidden = fields.pad([np.ma.getmaskarray(row) for row in rows], shape, bool)
    return np.ma.array(values, mask=hidden)


def unpadded_shapes(problems: Problems, axes: Sequence[str]) -> list[tuple[int, ...]]:
    """List the shape that a field with these axes has in each problem."""
    if not axes:
        return [()] * len(problems)
    counts = counts_of(problems)
    lengths = [fields.along(axis, counts).tolist() for axis in axes]
    return list(zip(*lengths, strict=True))


def _refuse_missing_nodes(edges: Array, sizes: Array) -> None:
    missing = (edges < 0) | (edges >= sizes[:, None, None])
    if missing.any():
        problem, slot, _ = np.argwhere(missing)[0]
        raise InputError(
            f"problem {problem} has {sizes[problem]} nodes, numbered from 0, but its edge "
            f"{edges[problem, slot].tolist()} leads to a missing node"
        )


def _checked_output(
    given: ArrayLike, kind: Answer, problems: Problems
) -> tuple[Array, Array | None]:
    """Check one output. Return its values, and where they are scored if the task masked any."""
    if kind.needs_edges and problems.edges is None:
        raise InputError(f"{kind} needs graphs, and these problems have no edges")
    real = real_entries_of(problems, kind.axes)
    if isinstance(given, list | tuple) and len(given) == len(problems):
        given = _stacked(given, kind, problems, real.shape[1:])

    try:
        values = np.asarray(np.ma.getdata(given))
    except ValueError:
        raise InputError("answers is ragged, and does not match the problems' sizes") from None
    if values.dtype.kind not in "biuf":
        raise InputError(f"answers must be numbers, not {values.dtype}")
    if values.shape != real.shape:
        wanted = f"{list(real.shape)}, one for each {kind.per}"
        if kind.per == "problem":
            wanted += ' (for one per node, set per="node")'
        raise InputError(f"answers must have shape {wanted}, not {list(values.shape)}")

    scored = real & ~np.ma.getmask(given)
    values = _cleaned("answers", values, scored)
    values = kind.checked(values, scored, problems)
    if np.array_equal(scored, real):
        return values, None
    return values, scored


def _stacked(
    rows: Sequence[ArrayLike], kind: Answer, problems: Problems, padded_shape: tuple[int, ...]
) -> Array:
    """Make one masked array from a list with an entry for each problem, each padded or not."""
    arrays = [row if isinstance(row, np.ma.MaskedArray) else np.asarray(row) for row in rows]
    shapes = unpadded_shapes(problems, kind.axes)
    for index, array in enumerate(arrays):
        if array.shape not in (shapes[index], padded_shape):
            raise InputError(
                f"problem {index} has answers of shape {list(array.shape)}, but one for each "
                f"{kind.per} makes {list(shapes[index])}"
            )
    return padded_answers(arrays, padded_shape)


def _cleaned(name: str, array: Array, real: Array) -> Array:
    """Zero the entries that are not real, refuse NaN and infinity, and choose a compact type."""
    if not real.all():
        later_dimensions = (1,) * (array.ndim - real.ndim)
        real = real.reshape(real.shape + later_dimensions)
        array = np.where(real, array, array.dtype.type(0))
    if array.dtype.kind != "f":
        return _in_smallest_type(array)

    finite = np.isfinite(array)
    if not finite.all():
        index = np.argwhere(~finite)[0].tolist()
        raise InputError(
            f"{name}{index}, of problem {index[0]}, is {array[tuple(index)]}; "
            "every value must be finite"
        )
    dtype = np.float32 if array.itemsize <= 4 else np.float64
    return array.astype(dtype, copy=False)


def _in_smallest_type(integers: Array) -> Array:
    lowest = int(integers.min(initial=0))
    highest = int(integers.max(initial=0))
    for dtype in (np.int8, np.int16, np.int32, np.int64):
        limits = np.iinfo(dtype)
        if limits.min <= lowest and highest <= limits.max:
            return integers.astype(dtype, copy=False)
    return integers.astype(np.float64)


def _type_names(value: object) -> str:
    if isinstance(value, tuple):
        names = [type(item).__name__ for item in value]
        return f"({', '.join(names)})"
    return type(value).__name__
