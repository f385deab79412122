"""A study: cells without their weights, as one JSON Lines file that a paper can publish."""

import json
from collections.abc import Iterable
from pathlib import Path

from reasoning_bench.errors import InputError
from reasoning_bench.store.folder import Damaged, read_record
from reasoning_bench.store.record import Record

GENERATED = "by reasoning-bench report; do not edit"


def as_study(cells: Iterable[Record]) -> str:
    lines = ({"generated": GENERATED} | cell.model_dump() for cell in cells)
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def read_study(path: Path) -> list[Record]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    cells = []
    for number, line in enumerate(lines, 1):
        try:
            cells += [read_record(path, line)] if line.strip() else []
        except Damaged as error:
            raise InputError(f"{path}, line {number}, is not a stored cell: {error}") from None
    return cells
