"""Problems as padded arrays: sets of objects, or graphs with edge lists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from reasoning_bench.contracts import fields
from reasoning_bench.contracts.fields import INPUTS, LEAST_LENGTHS, PROBLEM_INPUTS
from reasoning_bench.contracts.fields import Array as Array
from reasoning_bench.errors import InputError


@dataclass(frozen=True, eq=False)
class Problem:
    """One problem without padding, as `Task.solve` receives it.

    Args:
        nodes: [objects, features].
        edges: [edges, 2], the source and the target of each edge. None for a set.
        edge_features: [edges, features]. None for a set.
        context: [features], the inputs of the problem as a whole, if it has any.
    """

    nodes: Array
    edges: Array | None = None
    edge_features: Array | None = None
    context: Array | None = None

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.notebook import problem_html

        return problem_html(self)


class Problems:
    """Many problems, padded to one size. Padding comes last, and its values are ignored.

    Each argument is kept as an array under its own name. Iterating, or indexing with a number,
    gives each `Problem` without its padding. A slice, a list of indices or a boolean mask gives
    `Problems`. They keep their padding, and so still fit answers that are indexed in the same way.

    Args:
        nodes: [problems, objects, features], of integers, floats or booleans.
        sizes: [problems], the number of real objects in each. By default none is padding.
        edges: [problems, slots, 2], the source and the target of each edge, counting from 0.
            Without edges a problem is a set.
        edge_features: [problems, slots, features]. By default edges have no features.
        edge_counts: [problems], the number of real edges in each. By default none is padding.
        context: [problems, features], the inputs of a problem as a whole.

    Raises:
        InputError: If an array has the wrong shape or type, or a count does not fit it.

    Example:
        >>> problems = rb.Problems([[[3], [1], [4]], [[1], [5], [0]]], sizes=[3, 2])
        >>> len(problems)
        2
        >>> problems[1].nodes.tolist()
        [[1], [5]]
        >>> problems[::-1].sizes.tolist()
        [2, 3]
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
        self.sizes = _counts("sizes", sizes, count, LEAST_LENGTHS["node"], objects)

        if context is not None:
            context = _numbers("context", context, problems=count, features=None)
            if context.shape[1] > 0:
                self.context = context

        self.edges: Array | None = None
        self.edge_features: Array | None = None
        self.edge_counts: Array | None = None
        if edges is None:
            if edge_features is not None or edge_counts is not None:
                raise InputError("edge_features and edge_counts need edges")
            return

        edges = _numbers("edges", edges, problems=count, slots=None, ends=2)
        self.edges = _whole_numbers("edges", edges)
        slots = self.edges.shape[1]
        self.edge_counts = _counts("edge_counts", edge_counts, count, LEAST_LENGTHS["edge"], slots)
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
        """Pad and stack problems that are given as one array each.

        Args:
            nodes: For each problem, [objects, features].
            edges: For each problem, [edges, 2]: source and target. PyG's `edge_index` is the
                transpose of this.
            edge_features: For each problem, [edges, features].
            context: [problems, features], the inputs of a problem as a whole.

        Example:
            >>> nodes = [[[7], [8], [9]], [[5]]]
            >>> graphs = rb.Problems.from_lists(nodes, edges=[[(0, 1), (1, 2)], []])
            >>> graphs.sizes.tolist(), graphs.edge_counts.tolist()
            ([3, 1], [2, 0])
        """
        padded_edges = None
        edge_counts = None
        if edges is not None:
            _refuse_edge_index(edges)
            padded_edges, edge_counts = _padded("edges", edges, if_empty=(2,))

        padded_features = None
        if edge_features is not None:
            padded_features, feature_counts = _padded("edge_features", edge_features, if_empty=(1,))
            if edges is not None and feature_counts != edge_counts:
                raise InputError("edge_features needs one row for each edge of each problem")

        padded_nodes, sizes = _padded("nodes", nodes)
        return cls(padded_nodes, sizes, padded_edges, padded_features, edge_counts, context)

    @classmethod
    def from_adjacency(
        cls,
        nodes: ArrayLike,
        adjacency: ArrayLike,
        sizes: ArrayLike | None = None,
        weighted: bool = False,
        context: ArrayLike | None = None,
    ) -> Self:
        """Make graphs from adjacency matrices.

        Args:
            nodes: [problems, objects, features].
            adjacency: [problems, source, target], where zero means no edge.
            sizes: [problems], the number of real objects in each. By default none is padding.
            weighted: Whether the matrices' entries become the edges' one feature.
            context: [problems, features], the inputs of a problem as a whole.

        Example:
            >>> weights = [[[0, 5], [0, 0]]]
            >>> (graph,) = rb.Problems.from_adjacency(np.ones((1, 2, 1)), weights, weighted=True)
            >>> graph.edges.tolist(), graph.edge_features.tolist()
            ([[0, 1]], [[5]])
        """
        sets = cls(nodes, sizes)
        count, objects = sets.mask.shape
        matrices = _numbers("adjacency", adjacency, problems=count, source=objects, target=objects)
        is_edge = (matrices != 0) & real_entries_of(sets, ("node", "node"))

        edge_counts = is_edge.sum(axis=(1, 2))
        slots = edge_counts.max(initial=0)
        edge_mask = fields.mask_from_counts(edge_counts, slots)
        edges = np.zeros((count, slots, 2), np.int32)
        edges[edge_mask] = np.argwhere(is_edge)[:, 1:]

        weights = None
        if weighted:
            weights = np.zeros((count, slots, 1), matrices.dtype)
            weights[edge_mask, 0] = matrices[is_edge]
        return cls(sets.nodes, sets.sizes, edges, weights, edge_counts, context)

    @property
    def mask(self) -> Array:
        """Mark the real objects: [problems, objects]."""
        return fields.mask_from_counts(self.sizes, self.nodes.shape[1])

    @property
    def edge_mask(self) -> Array | None:
        """Mark the real edges: [problems, slots]. None for sets."""
        if self.edges is None or self.edge_counts is None:
            return None
        return fields.mask_from_counts(self.edge_counts, self.edges.shape[1])

    def __len__(self) -> int:
        return len(self.nodes)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Problem: ...

    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> "Problems": ...

    def __getitem__(self, index: Any) -> "Problem | Problems":
        if isinstance(index, tuple):
            raise IndexError("Problems has one axis; index its arrays, as in problems.nodes[0, 1]")
        rows = index if isinstance(index, slice | list) else np.asarray(index)
        if np.ndim(self.sizes[rows]) == 0:
            return self._unpadded(int(index), counts_of(self))
        return Problems(**{name: array[rows] for name, array in arrays_of(self).items()})

    def __iter__(self) -> Iterator[Problem]:
        counts = counts_of(self)
        for index in range(len(self)):
            yield self._unpadded(index, counts)

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.notebook import problems_html

        return problems_html(self)

    def _unpadded(self, index: int, counts: Mapping[str, Array]) -> Problem:
        arrays = {}
        for name, field in PROBLEM_INPUTS.items():
            array = getattr(self, name)
            if array is not None:
                arrays[name] = widen(fields.unpad(array, field.axes, counts, index))
        return Problem(**arrays)


