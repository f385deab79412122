"""Writing files without losing any: each is whole or absent, and inputs can be told apart."""

import errno
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reasoning_bench.errors import InputError

_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write to a temporary file beside `path`, and rename it once all of it is on the disk."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def files_opened() -> Iterator[set[str]]:
    """Collect the path of every file that Python opens meanwhile, also for a plugin."""
    paths: set[str] = set()
    is_watching = True

    def on_event(event: str, arguments: tuple[object, ...]) -> None:
        if is_watching and event == "open" and isinstance(arguments[0], str | Path):
            paths.add(os.path.abspath(arguments[0]))

    sys.addaudithook(on_event)  # Python has no way to take one away again
    try:
        yield paths
    finally:
        is_watching = False


def unwritable(path: Path, error: OSError) -> InputError:
    """Make the error that tells the user why a path cannot be written."""
    if error.errno in _DISK_IS_FULL:
        return InputError(
            f"cannot write {path}: the disk is full ({error.strerror}). Earlier results are whole; "
            "make room, and the same command goes on from there."
        )
    if isinstance(error, FileExistsError):
        return InputError(f"cannot write {path}: a file is in the way")
    return InputError(f"cannot write {path}: {error.strerror}")
