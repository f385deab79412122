"""Problems as padded arrays: sets of objects, or graphs with edge lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reasoning_bench.errors import InputError

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Problem:
    """One problem without padding, as `Task.solve` receives it."""

    nodes: Array  # [objects, features]
    edges: Array | None = None  # [edges, 2]: source, target
    edge_features: Array | None = None  # [edges, features]
    context: Array | None = None  # [features]


class Problems:
    """Many problems, padded to one size. Padding comes last, and its values are ignored.

    `nodes` is [problems, objects, features] and `sizes` [problems]. A graph also has `edges`
    [problems, slots, 2] (source, target), `edge_features` [problems, slots, features] and
    `edge_counts` [problems]. Without edges a problem is a set. `context` [problems, features] holds
    inputs of a problem as a whole.
    """

    context: Array | None = None  # on the class, so that `vars()` has it only if it is given

    def __init__(
        self,
        nodes: ArrayLike,
        sizes: ArrayLike | None = None,
        edges: ArrayLike | None = None,
        edge_features: ArrayLike | None = None,
        edge_counts: ArrayLike | None = None,
        context: ArrayLike | None = None,
    ) -> None:
        self.nodes = _numbers("nodes", nodes, problems=None, objects=None, features=None)
        count, objects, features = self.nodes.shape
        if objects == 0 or features == 0:
            raise InputError(f"nodes needs an object and a feature, but has {self.nodes.shape}")
        self.sizes = _counts("sizes", sizes, count, 1, objects)
        if context is not None:
            self.context = _numbers("context", context, problems=count, features=None)
            if not self.context.shape[1]:
                del self.context
        self.edges: Array | None = None
        self.edge_features: Array | None = None
        self.edge_counts: Array | None = None
        if edges is None:
            if edge_features is not None or edge_counts is not None:
                raise InputError("edge_features and edge_counts need edges")
            return
        self.edges = _whole("edges", _numbers("edges", edges, problems=count, slots=None, ends=2))
        slots = self.edges.shape[1]
        self.edge_counts = _counts("edge_counts", edge_counts, count, 0, slots)
        if edge_features is None:
            edge_features = np.zeros((count, slots, 0), np.float32)
        self.edge_features = _numbers(
            "edge_features", edge_features, problems=count, slots=slots, features=None
        )

    @classmethod
    def from_lists(
        cls,
        nodes: Sequence[ArrayLike],
        edges: Sequence[ArrayLike] | None = None,
        edge_features: Sequence[ArrayLike] | None = None,
        context: ArrayLike | None = None,
    ) -> Self:
        """From unpadded arrays: [objects, features], [edges, 2], [edges, features]."""
        for shape in map(np.shape, () if edges is None else edges):
            if len(shape) == 2 and shape[0] == 2 != shape[1]:
                raise InputError(
                    f"edges must have the shape [edges, 2], not {list(shape)}, which looks like "
                    "PyG's edge_index; transpose it"
                )
        if edges is not None and edge_features is not None:
            lengths = [[len(np.asarray(row)) for row in part] for part in (edges, edge_features)]
            if lengths[0] != lengths[1]:
                raise InputError("edge_features needs one row for each edge of each problem")
        return cls(
            pad("nodes", nodes),
            [len(np.asarray(one)) for one in nodes],
            None if edges is None else pad("edges", edges, if_empty=(2,)),
            None if edge_features is None else pad("edge_features", edge_features, if_empty=(1,)),
            None if edges is None else [len(np.asarray(one)) for one in edges],
            context,
        )

    @classmethod
    def from_adjacency(
        cls,
        nodes: ArrayLike,
        adjacency: ArrayLike,
        sizes: ArrayLike | None = None,
        weighted: bool = False,
        context: ArrayLike | None = None,
    ) -> Self:
        """From matrices [problems, source, target], where zero means no edge.

        With `weighted`, the entries become the edge feature.
        """
        sets = cls(nodes, sizes)
        count, objects = sets.mask.shape
        matrix = _numbers("adjacency", adjacency, problems=count, source=objects, target=objects)
        present = (matrix != 0) & sets.mask[:, :, None] & sets.mask[:, None, :]
        counts = present.sum(axis=(1, 2))
        used = np.arange(counts.max(initial=0)) < counts[:, None]
        edges = np.zeros((*used.shape, 2), np.int32)
        edges[used] = np.argwhere(present)[:, 1:]
        weights = np.zeros((*used.shape, 1), matrix.dtype)
        weights[used, 0] = matrix[present]
        return cls(sets.nodes, sets.sizes, edges, weights if weighted else None, counts, context)

    @property
    def mask(self) -> Array:
        """[problems, objects]: true for real objects."""
        return np.asarray(np.arange(self.nodes.shape[1]) < self.sizes[:, None])

    @property
    def edge_mask(self) -> Array | None:
        """[problems, slots]: true for real edges. None for sets."""
        if self.edges is None or self.edge_counts is None:
            return None
        return np.asarray(np.arange(self.edges.shape[1]) < self.edge_counts[:, None])

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, index: int) -> Problem:
        nodes = widen(self.nodes[index, : self.sizes[index]])
        context = None if self.context is None else widen(self.context[index])
        if self.edges is None or self.edge_features is None or self.edge_counts is None:
            return Problem(nodes, context=context)
        used = slice(self.edge_counts[index])
        edges, features = widen(self.edges[index, used]), widen(self.edge_features[index, used])
        return Problem(nodes, edges, features, context)

    def __iter__(self) -> Iterator[Problem]:
        return (self[index] for index in range(len(self)))


def arrays_of(problems: Problems) -> dict[str, Array]:
    """The arrays that are present, by the names of the constructor's arguments."""
    return {name: array for name, array in vars(problems).items() if array is not None}


