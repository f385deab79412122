"""JSON Lines: one problem per line, without padding, under the names of the `.npz` arrays."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import Labelled, array_name
from reasoning_bench.data.rows import Row, numbers, same_keys
from reasoning_bench.errors import InputError, unknown

INPUTS = ("nodes", "edges", "edge_features", "context")
DECLARATIONS = {"kinds": dict, "ordered": bool, "split": str}


def as_jsonl(data: Labelled, ordered: bool) -> bytes:
    """Every line has the declarations, so that lines can be taken out or shuffled."""
    whole, lines = DataFile.of_labelled(data, ordered), []
    declared = {key: x for key in ("kinds", "ordered") if (x := getattr(whole, key))}
    for index, problem in enumerate(data.problems):
        arrays = {key: x for key, x in vars(problem).items() if x is not None}
        if problem.edge_features is not None and not problem.edge_features.shape[1]:
            del arrays["edge_features"]
        arrays |= {array_name("answers", name): x for name, x in data.answer(index).items()}
        line = {key: x.tolist() for key, x in arrays.items()} | declared
        lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    return "".join(lines).encode()


def read_jsonl(path: Path) -> DataFile:
    rows, declared = zip(*_lines(path), strict=True)
    same_keys(rows, [{"split": None} if "split" in one else {} for one in declared])
    data, stated = DataFile.of_rows(list(rows)), dict[str, Any]()
    for row, own in zip(rows, declared, strict=True):
        for key in own.keys() - {"split"}:
            if stated.setdefault(key, own[key]) != own[key]:
                raise InputError(f"{row.place}: {key} differs from that of an earlier line")
    split = np.array([one["split"] for one in declared]) if "split" in declared[0] else None
    kinds = data.kinds | stated.get("kinds", {})
    return replace(data, kinds=kinds, ordered=stated.get("ordered"), split=split)


def read_jsonl_answers(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """For each input that the lines have, and for each output, a list of the lines' values."""
    rows = [row for row, _ in _lines(path)]
    same_keys(rows, [row.inputs | row.answers for row in rows])
    answers = {
        name: [np.ma.masked_invalid(numbers(row, name, row.answers[name])) for row in rows]
        for name in rows[0].answers
    }
    inputs = {name: [numbers(x, name, x.inputs[name]) for x in rows] for name in rows[0].inputs}
    return inputs, answers


def _lines(path: Path) -> Iterator[tuple[Row, dict[str, Any]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise InputError("it is not text in UTF-8; save it as UTF-8") from None
    if not any(line.strip() for line in lines):
        raise InputError("it is empty")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield _parsed(f"line {number}", json.loads(line))
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {number} is not JSON ({error.msg}, at column {error.colno}); "
                "each line must hold one whole problem"
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"line {number}: {error}") from None


def _parsed(place: str, line: object) -> tuple[Row, dict[str, Any]]:
    if not isinstance(line, dict):
        raise InputError('expected one problem, as in {"nodes": [[3], [1]], "answers": 2}')
    answers, known = dict[str, Any](), [*INPUTS, "answers", *DECLARATIONS]
    for key, value in line.items():
        prefix, _, name = key.partition(".")
        if prefix in ("answer", "answers"):
            answers |= value if isinstance(value, dict) and not name else {name or UNNAMED: value}
        elif key not in known:
            raise unknown("key", key, known)
    if not answers:
        raise InputError("it has no answers")
    declared = {key: line[key] for key in DECLARATIONS if line.get(key) is not None}
    for key, value in declared.items():
        if not isinstance(value, DECLARATIONS[key]):
            raise InputError(f"{key} cannot be {json.dumps(value):.40}")
    inputs = {key: line[key] for key in INPUTS if line.get(key) is not None}
    return Row(place, inputs, answers), declared
