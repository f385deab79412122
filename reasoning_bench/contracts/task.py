"""The base class of task plugins.

Answers are `Any` here, as a plugin may give a number, an array, a list or a mapping of those.
`data/validation.py` checks them.
"""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, ClassVar

import numpy as np

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.division import Division
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problem, Problems


@dataclass(frozen=True)
class Published:
    """A published score on a task's headline split, with the task's default parameters.

    Args:
        architecture: The spec of the nearest architecture here, or empty if none is near.
        accuracy: The score, as a fraction.
        source: Where the figure was read.
        model: The network's published name, which heads its column in a suite's table.
        division: "fixed" if one configuration served for every task, and otherwise "open".
        authors: Whose network it is, if they are not the authors of `source`.

    Example:
        >>> published = [rb.Published("gnn-sum", 0.92, "Author et al., 2020", model="GNN")]
    """

    architecture: str
    accuracy: float
    source: str
    model: str = ""
    division: Division = "open"
    authors: str = ""


class Task:
    """Draws problems and knows their answers.

    Subclass it as a frozen dataclass, whose fields are the task's parameters. `name`, `answer` and
    `sample` are required; the rest is optional. Predictions are held against the labels, unless it
    defines `accepts` or marks a method with `rb.metric`.

    Attributes:
        name: What a spec calls it, as in `--task NAME`.
        version: Cells of different versions are never compared.
        aligned: The spec of the architecture that the theory predicts. Its gap is the headline.
        why_aligned: One sentence on why it does, for a report's reader.
        reference: The spec of the architecture against which gaps are measured.
        published: Published scores, which tables show beside those measured here.
        headline: The split on which gaps are stated: "test" or one of the harder ones.
        problems_per_draw: The `count` that `sample` is asked for. Lower it for large problems.
        problems_per_plan: The most examples that are drawn to plan a run. Lower it if drawing is
            slow.

    Example:
        >>> from dataclasses import dataclass
        >>> @dataclass(frozen=True)
        ... class Largest(rb.Task):
        ...     name = "largest"
        ...     objects: int = 5
        ...
        ...     def answer(self):
        ...         return rb.Pointer()
        ...
        ...     def sample(self, rng, count):
        ...         values = rng.random((count, self.objects))
        ...         return rb.Problems(values[..., None]), values.argmax(axis=1)
        >>> problems, answers = Largest().sample(np.random.default_rng(0), 8)
        >>> problems.nodes.shape, answers.shape
        ((8, 5, 1), (8,))
        >>> Largest().resized(50).objects
        50
    """

    name: ClassVar[str]
    version: ClassVar[int | str] = 1
    aligned: ClassVar[str | None] = None
    why_aligned: ClassVar[str] = ""
    reference: ClassVar[str] = "mlp"
    published: ClassVar[Sequence[Published]] = ()
    headline: ClassVar[str] = "test"
    problems_per_draw: ClassVar[int] = 1_000
    problems_per_plan: ClassVar[int] = 256

    def __init_subclass__(cls, **options: object) -> None:
        """Let a parameter have a method's name. `dataclass` would take the method for a default."""
        super().__init_subclass__(**options)
        for name in inspect.get_annotations(cls):
            if name not in vars(cls) and inspect.isfunction(vars(Task).get(name)):
                setattr(cls, name, field())

    def answer(self) -> Answer | Mapping[str, Answer]:
        """Declare the kind of the answer, which decides the output layer, the loss and the score.

        Returns:
            An `rb.Classes`, `rb.Number`, `rb.Pointer` or `rb.Mask`, or several of them by name.
        """
        raise NotImplementedError("a task must define answer()")

    def sample(self, rng: np.random.Generator, count: int) -> tuple[Problems, Any]:
        """Draw problems and their answers.

        Args:
            rng: The source of all randomness.
            count: The number of problems.

        Returns:
            The problems and their answers. Those are a padded array or a list with one entry for
            each problem, or for named outputs a mapping of such. Masked entries of a `numpy.ma`
            array are neither trained on nor scored.
        """
        raise NotImplementedError("a task must define sample(rng, count)")

    def solve(self, problem: Problem) -> Any:
        """Answer one problem in the slow, obvious way. `check` holds `sample` against it.

        Args:
            problem: One problem, without padding.

        Returns:
            Its answer without padding, or for named outputs a mapping of those.
        """
        raise NotImplementedError

    def accepts(self, problem: Problem, prediction: Any) -> bool:
        """Tell whether a prediction is right, for a task that has several right answers.

        If it is defined, the score is the share of problems that it accepts, in validation and for
        the baseline too. The labels still give the loss. For a score between right and wrong, see
        `rb.metric`.

        Args:
            problem: One problem, without padding.
            prediction: Any answer that its kind allows, in the form that `solve` gives.
        """
        raise NotImplementedError

    def trace_kinds(self) -> Mapping[str, Answer]:
        """Declare the variables of the algorithm's state, for a task that defines `trace`.

        Returns:
            The kind of each, by name: `{"reached": rb.Mask(per="node")}`.
        """
        return {}

    def trace(self, problem: Problem) -> Iterable[Mapping[str, Any]]:
        """Run the algorithm on one problem, and yield its state after each step.

        A state is copied as it is yielded, so the algorithm may go on to change it in place.
        Entries that are infinite, or masked in a `numpy.ma` array, are not trained on or scored.

        Args:
            problem: One problem, without padding.

        Returns:
            For each step, the value of each variable of `trace_kinds`, without padding.
        """
        raise NotImplementedError

    def dataset(self) -> tuple[Problems, Any] | None:
        """Give all the problems there are, in place of `sample`.

        Returns:
            The problems and their answers as `sample` gives them, to be split for training,
            validation and testing. None for a task that samples.
        """
        return None

    def dataset_splits(self) -> Sequence[str] | None:
        """Say which split each problem of `dataset` belongs to.

        Returns:
            "train", "validation" or "test" for each problem. None leaves it to the seed.
        """
        return None

    def hints(self) -> Hints:
        """Give the columns' names and encodings, and other facts that every architecture gets."""
        return Hints()

    def held_out(self) -> "Task":
        """Give the task that draws the validation and test problems, by default this one."""
        return self

    def harder(self) -> Mapping[str, "Task"]:
        """Declare more test splits.

        Returns:
            The task that draws each, by name: `{"larger": replace(self, objects=31)}`.
        """
        return {}

    def shifts(self) -> Mapping[str, "Task | None"]:
        """Declare the test splits that tell the algorithm from an imitation of it.

        They are like harder splits, but only `--shifts` scores them. The algorithm must be able to
        pass each, so no answer may hang on rounding. A task that can be resized also gets
        `most-objects`, at ten times the training size, unless it declares its own.

        Returns:
            The task that draws each, by name: `{"larger-values": replace(self, scale=100)}`.
            None leaves a shift out, as in `{"most-objects": None}`.
        """
        return {}

    def resized(self, objects: int) -> "Task | None":
        """Give this task at one size, for `--test-sizes`, `most-objects` and `inspect`.

        Args:
            objects: The number of objects in each problem.

        Returns:
            By default a copy with its parameter `objects` set, or None if it has no such parameter.
        """
        if is_dataclass(self) and "objects" in self.__dataclass_fields__:
            changes: dict[str, Any] = {"objects": objects}
            return replace(self, **changes)
        return None

    def as_test_of(self, training: "Task") -> "Task":
        """Give this task as an extra test of another, for one that infers how to read its data.

        Args:
            training: The task that the networks were trained on.
        """
        return self

    def recipe(self, preset: str) -> Mapping[str, Any]:
        """Change the training budget, for all architectures alike.

        Args:
            preset: "smoke", "quick" or "full".

        Returns:
            The recipe keys that replace the preset's: `{"steps": 10_000}`.
        """
        return {}

    def suggestions(self, preset: str) -> Mapping[str, Mapping[str, Any]]:
        """Suggest tuned values for the architectures that this task knows.

        Args:
            preset: "smoke", "quick" or "full".

        Returns:
            Parameters and `lr` by name or spec: `{"gnn-sum": {"layers": 2, "lr": 0.01}}`.
            Those that `tune` chose are an `rb.Tuned`.
        """
        return {}

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.notebook import task_html

        return task_html(self)
