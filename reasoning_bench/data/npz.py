"""The `.npz` format in which problems leave and enter: raw arrays, and never a pickle."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reasoning_bench import machine
from reasoning_bench.contracts.fields import INPUTS, UNNAMED, Array
from reasoning_bench.contracts.problems import Problems, arrays_of, widen
from reasoning_bench.data import trace_files
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import array_name, with_masks
from reasoning_bench.errors import InputError, unknown

FORMATS = "The formats that can be read are .npz and JSON Lines (.jsonl)."
READINGS = "readings"  # in a file of saved graphs, the attributes from which its columns came
DECLARATIONS = ("kinds", "ordered", "split", READINGS)  # what the arrays alone do not tell


def as_npz(file: DataFile, readings: str | None = None, traces: Mapping[str, Array] = {}) -> bytes:
    """Encode problems, answers, declarations and any arrays of traces as a compressed archive."""
    arrays = {name: widen(array) for name, array in arrays_of(file.problems).items()}
    for name, answers in file.outputs.items():
        arrays[array_name("answers", name)] = widen(np.ma.filled(answers, 0))
        if np.ma.isMaskedArray(answers):
            arrays[array_name("scored", name)] = ~np.ma.getmaskarray(answers)
    if file.kinds:
        arrays["kinds"] = np.array(json.dumps(file.kinds))
    if file.ordered is not None:
        arrays["ordered"] = np.array(file.ordered)
    if file.split is not None:
        arrays["split"] = np.array(file.split)
    if readings is not None:
        arrays[READINGS] = np.array(readings)

    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays, **traces)  # type: ignore[arg-type]
    return buffer.getvalue()


def read_npz_file(path: Path, traces: bool = False) -> DataFile:
    """Read the problems, answers and declarations of a file, and if asked its traces."""
    arrays = _read_arrays(path, ["nodes"], traces)
    outputs = _outputs_in(arrays)
    problems = Problems(**_inputs_in(arrays))
    try:
        kinds = json.loads(arrays["kinds"].item()) if "kinds" in arrays else {}
        ordered = bool(arrays["ordered"]) if "ordered" in arrays else None
    except (ValueError, TypeError):
        raise InputError("kinds must be JSON text, and ordered one boolean") from None
    file = DataFile(problems, outputs, kinds, ordered, arrays.get("split"))
    if not any(map(trace_files.is_of_traces, arrays)):
        return file
    trace_kinds, read = trace_files.from_arrays(arrays, problems)
    return replace(file, trace_kinds=trace_kinds, traces=read)


def read_npz_answers(path: Path) -> tuple[dict[str, Array], dict[str, Array]]:
    """Read whichever inputs a file has, and each output's answers."""
    arrays = _read_arrays(path)
    return _inputs_in(arrays), _outputs_in(arrays)


def read_npz_readings(path: Path) -> str | None:
    """Read only the text that says how saved graphs were read. None for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return str(_read_array(archive, f"{READINGS}.npy"))
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error, EOFError):
        return None


def _inputs_in(arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name: arrays[name] for name in INPUTS if name in arrays}


def _outputs_in(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Collect each output's answers, masked where they are not `scored`."""
    outputs = {}
    masks = {}
    for output in _output_names(arrays):
        answers_name = array_name("answers", output)
        scored_name = array_name("scored", output)
        outputs[output] = arrays[answers_name]
        if scored_name in arrays:
            shape = outputs[output].shape
            if arrays[scored_name].shape != shape:
                raise InputError(
                    f"{scored_name} must have the shape of {answers_name}, {list(shape)}"
                )
            masks[output] = arrays[scored_name].astype(bool)
    return with_masks(outputs, masks)


def _output_names(names: Collection[str]) -> list[str]:
    """Find the outputs of a file with these arrays. If it names none, it needs an unnamed one."""
    outputs = [name.removeprefix("answers.") for name in names if name.startswith("answers.")]
    if "answers" in names or not outputs:
        outputs.append(UNNAMED)
    return outputs


def _read_arrays(
    path: Path, required: Sequence[str] = (), traces: bool = False
) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            others = [name for name in members if not trace_files.is_of_traces(name)]
            _check_names(others, required)
            wanted = members if traces else others
            return {name: _read_array(archive, members[name]) for name in wanted}
    except InputError:  # which is a ValueError too
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(
            f"it is not a whole .npz file, as numpy.savez writes ({error}). {FORMATS}"
        ) from None


def _check_names(names: Collection[str], required: Sequence[str]) -> None:
    """Refuse a file that lacks its answers or a required array, or has an array of no meaning."""
    outputs = _output_names(names)
    answers = [array_name("answers", output) for output in outputs]
    scored = [array_name("scored", output) for output in outputs]
    for name in (*required, *answers):
        if name not in names:
            raise InputError(f"it lacks the array {name!r}; it has {sorted(names)}")
    known = [*INPUTS, *answers, *scored, *DECLARATIONS]
    for name in sorted(names):
        if name not in known:
            raise unknown("array", name, known)


def _read_array(archive: zipfile.ZipFile, member: str) -> Array:
    """Read one array, if its header shows that it is no pickle and fits in memory."""
    with archive.open(member) as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
        if dtype.hasobject:
            raise InputError(
                f"{member} is pickled, and loading a pickle can run any code. Pad ragged problems "
                "to one size, and give their lengths as 'sizes'."
            )
        needed = math.prod(shape) * dtype.itemsize
        available = machine.memory()
        if needed > available:
            raise InputError(
                f"{member} needs {needed / 1e9:,.0f} GB; there are {available / 1e9:,.0f} GB"
            )
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