def real_entries(axes: Sequence[str], mask: Any, edge_mask: Any) -> Any:
    """[problems, *axes]: where an array along these axes is not padding. Tensors work too."""
    real = mask[:, 0] | True
    for index, axis in enumerate(axes):
        along = mask if axis == "node" else edge_mask
        real = real[..., None] & along.reshape(len(mask), *[1] * index, along.shape[1])
    return real


def widen(array: Array) -> Array:
    """A copy in which integers have 64 bits, so that a plugin's arithmetic cannot overflow."""
    return array.astype(np.int64 if array.dtype.kind in "iu" else array.dtype)


def pad(name: str, rows: Sequence[ArrayLike], if_empty: tuple[int, ...] = ()) -> Array:
    """Stack arrays that differ in length, filling up with zeros."""
    filled = {index: array for index, row in enumerate(rows) if len(array := np.asarray(row))}
    if not filled:
        return np.zeros((len(rows), 0, *if_empty), np.int64)
    shapes = {array.shape[1:] for array in filled.values()}
    if len(shapes) > 1:
        raise InputError(f"the rows of {name} differ in shape: {sorted(shapes)}")
    longest = max(len(array) for array in filled.values())
    dtype = np.result_type(*{array.dtype for array in filled.values()})
    padded = np.zeros((len(rows), longest, *shapes.pop()), dtype)
    for index, array in filled.items():
        padded[index, : len(array)] = array
    return padded


def _numbers(name: str, values: ArrayLike, **axes: int | None) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is ragged; use Problems.from_lists") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold integers, floats or booleans, not {array.dtype}")
    if array.ndim != len(axes) or any(
        size not in (None, actual) for size, actual in zip(axes.values(), array.shape, strict=True)
    ):
        wanted = ", ".join(
            axis if size is None else f"{size} {axis}" for axis, size in axes.items()
        )
        hint = "; for one feature, add an axis with [..., None]" * (
            "features" in axes and array.ndim == len(axes) - 1
        )
        raise InputError(f"{name} must have shape [{wanted}], not {list(array.shape)}{hint}")
    return array


def _whole(name: str, array: Array) -> Array:
    if array.dtype.kind == "i":
        return array
    if array.dtype.kind == "f" and not (np.isfinite(array) & (array == np.round(array))).all():
        raise InputError(f"{name} must hold whole numbers")
    return array.astype(np.int64)


def _counts(name: str, values: ArrayLike | None, problems: int, least: int, most: int) -> Array:
    if values is None:
        return np.full(problems, most, np.int64)
    counts = _whole(name, _numbers(name, values, problems=problems)).astype(np.int64)
    for index in np.flatnonzero((counts < least) | (counts > most))[:1]:
        raise InputError(f"{name}[{index}] is {counts[index]}, outside {least} to {most}")
    return counts