def arrays_of(problems: Problems) -> dict[str, Array]:
    """Collect the arrays that are present, by the names of the constructor's arguments."""
    arrays = {name: getattr(problems, name) for name in INPUTS}
    return {name: array for name, array in arrays.items() if array is not None}


def padded_to(problems: Problems, lengths: Mapping[str, int] | None = None) -> Problems:
    """Give problems exactly these lengths, or by default the least padding that they need."""
    arrays = {INPUTS[name]: array for name, array in arrays_of(problems).items()}
    lengths = lengths or fields.longest([arrays])
    resized = {field.name: fields.resize(x, field.axes, lengths) for field, x in arrays.items()}
    return Problems(**resized)


def counts_of(problems: Problems) -> dict[str, Array]:
    """Collect the counts [problems] of each axis that the problems have."""
    counts = {}
    for name, field in INPUTS.items():
        if field.count_of and getattr(problems, name) is not None:
            counts[field.count_of] = getattr(problems, name)
    return counts


def real_entries_of(problems: Problems, axes: Sequence[str]) -> Array:
    """Mark the entries [problems, *axes] of a field of these problems that are not padding."""
    masks = {"node": problems.mask}
    edge_mask = problems.edge_mask
    if edge_mask is not None:
        masks["edge"] = edge_mask
    return fields.real_entries(axes, masks)


