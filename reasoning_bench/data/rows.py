"""Problems that come one at a time, as the lines of a file or as graphs, joined into arrays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import AXES
from reasoning_bench.contracts.problems import Array, Problems
from reasoning_bench.data.labelled import lengths
from reasoning_bench.data.validation import checked_problems, padded_answers
from reasoning_bench.errors import InputError


@dataclass(frozen=True)
class Row:
    place: str  # where it came from, as in "line 7"
    inputs: dict[str, Any]  # by the names of the arguments of `Problems.from_lists`
    answers: dict[str, Any] = field(default_factory=dict)  # None or NaN where one is not scored


def problems_of(rows: Sequence[Row]) -> Problems:
    """An error names the first row that is faulty, or that does not go with the first."""
    same_keys(rows, [row.inputs for row in rows])
    try:
        return _joined(rows)
    except InputError:
        # An empty list of edges fits any columns, so the row to compare with should have some.
        model = next((row for row in rows if np.size(row.inputs.get("edges", 1))), rows[0])
        for row in (model, *rows):
            try:
                _joined([row, model])
            except InputError as error:
                reason = str(error).replace("problem 0", "the problem")
                reason = reason.removeprefix(f"{row.place}: ")
                raise InputError(f"{row.place}: {reason}") from None
        raise


def answers_of(rows: Sequence[Row], problems: Problems) -> dict[str, tuple[Array, str | None]]:
    """Each output's padded array, with what it has one answer for, if it is any of `AXES`."""
    same_keys(rows, [row.answers for row in rows])
    sizes, outputs = [lengths(problems, index) for index in range(len(rows))], {}
    for name in rows[0].answers:
        arrays = [np.ma.masked_invalid(numbers(row, name, row.answers[name])) for row in rows]
        shapes: dict[str | None, list[tuple[int, ...]]] = {
            per: [tuple(size[axis] for axis in axes) for size in sizes]
            for per, axes in AXES.items()
            if per != "edge" or problems.edges is not None
        }
        # Rows of one length, whatever the problem's size, may be one-hot classes.
        shapes[None] = [Counter(x.squeeze().shape for x in arrays).most_common(1)[0][0]] * len(rows)
        fits = {per: list(map(_fits, arrays, wanted)) for per, wanted in shapes.items()}
        per = max(fits, key=lambda per: sum(fits[per]))
        if not all(fits[per]):
            index = fits[per].index(False)
            raise InputError(
                f"{rows[index].place}: {name} has the shape {list(arrays[index].shape)}, but like "
                f"the others it should have {list(shapes[per][index])}"
            )
        arrays = [x.reshape(shape) for x, shape in zip(arrays, shapes[per], strict=True)]
        outputs[name] = padded_answers(arrays, max(shapes[per])), per
    return outputs


def numbers(row: Row, name: str, value: Any) -> Array:
    """A value as an array, with NaN for None."""
    try:
        array = np.asarray(value)
        array = array.astype(float) if array.dtype == object else array
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{row.place}: {name} must be numbers, in rows of one length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{row.place}: {name} must be numbers, not text such as {value!r:.40}")
    return array


def same_keys(rows: Sequence[Row], mappings: Sequence[Mapping[str, Any]]) -> None:
    for row, own in zip(rows, mappings, strict=True):
        for key in own.keys() ^ mappings[0].keys():
            has, lacks = (row, rows[0]) if key in own else (rows[0], row)
            raise InputError(f"{has.place} has {key!r}, but {lacks.place} does not")


def _joined(rows: Sequence[Row]) -> Problems:
    lists: dict[str, Any] = {
        key: [np.atleast_1d(numbers(row, key, row.inputs[key])) for row in rows]
        for key in rows[0].inputs
    }
    for key in lists.keys() & {"nodes", "edge_features"}:  # a flat list is one column
        lists[key] = [x[:, None] if x.ndim == 1 else x for x in lists[key]]
    if not any(one.size for one in lists.get("edge_features", ())):
        lists.pop("edge_features", None)
    if "nodes" not in lists:
        raise InputError("it has no nodes")
    return checked_problems(Problems.from_lists(**lists))


def _fits(array: Array, shape: tuple[int, ...]) -> bool:
    """Axes of length 1 do not count, and a matrix may be flattened."""
    wanted = tuple(length for length in shape if length != 1)
    return array.squeeze().shape in (wanted, (int(np.prod(shape)),))
