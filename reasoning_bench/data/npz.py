"""The `.npz` format in which problems leave and enter: raw arrays, and never a pickle."""

import io
import math
import zipfile
import zlib
from os.path import expanduser
from pathlib import Path

import numpy as np
import psutil

from reasoning_bench.contracts.answers import Array
from reasoning_bench.contracts.problems import Problems, widen
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.files import write_atomically

ARRAYS = ("nodes", "answers", "sizes", "edges", "edge_features", "edge_counts")


def write_npz(path: Path, data: Labelled) -> None:
    buffer = io.BytesIO()
    arrays = {name: widen(array) for name, array in data.arrays().items()}
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    write_atomically(path, buffer.getvalue())


def read_npz(path: str | Path) -> tuple[Problems, Array]:
    """Problems and answers from a file in the format of `export`. Pickled arrays are refused."""
    try:
        with zipfile.ZipFile(Path(expanduser(path))) as archive:
            names = {member.removesuffix(".npy"): member for member in archive.namelist()}
            for name in ARRAYS[:2]:
                if name not in names:
                    raise InputError(f"it lacks the array {name!r}; it has {sorted(names)}")
            for name in sorted(names.keys() - set(ARRAYS)):
                raise unknown("array", name, ARRAYS)
            arrays = {name: _read(archive, member) for name, member in names.items()}
        answers = arrays.pop("answers")
        return Problems(**arrays), answers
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
        need, limit = math.prod(shape) * dtype.itemsize, psutil.virtual_memory().total
        if need > limit:
            raise InputError(
                f"{member} needs {need / 1e9:,.0f} GB; there are {limit / 1e9:,.0f} GB"
            )
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
