"""Opening the cell that a user names by its path."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reasoning_bench.errors import InputError
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.reading import Damaged, read_record
from reasoning_bench.store.record import Record

GivenCell = str | Path | Mapping[str, Any]  # a path, or one of `Results.cells`


def open_trained_cell(cell: GivenCell) -> tuple[Record, Folder]:
    """Read a cell that has a model, and find its results folder."""
    given = cell["path"] if isinstance(cell, Mapping) else cell
    path = _cell_file(Path(given).expanduser())
    record = _read(path)
    if record.elsewhere:
        raise InputError(f"{path} has no model, as its predictions were made elsewhere")
    if record.training is None:
        raise InputError(f"{path} has no model; the cell is {record.status}: {record.reason}")
    return record, Folder(path.absolute().parent.parent.parent)  # the file is in cells/TASK/


def _cell_file(given: Path) -> Path:
    """Find a cell's JSON file from its own path, or from that of its weights."""
    if given.is_dir():
        raise InputError(f"{given} is a folder; give one of rb.report({str(given)!r}).cells")
    if given.suffix.lower() == ".jsonl":
        raise InputError(
            f"{given} is a study, which holds scores but no weights. Load the cell from the "
            "results folder that the study was made from, or run it again."
        )
    beside = given.with_suffix(".json")
    return beside if beside.exists() else given


def _read(path: Path) -> Record:
    try:
        return read_record(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except Damaged as error:
        raise InputError(f"{path} is not a whole cell: {error}") from None
