"""Problems with their answers: checking, slicing, joining and fingerprinting them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.answers import Answer, Array, Classes
from reasoning_bench.contracts.problems import Problems, arrays_of, pad
from reasoning_bench.errors import InputError


@dataclass(frozen=True, eq=False)
class Labelled:
    """Checked problems and answers, with zeros for padding and integers in their smallest type."""

    problems: Problems
    answers: Array  # [problems], or [problems, objects] per node

    def __len__(self) -> int:
        return len(self.answers)

    def arrays(self) -> dict[str, Array]:
        return {**arrays_of(self.problems), "answers": self.answers}

    def take(self, rows: Array | slice) -> "Labelled":
        return _from_arrays({name: array[rows] for name, array in self.arrays().items()})

    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, array in self.arrays().items():
            digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).ravel().view(np.uint8).data)
        return digest.hexdigest()


def checked(drawn: object, kind: Answer, count: int | None = None) -> Labelled:
    """What a task returned, once its shapes and ranges have passed the cheap checks."""
    if not (isinstance(drawn, tuple | list) and len(drawn) == 2 and isinstance(drawn[0], Problems)):
        raise InputError(f"expected a pair (rb.Problems, answers), not {_types_of(drawn)}")
    problems = checked_problems(drawn[0])
    if count is not None and len(problems) != count:
        raise InputError(f"{count} problems were asked for, but {len(problems)} came back")
    return Labelled(problems, _checked_answers(drawn[1], kind, problems))


def checked_problems(problems: Problems) -> Problems:
    """The same problems with zeros for padding, if all values are finite and all edges real."""
    arrays = arrays_of(problems)
    arrays["nodes"] = _finite("nodes", problems.nodes, problems.mask)
    if (used := problems.edge_mask) is not None:
        arrays["edge_features"] = _finite("edge_features", arrays["edge_features"], used)
        edges = arrays["edges"] = _finite("edges", arrays["edges"], used)
        for p, e, _ in np.argwhere((edges < 0) | (edges >= problems.sizes[:, None, None]))[:1]:
            raise InputError(
                f"problem {p} has {problems.sizes[p]} nodes, numbered from 0, but its edge "
                f"{edges[p, e].tolist()} leads to a missing node"
            )
    return Problems(**arrays)


def join(parts: Sequence[Labelled]) -> Labelled:
    """All the parts as one, padded to the largest problem among them."""
    if len({layout(part.problems) for part in parts}) > 1:
        raise InputError("the number of columns, or the presence of edges, differs between draws")
    columns = {name: [part.arrays()[name] for part in parts] for name in parts[0].arrays()}
    objects = max(int(sizes.max(initial=1)) for sizes in columns["sizes"])
    slots = max(
        (int(counts.max(initial=0)) for counts in columns.get("edge_counts", [])), default=0
    )
    joined = {}
    for name, arrays in columns.items():
        if arrays[0].ndim > 1:
            arrays = [
                _resized(one, slots if name.startswith("edge") else objects) for one in arrays
            ]
        joined[name] = np.concatenate(arrays)
    return _from_arrays(joined)


def layout(problems: Problems) -> tuple[int, int | None]:
    """The number of node columns, and of edge columns if there are edges."""
    edges = problems.edge_features
    return problems.nodes.shape[2], None if edges is None else edges.shape[2]


def fingerprints(problems: Problems, ordered: bool) -> Array:
    """64 bits a problem, equal for equal problems; for a set in any row order unless `ordered`."""
    rows = _hash_rows(problems.nodes)
    if ordered or problems.edges is not None:
        rows = _mix(rows + np.arange(rows.shape[1], dtype=np.uint64))
    total: Array = (rows * problems.mask).sum(axis=1, dtype=np.uint64)
    if problems.edges is not None and problems.edge_features is not None:
        edges = _hash_rows(np.concatenate([problems.edges, problems.edge_features], axis=2))
        total = _mix(total) + (edges * problems.edge_mask).sum(axis=1, dtype=np.uint64)
    return total


def _hash_rows(rows: Array) -> Array:
    hashes = np.ones(rows.shape[:2], np.uint64)
    for column in np.moveaxis(rows, 2, 0):
        hashes = _mix(hashes + (column.astype(np.float64) + 0.0).view(np.uint64))  # -0.0 is 0.0
    return hashes


def _mix(x: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), with its constants."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x ^ (x >> np.uint64(31)))


def _from_arrays(arrays: dict[str, Array]) -> Labelled:
    answers = arrays.pop("answers")
    return Labelled(Problems(**arrays), answers)


def _resized(array: Array, length: int) -> Array:
    if array.shape[1] >= length:
        return array[:, :length]
    return np.pad(array, [(0, 0), (0, length - array.shape[1])] + [(0, 0)] * (array.ndim - 2))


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
            raise InputError(f"{name}{list(index)} is {array[index]}; every value must be finite")
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    for dtype in (np.int8, np.int16, np.int32, np.int64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return array.astype(dtype, copy=False)
    return array.astype(np.float64)


def _checked_answers(given: object, kind: Answer, problems: Problems) -> Array:
    wanted = problems.mask.shape if kind.per_node else (len(problems),)
    rows = given if kind.per_node and isinstance(given, list | tuple) else None
    if rows and [np.shape(row) for row in rows] == [(size,) for size in problems.sizes]:
        given = _resized(pad("answers", rows), wanted[-1])
    try:
        answers = np.asarray(given)
    except ValueError:
        raise InputError("answers is ragged, and does not match the problems' sizes") from None
    if answers.dtype.kind not in "biuf":
        raise InputError(f"answers must be numbers, not {answers.dtype}")
    if answers.shape != wanted:
        each = "node" if kind.per_node else "problem (for one a node, set per_node=True)"
        raise InputError(
            f"answers must have shape {list(wanted)}, one for each {each}, "
            f"not {list(answers.shape)}"
        )
    answers = _finite("answers", answers, problems.mask if kind.per_node else np.ones(wanted, bool))
    if not isinstance(kind, Classes):
        return answers
    outside = (answers < 0) | (answers > np.int64(kind.count - 1)) | (answers != np.round(answers))
    for index in np.argwhere(outside)[:1]:
        raise InputError(
            f"problem {index[0]} has the answer {answers[tuple(index)]}, but Classes({kind.count}) "
            f"allows the whole numbers 0 to {kind.count - 1}"
        )
    return answers.astype(np.int32)
