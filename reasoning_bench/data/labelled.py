"""Problems with their answers, once they have been checked: slicing, joining and hashing them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import UNNAMED, Kinds
from reasoning_bench.contracts.problems import Array, Problems, arrays_of, real_entries
from reasoning_bench.errors import InputError

INPUT_AXES = dict.fromkeys(("nodes", "mask", "positions"), ("node",))
INPUT_AXES |= dict.fromkeys(("edges", "edge_features", "edge_mask"), ("edge",))


@dataclass(frozen=True, eq=False)
class Labelled:
    """Padding and unscored answers are zeros, and integers have their smallest type."""

    problems: Problems
    kinds: Kinds
    outputs: dict[str, Array]
    masks: dict[str, Array]  # for those outputs that the task masked, where they are scored

    def __len__(self) -> int:
        return len(self.problems)

    @property
    def answers(self) -> Any:
        """In the form in which a task gives them."""
        return as_given(with_masks(self.outputs, self.masks))

    def answer(self, index: int) -> dict[str, Array]:
        """One problem's outputs, without padding."""
        outputs = unpadded(self.outputs, self.kinds, self.problems, index)
        return with_masks(outputs, unpadded(self.masks, self.kinds, self.problems, index))

    def scored(self, name: str) -> Array:
        if name in self.masks:
            return self.masks[name]
        axes, problems = self.kinds[name].axes, self.problems
        return np.asarray(real_entries(axes, problems.mask, problems.edge_mask))

    def baseline(self) -> float:
        scores = [
            kind.baseline(self.outputs[name], self.scored(name), self.problems)
            for name, kind in self.kinds.items()
        ]
        return float(np.mean(scores))

    def arrays(self) -> dict[str, Array]:
        """By their names in an .npz file."""
        arrays = arrays_of(self.problems)
        for prefix, group in (("answers", self.outputs), ("scored", self.masks)):
            arrays |= {array_name(prefix, name): array for name, array in group.items()}
        return arrays

    def take(self, rows: Array | slice) -> "Labelled":
        groups = arrays_of(self.problems), self.outputs, self.masks
        inputs, outputs, masks = ({key: x[rows] for key, x in one.items()} for one in groups)
        return Labelled(Problems(**inputs), self.kinds, outputs, masks)

    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, array in self.arrays().items():
            digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).ravel().view(np.uint8).data)
        return digest.hexdigest()


def array_name(prefix: str, output: str) -> str:
    return prefix if output == UNNAMED else f"{prefix}.{output}"


def as_given(outputs: Mapping[str, Any]) -> Any:
    """The only output of a task that names none, or else all of them by name."""
    return outputs[UNNAMED] if list(outputs) == [UNNAMED] else dict(outputs)


def with_masks(outputs: Mapping[str, Array], masks: Mapping[str, Array]) -> dict[str, Array]:
    return {
        key: np.ma.array(x, mask=~masks[key]) if key in masks else x for key, x in outputs.items()
    }


def lengths(problems: Problems, index: int) -> dict[str, int]:
    """The length of each kind of axis in one problem, without padding."""
    edges = 0 if problems.edge_counts is None else problems.edge_counts[index]
    return {"node": int(problems.sizes[index]), "edge": int(edges)}


def unpadded(
    outputs: Mapping[str, Array], kinds: Kinds, problems: Problems, index: int
) -> dict[str, Array]:
    real = lengths(problems, index)
    return {
        name: array[index][tuple(slice(real[axis]) for axis in kinds[name].axes)]
        for name, array in outputs.items()
    }


def join(parts: Sequence[Labelled]) -> Labelled:
    """All the parts as one, padded to the largest problem among them."""
    if len({layout(part.problems) for part in parts}) > 1:
        raise InputError("the number of columns, or the presence of edges, differs between draws")
    kinds, inputs = parts[0].kinds, [arrays_of(part.problems) for part in parts]
    most = {
        "node": max(int(one["sizes"].max(initial=1)) for one in inputs),
        "edge": max(int(np.max(one.get("edge_counts", 0), initial=0)) for one in inputs),
    }

    def joined(arrays: list[Array], axes: Sequence[str]) -> Array:
        return np.concatenate([_resized(one, [most[axis] for axis in axes]) for one in arrays])

    problems = {key: joined([x[key] for x in inputs], INPUT_AXES.get(key, ())) for key in inputs[0]}
    outputs = {key: joined([x.outputs[key] for x in parts], kinds[key].axes) for key in kinds}
    masked = [name for name in kinds if any(name in part.masks for part in parts)]
    masks = {key: joined([x.scored(key) for x in parts], kinds[key].axes) for key in masked}
    return Labelled(Problems(**problems), kinds, outputs, masks)


def layout(problems: Problems) -> tuple[int, int | None, int]:
    """The columns of the nodes, of the edges if there are any, and of the context."""
    edges, context = problems.edge_features, problems.context
    others = None if edges is None else edges.shape[2], 0 if context is None else context.shape[1]
    return problems.nodes.shape[2], *others


def _resized(array: Array, wanted: list[int]) -> Array:
    """Cut or padded along the axes after the first."""
    array = array[(slice(None), *map(slice, wanted))]
    shape = (len(array), *wanted, *array.shape[1 + len(wanted) :])
    spare = [(0, size - now) for size, now in zip(shape, array.shape, strict=True)]
    return array if shape == array.shape else np.pad(array, spare)
