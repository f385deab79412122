"""Reading and writing problems, in the format that a file's ending names."""

from collections.abc import Callable
from os.path import expanduser
from pathlib import Path
from typing import Any, TypeVar

from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data import jsonl, npz
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.errors import InputError
from reasoning_bench.files import write_atomically

T = TypeVar("T")
JSON_LINES = (".jsonl", ".ndjson")  # any other file is taken for an .npz


def read_data(path: str | Path) -> DataFile:
    """The problems, answers and declarations in an .npz or a JSON Lines file."""
    return _read(path, jsonl.read_jsonl, npz.read_npz_file)


def read_npz(path: str | Path) -> tuple[Problems, Any]:
    """Problems and answers from a file in the format of `export`. Pickled arrays are refused.

    The answers are an array, or a mapping where outputs have names, masked where not `scored`.
    """
    data = read_data(path)
    return data.problems, as_given(data.outputs)


def read_answers(path: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Whichever inputs the file has, and each output's answers."""
    return _read(path, jsonl.read_jsonl_answers, npz.read_npz_answers)


def write_data(path: Path, data: Labelled, ordered: bool) -> None:
    if path.suffix.lower() in JSON_LINES:
        write_atomically(path, jsonl.as_jsonl(data, ordered))
    else:
        write_atomically(path, npz.as_npz(DataFile.of_labelled(data, ordered)))


def _read(given: str | Path, lines: Callable[[Path], T], archive: Callable[[Path], T]) -> T:
    path = Path(expanduser(given))
    try:
        return lines(path) if path.suffix.lower() in JSON_LINES else archive(path)
    except InputError as error:
        raise InputError(f"{given}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror or error}") from None
