"""A user's own arrays as a task."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import exists, expanduser
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

MOST_INFERRED_CLASSES = 256
KINDS = {"classes": rb.Classes, "number": rb.Number, "pointer": rb.Pointer, "mask": rb.Mask}
Kind = Literal["classes", "number", "pointer", "mask"]
Per = Literal["problem", "node", "edge", "pair"]


@dataclass(frozen=True)
class File(rb.Task):
    """Problems and answers from a file in a format of `export`: file:path=data.npz or data.jsonl.

    What the parameters leave open is taken from the file's own declarations, or else inferred.
    """

    name = "file"

    path: str
    # By default, whole answers from 0 to 255 are classes, and any others are numbers.
    kind: Kind | tuple[Kind, ...] | None = None  # a list has one for each output
    classes: Annotated[int, rb.Range(2, 100_000)] | None = None  # by default the largest answer + 1
    # By default 0.5 for whole numbers, and a tenth of the answers' standard deviation for others.
    tolerance: float | None = None
    ordered: bool | None = None  # whether the order of the objects matters
    per: Per | tuple[Per, ...] | None = None  # by default what the answers' shape says

    def __post_init__(self) -> None:
        one = self.kind if isinstance(self.kind, str) else None
        wanted = {one, self.classes and "classes", self.tolerance and "number"} & KINDS.keys()
        if len(wanted) > 1 and not isinstance(self.kind, tuple):
            raise rb.InputError("the answers are either classes, or numbers with a tolerance")

    def answer(self) -> Any:
        return self._kinds.get("answer") if list(self._kinds) == ["answer"] else self._kinds

    def dataset(self) -> tuple[rb.Problems, Any]:
        problems, outputs = self._arrays
        answers = dict(outputs)
        for name, kind in self._kinds.items():
            if name in outputs and kind.per == "problem" and _is_one_hot(outputs[name]):
                answers[name] = outputs[name].argmax(axis=1)
        return problems, answers["answer"] if list(answers) == ["answer"] else answers

    def dataset_splits(self) -> Any:
        return self._file.split

    def hints(self) -> rb.Hints:
        return rb.Hints(ordered=self._declared_order if self.ordered is None else self.ordered)

    def as_test_of(self, training: rb.Task) -> rb.Task:
        """Read as the training task is, unless the spec says otherwise."""
        test = (
            replace(self, ordered=bool(training.hints().ordered)) if self.ordered is None else self
        )
        if not (self.kind or self.classes or self.tolerance or self.per):
            kinds = training.answer()
            vars(test)["_kinds"] = dict(kinds) if isinstance(kinds, Mapping) else {"answer": kinds}
        return test

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent their share of the data, and need no second copy."""
        return {
            name: value for name, value in vars(self).items() if name not in ("_arrays", "_file")
        }

    @cached_property
    def _file(self) -> rb.DataFile:
        return rb.read_data(self.path)

    @cached_property
    def _arrays(self) -> tuple[rb.Problems, dict[str, NDArray[Any]]]:
        problems, outputs = self._file.problems, dict(self._file.outputs)
        for name, values in outputs.items():
            if values.dtype.kind not in "biuf":
                raise rb.InputError(f"{self.path}: answers must be numbers, not {values.dtype}")
            single_objects = problems.mask.shape[1] == 1 and values.ndim == 2
            if values.ndim > 1 and values.shape[-1] == 1 and not single_objects:
                outputs[name] = values[..., 0]
        return problems, outputs

    @cached_property
    def _declared_order(self) -> bool | None:
        """A stored model needs only the hints, and loads without its training file."""
        return self._file.ordered if exists(expanduser(self.path)) else None

    @cached_property
    def _kinds(self) -> dict[str, Any]:
        names, kinds = list(self._arrays[1]), {}
        for name, kind, per in zip(names, self._each("kind"), self._each("per"), strict=True):
            own = dict(self._file.kinds.get(name, {}))
            if "kind" in own and not (kind or per or self.classes or self.tolerance):
                kinds[name] = KINDS[own.pop("kind")](**own)
            else:
                implied = "classes" if self.classes else "number" if self.tolerance else None
                kind, per = kind or implied or own.get("kind"), per or own.get("per")
                kinds[name] = self._infer(name, kind, per or self._infer_per(name))
        return kinds

    def _each(self, parameter: str) -> list[Any]:
        value, names = getattr(self, parameter), list(self._arrays[1])
        if isinstance(value, tuple) and len(value) != len(names):
            raise rb.InputError(f"{parameter} needs one value, or one for each of {names}")
        return list(value) if isinstance(value, tuple) else [value] * len(names)

    def _infer_per(self, name: str) -> str:
        problems, values = self._arrays[0], self._arrays[1][name]
        if values.shape == problems.mask.shape:
            if _is_one_hot(values):
                raise self._ambiguous(
                    name,
                    "has a single 1 in each row",
                    "per=problem if the rows are one-hot classes, "
                    "per=problem,kind=pointer if each picks an object, or per=node",
                )
            return "node"
        if problems.edges is not None and values.shape == problems.edges.shape[:2]:
            return "edge"
        return "pair" if values.ndim == 3 else "problem"

    def _infer(self, name: str, kind: str | None, per: Any) -> Any:
        if kind in ("pointer", "mask"):
            return KINDS[kind](per=per)
        values = self._real_values(name, per)
        whole = bool((values == values.round()).all())
        small = whole and values.max(initial=0) < MOST_INFERRED_CLASSES
        negative = np.unique(values[values < 0])
        if kind is None and small and len(negative) == 1:
            raise self._ambiguous(
                name,
                f"looks like classes, except for {negative[0]:g}",
                "kind=number if they are numbers. Otherwise number the classes from 0, "
                "and mark missing labels false in an array 'scored'",
            )
        if kind == "classes" or (kind is None and small and not len(negative)):
            return rb.Classes(self.classes or int(values.max(initial=1)) + 1, per=per)
        if self.tolerance is not None or whole:
            return rb.Number(0.5 if self.tolerance is None else self.tolerance, per=per)
        tolerance, (low, high) = (
            float(values.std()) / 10,
            np.quantile(np.unique(values), [0.25, 0.75]),
        )
        if tolerance > (high - low) / 2:
            raise self._ambiguous(
                name,
                f"has outliers, up to {np.abs(values).max():g}, "
                f"which would make the tolerance {tolerance:g}",
                "tolerance=..., and if they stand for no answer, "
                "mark them false in an array 'scored'",
            )
        return rb.Number(tolerance or 0.5, per=per)

    def _real_values(self, name: str, per: str) -> NDArray[Any]:
        """Whatever is wrong with them is reported when the data is checked."""
        problems, values = self._arrays[0], self._arrays[1][name]
        if per == "problem" and _is_one_hot(values):
            return np.arange(values.shape[1], dtype=float)
        mask = problems.mask
        real = {"node": mask, "edge": problems.edge_mask}.get(per)
        real = mask[:, :, None] & mask[:, None] if per == "pair" else real
        values = values[real] if real is not None and real.shape == values.shape else values
        values = np.ma.compressed(values).astype(np.float64)
        return np.asarray(values[np.isfinite(values)])

    def _ambiguous(self, name: str, finding: str, advice: str) -> rb.InputError:
        array = "answers" if name == "answer" else f"answers.{name}"
        return rb.InputError(
            f"{self.path}: the array {array!r} {finding}. To the spec, add {advice}."
        )


def _is_one_hot(values: NDArray[Any]) -> bool:
    if values.ndim != 2 or values.shape[1] < 2:
        return False
    return bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [File]
