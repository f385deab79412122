"""What a file of problems holds, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reasoning_bench.contracts import first_release
from reasoning_bench.contracts.answers import Answer, Per
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data.labelled import Labelled, with_masks
from reasoning_bench.data.rows import Row, answers_of, problems_of
from reasoning_bench.errors import InputError


@dataclass(frozen=True, eq=False)
class DataFile:
    """The problems, answers and declarations of a file, as `rb.read_data` returns them.

    Args:
        problems: The inputs.
        outputs: Each output's padded answers, masked where they are not scored. An output without
            a name is called "answer".
        kinds: For each output, as much of its kind as the file states, as in
            `{"kind": "mask", "per": "edge"}`.
        ordered: Whether the order of the objects matters, if the file says.
        split: [problems], the name of each problem's split, if the file says.
        trace_kinds: The kind of each variable of its traces, if it has any and they were asked for.
        traces: For each problem, each variable's [steps, ...] without padding, masked where it is
            not scored.

    Raises:
        InputError: If `kinds` names an output or a kind that does not exist.

    Example:
        >>> problems = rb.Problems([[[3], [1]], [[1], [5]]])
        >>> outputs = {"largest": np.array([0, 1])}
        >>> file = rb.DataFile(problems, outputs, kinds={"largest": {"kind": "pointer"}})
        >>> file.ordered is None
        True
    """

    problems: Problems
    outputs: dict[str, Array]
    kinds: dict[str, dict[str, Any]] = field(default_factory=dict)
    ordered: bool | None = None
    split: Array | None = None
    trace_kinds: Mapping[str, Answer] = field(default_factory=dict)
    traces: Sequence[Mapping[str, Array]] = ()

    def __post_init__(self) -> None:
        try:
            for name, stated in self.kinds.items():
                if name not in self.outputs:
                    raise InputError(f"{name!r} is not among the outputs {list(self.outputs)}")
                # A file may state `per` alone. A mask, which takes nothing else, then checks it.
                Answer.from_json(stated if "kind" in stated else {"kind": "mask"} | stated)
        except (InputError, TypeError, AttributeError) as error:
            example = '{"answer": {"kind": "pointer", "per": "node"}}'
            raise InputError(f"kinds must be as in {example}: {error}") from None

    @classmethod
    def of_labelled(cls, data: Labelled, ordered: bool) -> "DataFile":
        """Prepare a task's data for writing.

        Args:
            data: Problems and answers that have been checked.
            ordered: Whether the order of the objects matters. It is declared only if it does.
        """
        kinds = {}
        edges = data.problems.edges
        shapes_tell = edges is None or edges.shape[1] != data.problems.nodes.shape[1]
        if not first_release.could_read(data.kinds) or not shapes_tell:
            kinds = {name: kind.to_json() for name, kind in data.kinds.items()}
        outputs = with_masks(data.outputs, data.masks)
        return cls(data.problems, outputs, kinds, ordered or None)

    @classmethod
    def of_rows(cls, rows: list[Row], per: Mapping[str, Per | None] | None = None) -> "DataFile":
        """Join problems that came one at a time.

        Args:
            rows: The lines of a file, or graphs.
            per: What an output has one answer for, where that is known, or None if each problem
                has a row of several. By default the answers' shapes tell.

        Raises:
            InputError: If a row is faulty, or unlike the others.
        """
        problems = problems_of(rows)
        outputs = {}
        kinds = {}
        for name, output in answers_of(rows, problems, per or {}).items():
            answers = output.answers
            outputs[name] = answers if np.ma.is_masked(answers) else np.ma.getdata(answers)
            # Once they are padded, answers of any of these sorts may look like any other.
            if output.per is not None and answers.ndim == 2:
                kinds[name] = {"per": output.per}
        return cls(problems, outputs, kinds)
