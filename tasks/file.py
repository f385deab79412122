"""A user's own arrays as a task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import exists, expanduser
from typing import Annotated, Any, TypeVar

import reasoning_bench as rb

from ._arrays import Numbers
from ._inference import UNNAMED, AnswerKind, KindName, Output, Per, is_one_hot
from ._steps import State
from ._stored_traces import StoredTraces

KINDS: dict[KindName, type[AnswerKind]] = {
    "classes": rb.Classes,
    "number": rb.Number,
    "pointer": rb.Pointer,
    "mask": rb.Mask,
}

T = TypeVar("T")


@dataclass(frozen=True)
class File(rb.Task):
    """Problems and answers from a file in a format of `export`: file:path=data.npz or data.jsonl.

    What the parameters leave open is taken from the file's own declarations, or else inferred.

    Args:
        path: The .npz or JSON Lines file.
        kind: The kind of the answers, or a list with one for each output. By default, whole
            answers from 0 to 255 are classes, and any others are numbers.
        classes: The number of classes. By default it is the largest answer plus 1.
        tolerance: How near a number must be to count as right. By default it is 0.5 for whole
            numbers, and a tenth of the answers' standard deviation for others.
        ordered: Whether the order of the objects matters.
        per: Whether there is an answer for each problem, node, edge or pair, or a list with one
            of these for each output. By default the shape of the answers decides.
    """

    name = "file"

    path: str
    kind: KindName | tuple[KindName | None, ...] | None = None
    classes: Annotated[int, rb.Range(2, 100_000)] | None = None
    tolerance: float | None = None
    ordered: bool | None = None
    per: Per | tuple[Per | None, ...] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.kind, tuple):  # one output may have classes, and another a tolerance
            return
        kind_names = set()
        if isinstance(self.kind, str):
            kind_names.add(self.kind)
        if self.classes:
            kind_names.add("classes")
        if self.tolerance:
            kind_names.add("number")
        if len(kind_names) > 1:
            raise rb.InputError("the answers are either classes, or numbers with a tolerance")

    def answer(self) -> AnswerKind | dict[str, AnswerKind]:
        """Give the kind of each of the file's outputs."""
        return _bare_if_unnamed(self._kinds)

    def dataset(self) -> tuple[rb.Problems, Numbers | dict[str, Numbers]]:
        """Give all of the file's problems and answers, with one-hot rows turned into indices."""
        answers = {}
        for name, output in self._outputs.items():
            kind = self._kinds.get(name)
            if kind is not None and kind.per == "problem" and is_one_hot(output.values):
                answers[name] = output.values.argmax(axis=1)
            else:
                answers[name] = output.values
        return self._file.problems, _bare_if_unnamed(answers)

    def dataset_splits(self) -> Any:
        """Give the file's array of each problem's split, as it was read, or None without one."""
        return self._file.split

    def trace_kinds(self) -> Mapping[str, rb.Answer]:
        """Give the kinds of the file's traces, if it has any."""
        return self._traces.kinds

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Look up the trace of one of the file's problems."""
        return self._traces.of(problem)

    def hints(self) -> rb.Hints:
        """Say whether order matters, as the spec or else the file declares it."""
        if self.ordered is not None:
            return rb.Hints(ordered=self.ordered)
        return rb.Hints(ordered=self._declared_order)

    def as_test_of(self, training: rb.Task) -> rb.Task:
        """Read this file as the training task is read, unless the spec says otherwise."""
        test = self
        if self.ordered is None:
            test = replace(self, ordered=bool(training.hints().ordered))
        if not (self.kind or self.classes or self.tolerance or self.per):
            kinds = training.answer()
            if not isinstance(kinds, Mapping):
                kinds = {UNNAMED: kinds}
            vars(test)["_kinds"] = dict(kinds)  # fills the cached property, so nothing is inferred
        return test

    def __getstate__(self) -> dict[str, object]:
        """Pickle without the data: workers are sent their share of it, and need no second copy."""
        state = dict(vars(self))
        state.pop("_file", None)
        state.pop("_outputs", None)
        state.pop("_traces", None)
        return state

    @cached_property
    def _file(self) -> rb.DataFile:
        return rb.read_data(self.path)

    @cached_property
    def _traces(self) -> StoredTraces:
        return StoredTraces(self.path)

    @cached_property
    def _outputs(self) -> dict[str, Output]:
        """Check that each output holds numbers, and drop a needless last axis of length 1."""
        problems = self._file.problems
        outputs = {}
        for name, values in self._file.outputs.items():
            if values.dtype.kind not in "biuf":
                raise rb.InputError(f"{self.path}: answers must be numbers, not {values.dtype}")
            ends_in_one = values.ndim > 1 and values.shape[-1] == 1
            # Where every problem has a single object, [problems, 1] is an answer for each node.
            is_per_node = values.ndim == 2 and problems.mask.shape[1] == 1
            is_per_edge = values.ndim == 2 and self._file.kinds.get(name, {}).get("per") == "edge"
            if ends_in_one and not is_per_node and not is_per_edge:
                values = values[..., 0]
            outputs[name] = Output(self.path, name, values, problems)
        return outputs

    @cached_property
    def _declared_order(self) -> bool | None:
        # A stored model needs only the hints, and must load without its training file.
        if not exists(expanduser(self.path)):
            return None
        return self._file.ordered

    @cached_property
    def _kinds(self) -> dict[str, AnswerKind]:
        """Settle the kind of each output."""
        kind_names = self._for_each_output("kind", self.kind)
        pers = self._for_each_output("per", self.per)
        kinds = {}
        for name, output in self._outputs.items():
            kinds[name] = self._kind_of(output, kind_names[name], pers[name])
        return kinds

    def _kind_of(self, output: Output, kind_name: KindName | None, per: Per | None) -> AnswerKind:
        """Settle one output's kind: the spec decides first, then the file, then the values."""
        declared = dict(self._file.kinds.get(output.name, {}))
        declared_name = declared.pop("kind", None)
        spec_has_a_say = kind_name or per or self.classes or self.tolerance
        if declared_name is not None and not spec_has_a_say:
            return KINDS[declared_name](**declared)

        kind_name = kind_name or self._implied_kind_name() or declared_name
        per = per or declared.get("per") or output.infer_per()
        output.require_one_answer(per)
        return output.infer_kind(kind_name, per, self.classes, self.tolerance)

    def _implied_kind_name(self) -> KindName | None:
        """Name the kind that goes with `classes` or `tolerance`, if either is given."""
        if self.classes:
            return "classes"
        if self.tolerance:
            return "number"
        return None

    def _for_each_output(self, parameter: str, value: T | tuple[T, ...]) -> dict[str, T]:
        """Hand out a parameter to the outputs, whether it is one value or a value for each."""
        names = list(self._outputs)
        if not isinstance(value, tuple):
            return dict.fromkeys(names, value)
        if len(value) != len(names):
            raise rb.InputError(f"{parameter} needs one value, or one for each of {names}")
        return dict(zip(names, value, strict=True))


def _bare_if_unnamed(by_output: dict[str, T]) -> T | dict[str, T]:
    """Unwrap the only output of a file that names none."""
    if list(by_output) == [UNNAMED]:
        return by_output[UNNAMED]
    return by_output


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `file`."""
    return [File]
