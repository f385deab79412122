"""JSON Lines: one problem per line, without padding, under the names of the `.npz` arrays."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench.contracts.fields import PROBLEM_INPUTS, UNNAMED
from reasoning_bench.contracts.problems import Problem, padded_to
from reasoning_bench.contracts.task import Task
from reasoning_bench.data import trace_files
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import Labelled, array_name
from reasoning_bench.data.rows import Row, require_same_keys
from reasoning_bench.data.traces import required_trace_kinds, traces_of
from reasoning_bench.errors import InputError, unknown

DECLARATION_TYPES = {
    "kinds": dict,
    "ordered": bool,
    "split": str,
    "trace": list,
    "trace_kinds": dict,
}
OF_ONE_LINE = {"split", "trace"}  # the others are about the whole file


@dataclass(frozen=True)
class _Line:
    """One problem, and whichever of `DECLARATION_TYPES` its line has."""

    row: Row
    declared: dict[str, Any]


def as_jsonl(data: Labelled, ordered: bool, traced: Task | None = None) -> Iterator[bytes]:
    """Encode a data set line by line, with the traces of `traced` if that is given.

    Every line has the declarations, so that any can be moved or removed.
    """
    file = DataFile.of_labelled(data, ordered)
    declared: dict[str, object] = {}
    if file.kinds:
        declared["kinds"] = file.kinds
    if file.ordered:
        declared["ordered"] = file.ordered
    if traced is not None:
        declared[trace_files.KINDS] = trace_files.kinds_as_json(required_trace_kinds(traced))

    for index, problem in enumerate(data.problems):
        line = _input_lists(problem)
        for name, answer in data.answer(index).items():
            line[array_name("answers", name)] = answer.tolist()
        if traced is not None:
            trace = traces_of(traced, padded_to(data.problems[[index]]))
            line["trace"] = trace_files.as_lists(trace)
        yield (json.dumps(line | declared, separators=(",", ":")) + "\n").encode()


def read_jsonl(path: Path, traces: bool = False) -> DataFile:
    """Read the problems, answers and declarations of a file, and if asked its traces."""
    lines = _read_lines(path, traces)
    require_same_keys([(line.row.place, line.declared.keys() & OF_ONE_LINE) for line in lines])
    file = DataFile.of_rows([line.row for line in lines])

    declared = _shared_declarations(lines)
    split = None
    if "split" in lines[0].declared:
        split = np.array([line.declared["split"] for line in lines])
    kinds = file.kinds | declared.get("kinds", {})
    file = replace(file, kinds=kinds, ordered=declared.get("ordered"), split=split)
    if "trace" not in lines[0].declared:
        return file

    trace_kinds = trace_files.kinds_from_json(declared.get(trace_files.KINDS))
    places = [line.row.place for line in lines]
    lists = [line.declared["trace"] for line in lines]
    read = trace_files.from_lists(places, lists, trace_kinds, file.problems)
    return replace(file, trace_kinds=trace_kinds, traces=read)


def read_jsonl_answers(
    path: Path, lenient: bool
) -> tuple[dict[str, list[object]], dict[str, list[object]]]:
    """List the lines' values, for each input that they have and for each output.

    If `lenient`, a line that holds no answer has None for all of them.
    """
    if lenient:
        rows = _rows_with_or_without_answers(path)
    else:
        rows = [line.row for line in _read_lines(path)]
        require_same_keys([(row.place, row.inputs | row.answers) for row in rows])
    inputs = _by_key([row.inputs for row in rows])
    return inputs, _by_key([row.answers for row in rows])


def _rows_with_or_without_answers(path: Path) -> list[Row]:
    rows = []
    for place, text in _texts(path):
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        if isinstance(parsed, dict) and any(map(_is_answer, parsed)):
            rows.append(_read_line(place, text, needs_answers=False).row)
        else:
            rows.append(Row(place, {}))
    if not any(row.answers for row in rows):
        raise InputError('no line has answers; give them as in {"answers": 2}')
    return rows


def _by_key(lines: Sequence[Mapping[str, object]]) -> dict[str, list[object]]:
    values: dict[str, list[object]] = {}
    for line in lines:
        for key in line:
            if key not in values:
                values[key] = [other.get(key) for other in lines]
    return values


def _input_lists(problem: Problem) -> dict[str, object]:
    """Convert a problem's inputs to lists, leaving out those that have no columns."""
    lists = {}
    for name, array in vars(problem).items():
        if array is not None and array.shape[-1] > 0:
            lists[name] = array.tolist()
    return lists


def _shared_declarations(lines: Sequence[_Line]) -> dict[str, Any]:
    """Collect the declarations about the whole file, on which all lines that have them agree."""
    shared: dict[str, Any] = {}
    for line in lines:
        for key, value in line.declared.items():
            if key in OF_ONE_LINE:
                continue
            if key in shared and shared[key] != value:
                raise InputError(f"{line.row.place}: {key} differs from that of an earlier line")
            shared.setdefault(key, value)
    return shared


def _read_lines(path: Path, traces: bool = False) -> list[_Line]:
    lines = []
    for place, text in _texts(path):
        line = _read_line(place, text)
        if not traces:
            line.declared.pop("trace", None)
        lines.append(line)
    return lines


def _texts(path: Path) -> list[tuple[str, str]]:
    """List the lines that are not blank, each after the words that an error calls it by."""
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError("it is not text in UTF-8; save it as UTF-8") from None
    if not content.strip():
        raise InputError("it is empty")

    lines = enumerate(content.split("\n"), start=1)
    return [(f"line {number}", text) for number, text in lines if text.strip()]


def _read_line(place: str, text: str, needs_answers: bool = True) -> _Line:
    try:
        line = _line_of(place, json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place} is not JSON ({error.msg}, at column {error.colno}); "
            "each line must hold one whole problem"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from None
    if needs_answers and not line.row.answers:
        raise InputError(f"{place}: it has no answers")
    return line


def _line_of(place: str, parsed: object) -> _Line:
    """Sort the keys of a parsed line into inputs, answers and declarations."""
    if not isinstance(parsed, dict):
        raise InputError('expected one problem, as in {"nodes": [[3], [1]], "answers": 2}')
    answers = _answers_in(parsed)
    present = {key: value for key, value in parsed.items() if value is not None}
    inputs = {key: present[key] for key in PROBLEM_INPUTS if key in present}
    declared = {key: present[key] for key in DECLARATION_TYPES if key in present}
    for key, value in declared.items():
        if not isinstance(value, DECLARATION_TYPES[key]):
            raise InputError(f"{key} cannot be {json.dumps(value):.40}")
    return _Line(Row(place, inputs, answers), declared)


def _is_answer(key: str) -> bool:
    prefix, _, _ = key.partition(".")
    return prefix in ("answer", "answers")


def _answers_in(parsed: Mapping[str, object]) -> dict[str, object]:
    """Collect a line's answers by output, and refuse any key that has no meaning."""
    known = [*PROBLEM_INPUTS, "answers", *DECLARATION_TYPES]
    answers: dict[str, object] = {}
    for key, value in parsed.items():
        _, _, name = key.partition(".")
        if not _is_answer(key):
            if key not in known:
                raise unknown("key", key, known)
        elif name:
            answers[name] = value
        elif isinstance(value, dict):
            answers.update(value)
        else:
            answers[UNNAMED] = value
    return answers
