"""Writing a file so that it is whole or absent, whenever the process or the disk gives out."""

import errno
import os
import uuid
from contextlib import suppress
from pathlib import Path

from reasoning_bench.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def unwritable(path: Path, error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return InputError(
            f"cannot write {path}: the disk is full ({error.strerror}). Earlier results are whole; "
            "make room, and the same command goes on from there."
        )
    reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
    return InputError(f"cannot write {path}: {reason}")
