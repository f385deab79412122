"""The cheap checks of shapes and ranges that all data passes before it is used."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import UNNAMED, Answer, Kinds
from reasoning_bench.contracts.problems import Array, Problems, arrays_of, real_entries
from reasoning_bench.data.labelled import Labelled, lengths
from reasoning_bench.errors import InputError, blamed_on


def checked(drawn: object, kinds: Kinds, count: int | None = None) -> Labelled:
    """What a task returned, or an error that names the output and the problem at fault."""
    if not (isinstance(drawn, tuple | list) and len(drawn) == 2 and isinstance(drawn[0], Problems)):
        raise InputError(f"expected a pair (rb.Problems, answers), not {_types_of(drawn)}")
    problems = checked_problems(drawn[0])
    if count is not None and len(problems) != count:
        raise InputError(f"{count} problems were asked for, but {len(problems)} came back")
    outputs, masks = {}, {}
    for name, given in by_name(drawn[1], kinds).items():
        with nullcontext() if name == UNNAMED else blamed_on(f"output {name!r}"):
            outputs[name], mask = _checked_output(given, kinds[name], problems)
        if mask is not None:
            masks[name] = mask
    return Labelled(problems, kinds, outputs, masks)


def by_name(answers: Any, kinds: Kinds) -> dict[str, Any]:
    """Each of the declared outputs, from one array or a mapping."""
    given = answers if isinstance(answers, Mapping) else {UNNAMED: answers}
    if given.keys() != kinds.keys():
        have = f"the outputs {list(given)}" if isinstance(answers, Mapping) else "one bare array"
        missing = [f"; {name!r} is missing" for name in kinds if name not in given]
        raise InputError(
            f"answer() declares the outputs {list(kinds)}, but the answers are {have}"
            + "".join(missing)
        )
    return {name: given[name] for name in kinds}


def checked_problems(problems: Problems) -> Problems:
    """The same problems with zeros for padding, if all values are finite and all edges real."""
    arrays = arrays_of(problems)
    arrays["nodes"] = _finite("nodes", problems.nodes, problems.mask)
    if problems.context is not None:
        arrays["context"] = _finite("context", problems.context, np.ones(len(problems), bool))
    if (used := problems.edge_mask) is not None:
        arrays["edge_features"] = _finite("edge_features", arrays["edge_features"], used)
        edges = arrays["edges"] = _finite("edges", arrays["edges"], used)
        for p, e, _ in np.argwhere((edges < 0) | (edges >= problems.sizes[:, None, None]))[:1]:
            raise InputError(
                f"problem {p} has {problems.sizes[p]} nodes, numbered from 0, but its edge "
                f"{edges[p, e].tolist()} leads to a missing node"
            )
    return Problems(**arrays)


def _checked_output(given: Any, kind: Answer, problems: Problems) -> tuple[Array, Array | None]:
    """The values, and where they are scored if the task masked any."""
    if problems.edges is None and {"edge", "link"} & set(kind.score_axes):
        raise InputError(f"{kind} needs graphs, and these problems have no edges")
    real = real_entries(kind.axes, problems.mask, problems.edge_mask)
    if isinstance(given, list | tuple) and len(given) == len(problems):
        given = _padded(given, kind, problems, real.shape)
    try:
        values = np.asarray(np.ma.getdata(given))
    except ValueError:
        raise InputError("answers is ragged, and does not match the problems' sizes") from None
    if values.dtype.kind not in "biuf":
        raise InputError(f"answers must be numbers, not {values.dtype}")
    if values.shape != real.shape:
        advice = ' (for one per node, set per="node")' * (kind.per == "problem")
        raise InputError(
            f"answers must have shape {list(real.shape)}, one for each {kind.per}{advice}, "
            f"not {list(values.shape)}"
        )
    scored = real & ~np.ma.getmaskarray(given)
    values = kind.checked(_finite("answers", values, scored), scored, problems)
    return values, None if np.array_equal(scored, real) else scored


def _padded(rows: Any, kind: Answer, problems: Problems, shape: tuple[int, ...]) -> Array:
    """One masked array from a list with an entry per problem, each padded or not."""
    arrays = [row if np.ma.isMaskedArray(row) else np.asarray(row) for row in rows]
    for index, array in enumerate(arrays):
        wanted = tuple(lengths(problems, index)[axis] for axis in kind.axes)
        if array.shape not in (wanted, shape[1:]):
            raise InputError(
                f"problem {index} has answers of shape {list(array.shape)}, but one for each "
                f"{kind.per} makes {list(wanted)}"
            )
    return padded_answers(arrays, shape[1:])


def padded_answers(arrays: Sequence[Array], shape: tuple[int, ...]) -> Array:
    """One masked array [problems, *shape]."""
    types = {one.dtype for one in arrays if one.size and one is not np.ma.masked}
    values = np.zeros((len(arrays), *shape), np.result_type(bool, *types))
    masked = np.zeros(values.shape, bool)
    for index, array in enumerate(arrays):
        place: Any = (index, *map(slice, array.shape))
        values[place], masked[place] = np.ma.getdata(array), np.ma.getmask(array)
    return np.ma.array(values, mask=masked)


def _types_of(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(type(item).__name__ for item in value)})"
    return type(value).__name__


def _finite(name: str, array: Array, real: Array) -> Array:
    if not real.all():
        real = real.reshape(real.shape + (1,) * (array.ndim - real.ndim))
        array = np.where(real, array, array.dtype.type(0))
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            index = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
            found = f"{name}{list(index)}, of problem {index[0]}, is {array[index]}"
            raise InputError(f"{found}; every value must be finite")
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    for dtype in (np.int8, np.int16, np.int32, np.int64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return array.astype(dtype, copy=False)
    return array.astype(np.float64)