def widen(array: Array) -> Array:
    """Copy an array with 64 bits for integers, so that a plugin's arithmetic cannot overflow."""
    if array.dtype.kind in "iu":
        return array.astype(np.int64)
    return array.astype(array.dtype)


def _refuse_edge_index(edges: Sequence[ArrayLike]) -> None:
    for edge_list in edges:
        shape = np.shape(edge_list)
        if len(shape) == 2 and shape[0] == 2 and shape[1] != 2:
            raise InputError(
                f"edges must have the shape [edges, 2], not {list(shape)}, which looks like "
                "PyG's edge_index; transpose it"
            )


def _padded(
    name: str, rows: Sequence[ArrayLike], if_empty: tuple[int, ...] = ()
) -> tuple[Array, list[int]]:
    """Stack one array for each problem, and give their lengths.

    `if_empty` stands for the later dimensions where every row is empty, and so none shows them.
    """
    arrays = [np.asarray(row) for row in rows]
    counts = [len(array) for array in arrays]
    filled = [array for array in arrays if len(array)]
    if not filled:
        return np.zeros((len(arrays), 0, *if_empty), np.int64), counts
    shapes = {array.shape[1:] for array in filled}
    if len(shapes) > 1:
        raise InputError(f"the rows of {name} differ in shape: {sorted(shapes)}")
    dtypes = {array.dtype for array in filled}
    shape = (max(counts), *shapes.pop())
    return fields.pad(arrays, shape, np.result_type(*dtypes)), counts


def _numbers(name: str, values: ArrayLike, **dimensions: int | None) -> Array:
    """Convert an argument to an array of these dimensions, where None allows any length."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is ragged; use Problems.from_lists") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold integers, floats or booleans, not {array.dtype}")
    if _has_lengths(array, list(dimensions.values())):
        return array

    wanted = [word if size is None else f"{size} {word}" for word, size in dimensions.items()]
    message = f"{name} must have shape [{', '.join(wanted)}], not {list(array.shape)}"
    if "features" in dimensions and array.ndim == len(dimensions) - 1:
        message += "; for one feature, add an axis with [..., None]"
    raise InputError(message)


def _has_lengths(array: Array, lengths: Sequence[int | None]) -> bool:
    if array.ndim != len(lengths):
        return False
    pairs = zip(lengths, array.shape, strict=True)
    return all(wanted is None or wanted == actual for wanted, actual in pairs)


def _whole_numbers(name: str, array: Array) -> Array:
    if array.dtype.kind == "i":
        return array
    if array.dtype.kind == "f":
        is_whole = np.isfinite(array) & (array == np.round(array))
        if not is_whole.all():
            raise InputError(f"{name} must hold whole numbers")
    return array.astype(np.int64)


def _counts(name: str, values: ArrayLike | None, problems: int, least: int, most: int) -> Array:
    """Convert an argument to the counts of an axis. Without it, every problem has the most."""
    if values is None:
        return np.full(problems, most, np.int64)
    counts = _numbers(name, values, problems=problems)
    counts = _whole_numbers(name, counts).astype(np.int64)
    outside = (counts < least) | (counts > most)
    if outside.any():
        index = outside.argmax()
        raise InputError(f"{name}[{index}] is {counts[index]}, outside {least} to {most}")
    return counts
