"""The `.npz` format in which problems leave and enter: raw arrays, and never a pickle."""

import io
import json
import math
import zipfile
import zlib
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench import machine
from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.contracts.problems import Array, Problems, widen
from reasoning_bench.data.labelled import Labelled, array_name, as_given, with_masks
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.files import write_atomically

INPUTS = ("nodes", "sizes", "edges", "edge_features", "edge_counts", "context")
DECLARATIONS = ("kinds", "ordered")  # what the arrays alone do not tell a reader


def write_npz(path: Path, data: Labelled, ordered: bool) -> None:
    arrays = {name: widen(array) for name, array in data.arrays().items()}
    kinds = {name: kind.to_json() for name, kind in data.kinds.items()}
    # A lone class or number per problem or node needs none, and the first release can then read it.
    if list(kinds) != [UNNAMED] or "per_node" not in repr(data.kinds[UNNAMED]):
        arrays["kinds"] = np.array(json.dumps(kinds))
    if ordered:
        arrays["ordered"] = np.array(True)
    np.savez_compressed(buffer := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    write_atomically(path, buffer.getvalue())


def read_npz(path: str | Path) -> tuple[Problems, Any]:
    """Problems and answers from a file in the format of `export`. Pickled arrays are refused.

    The answers are an array, or a mapping where outputs have names, masked where not `scored`.
    """
    try:
        with zipfile.ZipFile(Path(expanduser(path))) as archive:
            names = {member.removesuffix(".npy"): member for member in archive.namelist()}
            outputs = [x.removeprefix("answers.") for x in names if x.startswith("answers.")]
            outputs += [UNNAMED] * ("answers" in names or not outputs)
            answers, scored = (
                [array_name(x, one) for one in outputs] for x in ("answers", "scored")
            )
            for name in ("nodes", *answers):
                if name not in names:
                    raise InputError(f"it lacks the array {name!r}; it has {sorted(names)}")
            known = [*INPUTS, *answers, *scored, *DECLARATIONS]
            for name in sorted(names.keys() - set(known)):
                raise unknown("array", name, known)
            arrays = {name: _read(archive, member) for name, member in names.items()}
        values, masks = {}, {}
        for output, own, mask in zip(outputs, answers, scored, strict=True):
            values[output] = arrays[own]
            if mask in arrays:
                if arrays[mask].shape != arrays[own].shape:
                    raise InputError(
                        f"{mask} must have the shape of {own}, {list(arrays[own].shape)}"
                    )
                masks[output] = arrays[mask].astype(bool)
        inputs = {name: arrays[name] for name in INPUTS if name in arrays}
        return Problems(**inputs), as_given(with_masks(values, masks))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole .npz file, as numpy.savez writes: {error}"
        ) from None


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
