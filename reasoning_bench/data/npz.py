"""The `.npz` format in which problems leave and enter: raw arrays, and never a pickle."""

import io
import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench import machine
from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.contracts.problems import Array, Problems, arrays_of, widen
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.labelled import array_name, with_masks
from reasoning_bench.errors import InputError, unknown

FORMATS = "The formats that can be read are .npz and JSON Lines (.jsonl)."
INPUTS = ("nodes", "sizes", "edges", "edge_features", "edge_counts", "context")
DECLARATIONS = ("kinds", "ordered", "split")  # what the arrays alone do not tell a reader


def as_npz(data: DataFile) -> bytes:
    arrays = {name: widen(array) for name, array in arrays_of(data.problems).items()}
    for name, values in data.outputs.items():
        arrays[array_name("answers", name)] = widen(np.ma.filled(values, 0))
        if np.ma.isMaskedArray(values):
            arrays[array_name("scored", name)] = ~np.ma.getmaskarray(values)
    declared = json.dumps(data.kinds) if data.kinds else None, data.ordered, data.split
    arrays |= {k: np.array(x) for k, x in zip(DECLARATIONS, declared, strict=True) if x is not None}
    np.savez_compressed(buffer := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def read_npz_file(path: Path) -> DataFile:
    arrays, outputs = _arrays(path, "nodes")
    problems = Problems(**{name: arrays[name] for name in INPUTS if name in arrays})
    try:
        kinds = json.loads(arrays["kinds"].item()) if "kinds" in arrays else {}
        ordered = bool(arrays["ordered"]) if "ordered" in arrays else None
    except (ValueError, TypeError):
        raise InputError("kinds must be JSON text, and ordered one boolean") from None
    return DataFile(problems, outputs, kinds, ordered, arrays.get("split"))


def read_npz_answers(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    arrays, outputs = _arrays(path)
    return {name: arrays[name] for name in INPUTS if name in arrays}, outputs


def _arrays(path: Path, *required: str) -> tuple[dict[str, Array], dict[str, Array]]:
    """All the arrays, and each output's answers, masked where they are not `scored`."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = {member.removesuffix(".npy"): member for member in archive.namelist()}
            outputs = [x.removeprefix("answers.") for x in names if x.startswith("answers.")]
            outputs += [UNNAMED] * ("answers" in names or not outputs)
            answers, scored = (
                [array_name(x, one) for one in outputs] for x in ("answers", "scored")
            )
            for name in (*required, *answers):
                if name not in names:
                    raise InputError(f"it lacks the array {name!r}; it has {sorted(names)}")
            known = [*INPUTS, *answers, *scored, *DECLARATIONS]
            for name in sorted(names.keys() - set(known)):
                raise unknown("array", name, known)
            arrays = {name: _read(archive, member) for name, member in names.items()}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(
            f"it is not a whole .npz file, as numpy.savez writes ({error}). {FORMATS}"
        ) from None
    values, masks = {}, {}
    for output, own, mask in zip(outputs, answers, scored, strict=True):
        values[output] = arrays[own]
        if mask in arrays:
            if arrays[mask].shape != arrays[own].shape:
                raise InputError(f"{mask} must have the shape of {own}, {list(arrays[own].shape)}")
            masks[output] = arrays[mask].astype(bool)
    return arrays, with_masks(values, masks)


def _read(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as file:
        first = np.lib.format.read_magic(file) == (1, 0)
        header = (
            np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = header(file)
        if dtype.hasobject:
            raise InputError(
                f"{member} is pickled, and loading a pickle can run any code. Pad ragged problems "
                "to one size, and give their lengths as 'sizes'."
            )
        need, limit = math.prod(shape) * dtype.itemsize, machine.memory()
        if need > limit:
            raise InputError(
                f"{member} needs {need / 1e9:,.0f} GB; there are {limit / 1e9:,.0f} GB"
            )
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
