"""A results folder. Only the main process writes to it, and only whole files."""

import hashlib
import json
import logging
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pydantic
from filelock import FileLock, Timeout

from reasoning_bench.errors import InputError
from reasoning_bench.files import unwritable, write_atomically
from reasoning_bench.store.migrations import from_format_1
from reasoning_bench.store.record import FORMAT, Record

logger = logging.getLogger(__name__)

MARKER = "reasoning-bench.json"
_DIGEST = re.compile(r"[0-9a-f]{64} [0-9a-f]{64}")


class Damaged(Exception):
    """A file is not a whole cell."""


class Folder:
    def __init__(self, root: Path) -> None:
        """Refuses a folder of a newer format. Nothing is written before `create`."""
        self.root, self._opened = root, now()
        self.damaged: set[Path] = set()  # the files found so far
        try:
            _refuse_newer(root, json.loads((root / MARKER).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except InputError:
            raise
        except (OSError, ValueError) as error:
            self._damaged(root / MARKER, error, "It is written again")

    def create(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.root).close()
        except OSError as error:
            raise unwritable(self.root, error) from None
        if self._bytes(self.root / MARKER) != (marker := json.dumps({"format": FORMAT}).encode()):
            write_atomically(self.root / MARKER, marker)

    def path(self, cell: Record, suffix: str = ".json") -> Path:
        task, architecture, identity = map(
            _safe, (cell.task_name, cell.architecture_name, cell.identity[:16])
        )
        return self.root / "cells" / task / f"{architecture}_{cell.seed}_{identity}{suffix}"

    def find(self, cell: Record) -> Record | None:
        """The stored cell of this identity, if it is whole."""
        stored = self._read(self.path(cell), "Its cell is trained again")
        if stored is None or stored.identity != cell.identity:
            return None
        has_weights = stored.status == "done" and self.path(cell, ".safetensors").exists()
        return None if has_weights and self.weights(stored) is None else stored

    def records(self) -> Iterator[Record]:
        for path in sorted(self.root.glob("cells/*/*.json")):
            if record := self._read(path, "It is left out"):
                yield record

    def has_cells(self, task_name: str, seed: int) -> bool:
        return any((self.root / "cells" / _safe(task_name)).glob(f"*_{seed}_*.json"))

    def save(self, cell: Record, weights: bytes | None) -> None:
        """The JSON comes last, so that a cell which has one has its weights too."""
        if weights is not None:
            write_atomically(self.path(cell, ".safetensors"), weights)
            cell.weights_sha256 = hashlib.sha256(weights).hexdigest()
        cell.used = self._opened
        # Escaped to ASCII, since a path or an error may hold bytes that are not UTF-8.
        write_atomically(self.path(cell), json.dumps(cell.model_dump(), indent=1).encode() + b"\n")

    def weights(self, cell: Record, path: Path | None = None) -> bytes | None:
        path = path or self.path(cell, ".safetensors")
        content = self._bytes(path)
        if content is not None and hashlib.sha256(content).hexdigest() != cell.weights_sha256:
            self._damaged(path, "its checksum is wrong", "Its cell is trained again")
            return None
        return content

    def checkpoint(self, cell: Record) -> bytes | None:
        path = self.path(cell, ".checkpoint")
        if (content := self._bytes(path)) is None:
            return None
        if hashlib.sha256(content[:-32]).digest() != content[-32:]:
            self._damaged(path, "its checksum is wrong", "Its cell starts over")
            return None
        return content[:-32]

    def save_checkpoint(self, cell: Record, state: bytes) -> None:
        write_atomically(self.path(cell, ".checkpoint"), state + hashlib.sha256(state).digest())

    def drop_checkpoint(self, cell: Record) -> None:
        self.path(cell, ".checkpoint").unlink(missing_ok=True)

    def data_digest(self, key: str) -> str | None:
        """The hashes of the data that `key` describes, if it was ever drawn for this folder."""
        digest = (self._bytes(self.root / "data" / key) or b"").decode(errors="replace")
        return digest if _DIGEST.fullmatch(digest) else None

    def note_data_digest(self, key: str, digest: str) -> None:
        if self.data_digest(key) != digest:
            write_atomically(self.root / "data" / key, digest.encode())

    @contextmanager
    def claim(self, cell: Record) -> Iterator[bool]:
        """Whether this command has the cell to itself. The system frees a dead process's lock."""
        path = self.root / "locks" / self.path(cell, ".lock").name
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        except OSError as error:
            raise unwritable(path, error) from None
        try:
            stem = self.path(cell, "")
            for leftover in stem.parent.glob(f".{stem.name}.*.tmp"):
                leftover.unlink(missing_ok=True)
            yield True
        finally:
            lock.release()

    def _read(self, path: Path, consequence: str) -> Record | None:
        if (content := self._bytes(path)) is None:
            return None
        try:
            return read_record(path, content)
        except Damaged as error:
            self._damaged(path, error, consequence)
            return None

    def _bytes(self, path: Path) -> bytes | None:
        try:
            return path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    def _damaged(self, path: Path, reason: object, consequence: str) -> None:
        if path not in self.damaged:
            self.damaged.add(path)
            logger.warning("%s is damaged: %s. %s.", path, reason, consequence)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def provenance() -> dict[str, str]:
    """The fields of a record that say when it was made, and by which command."""
    program = Path(sys.argv[0]).name.replace("__main__.py", "reasoning-bench")
    command = shlex.join([program, *sys.argv[1:]]).encode(errors="replace").decode()
    return {"command": command, "finished": now()}


def read_record(path: Path, content: bytes) -> Record:
    try:
        cell = json.loads(content)
        _refuse_newer(path, cell)
        return Record.model_validate(from_format_1(cell) if cell["format"] == 1 else cell)
    except InputError:
        raise
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise Damaged(
            f"{place}: " * bool(place) + first["msg"].removeprefix("Value error, ")
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Damaged(f"{type(error).__name__}: {error}") from None


def _safe(name: str) -> str:
    """Names cannot leave the folder: only their letters, digits and hyphens are used."""
    return re.sub(r"[^a-z0-9-]", "-", name)[:64]


def _refuse_newer(path: Path, content: object) -> None:
    found = content.get("format") if isinstance(content, dict) else None
    if not isinstance(found, int):
        raise ValueError("it names no format")
    if found > FORMAT:
        raise InputError(
            f"{path} is in format {found}, and this version reads up to format {FORMAT}. "
            "Upgrade reasoning-bench, or choose another folder."
        )
