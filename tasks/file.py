"""A user's own arrays as a task."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

MOST_INFERRED_CLASSES = 256


@dataclass(frozen=True)
class File(rb.Task):
    """Problems and answers from an .npz file in the format of `export`: file:path=data.npz."""

    name = "file"

    path: str
    # By default, whole answers from 0 to 255 are classes, and any others are numbers.
    kind: Literal["classes", "number"] | None = None
    classes: Annotated[int, rb.Range(2, 100_000)] | None = None  # by default the largest answer + 1
    # By default 0.5 for whole numbers, and a tenth of the answers' standard deviation for others.
    tolerance: float | None = None
    ordered: bool = False  # whether the order of the objects matters

    def __post_init__(self) -> None:
        if (self.classes or self.kind == "classes") and (self.tolerance or self.kind == "number"):
            raise rb.InputError("the answers are either classes, or numbers with a tolerance")

    @cached_property
    def _arrays(self) -> tuple[rb.Problems, NDArray[Any]]:
        problems, answers = rb.read_npz(self.path)
        if answers.dtype.kind not in "biuf":
            raise rb.InputError(f"{self.path}: answers must be numbers, not {answers.dtype}")
        if answers.shape[-1:] == (1,) and answers.ndim > 1 and answers.shape != problems.mask.shape:
            answers = answers[..., 0]
        return problems, answers

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent their share of the data, and need no second copy."""
        return {name: value for name, value in vars(self).items() if name != "_arrays"}

    def dataset(self) -> tuple[rb.Problems, NDArray[Any]]:
        return self._arrays

    def answer(self) -> rb.Classes | rb.Number:
        problems, answers = self._arrays
        per_node = answers.shape == problems.mask.shape
        values = (answers[problems.mask] if per_node else answers).astype(np.float64)
        values = values[np.isfinite(values)]  # the rest is reported when the data is checked
        whole = bool((values == values.round()).all())
        few = whole and values.min(initial=0) >= 0 and values.max(initial=0) < MOST_INFERRED_CLASSES
        if self.classes or self.kind == "classes" or (few and not (self.kind or self.tolerance)):
            return rb.Classes(self.classes or int(values.max(initial=1)) + 1, per_node)
        usual = 0.5 if whole else float(values.std()) / 10 or 0.5
        return rb.Number(usual if self.tolerance is None else self.tolerance, per_node)

    def hints(self) -> rb.Hints:
        return rb.Hints(ordered=self.ordered)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [File]
