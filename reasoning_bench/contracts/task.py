"""The base class of task plugins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problem, Problems


@dataclass(frozen=True)
class Published:
    """A published score on the headline split, as a fraction, with the default parameters."""

    architecture: str  # the spec of the nearest architecture here; empty if none is near
    accuracy: float
    source: str
    model: str = ""  # its published name, which heads its column in a suite's table


class Task:
    """Draws problems and knows their answers.

    Subclass it as a frozen dataclass, whose fields are the task's parameters. `name`, `answer` and
    `sample` are required; the rest is optional.
    """

    name: ClassVar[str]
    version: ClassVar[int | str] = 1
    aligned: ClassVar[str | None] = None  # the spec of the architecture that the theory predicts
    reference: ClassVar[str] = "mlp"  # the spec against which gaps are measured
    published: ClassVar[Sequence[Published]] = ()
    headline: ClassVar[str] = "test"  # the split on which gaps are stated: this or a harder one
    problems_per_draw: ClassVar[int] = 1_000  # the `count` that `sample` is asked for

    def answer(self) -> Answer | Mapping[str, Answer]:
        """`Classes`, `Number`, `Pointer` or `Mask`; or several of them by name."""
        raise NotImplementedError("a task must define answer()")

    def sample(self, rng: np.random.Generator, count: int) -> tuple[Problems, Any]:
        """Draw `count` problems and their answers, taking all randomness from `rng`."""
        raise NotImplementedError("a task must define sample(rng, count)")

    def solve(self, problem: Problem) -> Any:
        """Answer one problem in the slow, obvious way. `check` holds `sample` against it."""
        raise NotImplementedError

    def accepts(self, problem: Problem, prediction: Any) -> bool:
        """For a task with several right answers: whether this is one. It then decides exact."""
        raise NotImplementedError

    def dataset(self) -> tuple[Problems, Any] | None:
        """In place of `sample`: all the problems there are, to be split among the three uses."""
        return None

    def dataset_splits(self) -> Sequence[str] | None:
        """For each problem of `dataset`: "train", "validation" or "test". None leaves it open."""
        return None

    def hints(self) -> Hints:
        """Column names and encodings, and other facts that every architecture is told."""
        return Hints()

    def held_out(self) -> "Task":
        """The task that gives the validation and test problems, if not this one."""
        return self

    def harder(self) -> Mapping[str, "Task"]:
        """Harder test splits by name, each usually this task with other parameters."""
        return {}

    def resized(self, objects: int) -> "Task | None":
        """This task at one size, for `--test-sizes`. By default it sets a parameter `objects`."""
        task: Any = self
        has_size = "objects" in getattr(self, "__dataclass_fields__", ())
        return replace(task, objects=objects) if has_size else None

    def as_test_of(self, training: "Task") -> "Task":
        """This task as an extra test of `training`, for a task that infers how to read its data."""
        return self

    def recipe(self, preset: str) -> Mapping[str, Any]:
        """Recipe keys that replace the defaults of `smoke`, `quick` or `full`."""
        return {}

    def suggestions(self, preset: str) -> Mapping[str, Mapping[str, Any]]:
        """Parameters and `lr` for the architectures that this task knows, by name or spec."""
        return {}
