"""Reading and writing problems, in the format that a file's ending names."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import expanduser
from pathlib import Path
from typing import Any

from reasoning_bench.contracts.problems import Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.data import jsonl, npz, trace_files
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.errors import InputError
from reasoning_bench.files import write_atomically

JSON_LINES = (".jsonl", ".ndjson")  # any other file is written as an .npz


def read_data(path: str | Path, traces: bool = False) -> DataFile:
    """Read the problems, answers and declarations in a file.

    Args:
        path: A file in a format of `export`: JSON Lines if it ends in .jsonl or .ndjson or
            starts with a JSON object, and otherwise an .npz. Pickled arrays are refused.
        traces: Whether to read its traces too, if it has any.

    Raises:
        InputError: If it cannot be read, or is not in that format.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "sums.jsonl")
        ...     _ = path.write_text('{"nodes": [3, 1, 4], "answers": 8, "split": "test"}')
        ...     file = rb.read_data(path)
        >>> file.problems.nodes.shape, file.outputs["answer"].tolist(), file.split.tolist()
        ((1, 3, 1), [8], ['test'])
    """
    with _reading(path) as full_path:
        if _holds_json_lines(full_path):
            return jsonl.read_jsonl(full_path, traces)
        return npz.read_npz_file(full_path, traces)


def read_npz(path: str | Path) -> tuple[Problems, Any]:
    """Read problems and answers, in the form that `Task.dataset` returns.

    Args:
        path: Any file that `read_data` takes.

    Returns:
        The problems and their answers. Those are an array, or a mapping where outputs have names,
        and are masked where they are not scored.

    Raises:
        InputError: If the file cannot be read, or is not in a format of `export`.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     np.savez(f"{folder}/sums.npz", nodes=np.ones((2, 3, 1)), answers=[3, 3])
        ...     problems, answers = rb.read_npz(f"{folder}/sums.npz")
        >>> len(problems), answers.tolist()
        (2, [3, 3])
    """
    file = read_data(path)
    return file.problems, as_given(file.outputs)


def read_answers(path: str | Path, lenient: bool = False) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read whichever inputs a file of predictions has, and each output's answers.

    Each is a padded array, or from JSON Lines a list with an entry for each problem. That is
    None where a line lacks it, and if `lenient` also where a line cannot be read.
    """
    with _reading(path) as full_path:
        if _holds_json_lines(full_path):
            return jsonl.read_jsonl_answers(full_path, lenient)
        return npz.read_npz_answers(full_path)


def write_data(path: Path, data: Labelled, ordered: bool, traced: Task | None = None) -> None:
    """Write problems and answers, whether their order matters, and any traces of `traced`."""
    if _is_json_lines(path):
        write_atomically(path, jsonl.as_jsonl(data, ordered, traced))
        return
    traces = {} if traced is None else trace_files.as_arrays(traced, data.problems)
    write_atomically(path, npz.as_npz(DataFile.of_labelled(data, ordered), traces=traces))


def _is_json_lines(path: Path) -> bool:
    return path.suffix.lower() in JSON_LINES


def _holds_json_lines(path: Path) -> bool:
    if _is_json_lines(path):
        return True
    with path.open("rb") as file:
        start = file.read(1_000)
    return start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")


@contextmanager
def _reading(given: str | Path) -> Iterator[Path]:
    """Expand `~` in a path, and name the file as it was given in any error from reading it."""
    try:
        yield Path(expanduser(given))
    except InputError as error:
        raise InputError(f"{given}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror or error}") from None
