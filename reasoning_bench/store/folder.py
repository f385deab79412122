"""A results folder. Only the main process writes to it, and only whole files."""

import hashlib
import json
import logging
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import safetensors.numpy
from filelock import FileLock, Timeout

from reasoning_bench.errors import InputError
from reasoning_bench.files import unwritable, write_atomically
from reasoning_bench.store.base import FORMAT, Stored
from reasoning_bench.store.manifest import Manifest, relabel
from reasoning_bench.store.reading import Damaged, read_json, read_manifest, read_record
from reasoning_bench.store.record import Record
from reasoning_bench.store.spec import CellSpec

logger = logging.getLogger(__name__)

T = TypeVar("T")
MARKER = "reasoning-bench.json"
CHECKSUM_BYTES = 32  # at the end of a checkpoint
TWO_HASHES = re.compile(rb"[0-9a-f]{64} [0-9a-f]{64}")


class DataHashes(NamedTuple):
    """The two hashes of a seed's ordinary splits, as `CellSpec` has them."""

    data: str
    inputs: str


class Folder:
    """The cells and manifests under one `--out`."""

    def __init__(self, root: Path) -> None:
        """Refuse a folder of a newer format. Nothing is written before `create`."""
        self.root = root
        self.damaged: dict[Path, str] = {}  # the files found so far, with what is wrong
        self._listings: dict[Path, list[Path]] = {}  # of each task's folder, when first looked at
        self._paths: dict[Path, dict[str, Path]] = {}  # by key, for each architecture and seed
        self._read(root / MARKER, read_json, "It is written again")

    def create(self) -> None:
        """Make the folder if it is missing, and see that it can be written to."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.root).close()
        except OSError as error:
            raise unwritable(self.root, error) from None
        marker = json.dumps({"format": FORMAT}).encode()
        if _bytes(self.root / MARKER) != marker:
            write_atomically(self.root / MARKER, marker)

    def records(self) -> list[Record]:
        """Read every whole cell, with the labels of the last run that asked for it."""
        records = self._read_all("cells/*/*.json", read_record)
        relabel(records, self.manifests())
        return records

    def manifests(self) -> list[Manifest]:
        """Read the manifest of every run, oldest first."""
        manifests = self._read_all("manifests/*.json", read_manifest)
        return sorted(manifests, key=lambda manifest: manifest.started)

    def find(self, spec: CellSpec) -> Record | None:
        """Read the cell of this spec, if it is stored and whole."""
        record = self._read(self.path(spec), read_record, "Its cell is trained again")
        if record is None or record.spec.key != spec.key:
            return None
        has_weights = record.status == "done" and _weights_path(record).exists()
        if has_weights and self.weights(record) is None:
            return None
        return record

    def has_cells(self, task_name: str, seed: int) -> bool:
        """Tell whether any cell of this task and seed is stored."""
        return any((self.root / "cells" / _safe(task_name)).glob(f"*_{seed}_*.json"))

    def path(self, spec: CellSpec) -> Path:
        """Give the JSON file that holds this cell, or that will."""
        path = self._new_path(spec, ".json")
        if path.exists():
            return path
        # Earlier formats named a cell's file by another hash.
        return self._paths_beside(path).get(spec.key, path)

    def save(
        self, record: Record, weights: bytes | None = None, shared_weights: bytes | None = None
    ) -> None:
        """Write a cell. The JSON comes last, so that a cell which has one has its weights too."""
        record.path = self.path(record.spec)
        if weights is not None:
            write_atomically(_weights_path(record), weights)
            record.weights_sha256 = hashlib.sha256(weights).hexdigest()
        if shared_weights is not None:
            record.shared_sha256 = hashlib.sha256(shared_weights).hexdigest()
            write_atomically(self._shared_path(record), shared_weights)
        _write_json(record.path, record)

    def save_manifest(self, manifest: Manifest) -> None:
        """Write a run's manifest, in place of what that run wrote before."""
        day = manifest.started.partition("T")[0]
        _write_json(self.root / "manifests" / f"{day}_{manifest.name}.json", manifest)

    def save_source(self, path: str, content: bytes) -> None:
        """Keep the copy of a config or of a plugin's file, unless it is there already."""
        if self.source(path) != content:
            write_atomically(self.root / path, content)

    def source(self, path: str) -> bytes | None:
        """Read such a copy, if it is there."""
        return _bytes(self.root / path)

    def weights(self, record: Record) -> bytes | None:
        """Read a cell's weights, or its predictions if they were made elsewhere."""
        parts = []
        for path, sha256 in self.weight_files(record).items():
            content = _bytes(path)
            if content is None:
                return None
            if hashlib.sha256(content).hexdigest() != sha256:
                self._warn(path, "its checksum is wrong", "Its cell is trained again")
                return None
            parts.append(content)
        if len(parts) == 1:
            return parts[0]
        own, shared = map(safetensors.numpy.load, parts)
        return safetensors.numpy.save(own | shared)

    def required_weights(self, record: Record) -> bytes:
        """Read a cell's weights, or raise an error that names their files."""
        weights = self.weights(record)
        if weights is None:
            files = " or ".join(map(str, self.weight_files(record)))
            raise InputError(f"{files} is missing or damaged")
        return weights

    def weight_files(self, record: Record) -> dict[Path, str | None]:
        """List the files that hold a cell's weights, each with the checksum that it should have."""
        files = {_weights_path(record): record.weights_sha256}
        if record.shared_sha256 is not None:
            files[self._shared_path(record)] = record.shared_sha256
        return files

    def checkpoint(self, spec: CellSpec) -> bytes | None:
        """Read the checkpoint of an unfinished cell, if it has a whole one."""
        path = self._new_path(spec, ".checkpoint")
        content = _bytes(path)
        if content is None:
            return None
        state = content[:-CHECKSUM_BYTES]
        if hashlib.sha256(state).digest() != content[-CHECKSUM_BYTES:]:
            self._warn(path, "its checksum is wrong", "Its cell starts over")
            return None
        return state

    def save_checkpoint(self, spec: CellSpec, state: bytes) -> None:
        """Write a cell's checkpoint, followed by its checksum."""
        checksum = hashlib.sha256(state).digest()
        write_atomically(self._new_path(spec, ".checkpoint"), state + checksum)

    def drop_checkpoint(self, spec: CellSpec) -> None:
        """Remove a cell's checkpoint, if it has one."""
        self._new_path(spec, ".checkpoint").unlink(missing_ok=True)

    def data_hashes(self, data_key: str) -> DataHashes | None:
        """Look up the hashes of the data that a key describes, if it was ever drawn here."""
        content = _bytes(self.root / "data" / data_key)
        if content is None or not TWO_HASHES.fullmatch(content):
            return None
        return DataHashes(*content.decode().split())

    def save_data_hashes(self, data_key: str, hashes: DataHashes) -> None:
        """Keep the hashes of some data, so that its cells can be found without drawing it."""
        if self.data_hashes(data_key) != hashes:
            write_atomically(self.root / "data" / data_key, " ".join(hashes).encode())

    @contextmanager
    def claim(self, spec: CellSpec) -> Iterator[bool]:
        """Lock a cell, and yield whether that worked. The system frees a dead process's lock."""
        cell = self._new_path(spec, "")
        path = self.root / "locks" / f"{cell.name}.lock"
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        except OSError as error:
            raise unwritable(path, error) from None
        try:
            for leftover in cell.parent.glob(f".{cell.name}.*.tmp"):
                leftover.unlink(missing_ok=True)
            yield True
        finally:
            lock.release()

    def _new_path(self, spec: CellSpec, suffix: str) -> Path:
        name = f"{_safe(spec.architecture.name)}_{spec.seed}_{spec.key[:16]}{suffix}"
        return self.root / "cells" / _safe(spec.task.name) / name

    def _shared_path(self, record: Record) -> Path:
        return self.root / "shared" / f"{_safe(str(record.shared_sha256))[:16]}.safetensors"

    def _paths_beside(self, path: Path) -> dict[str, Path]:
        """Find the files of the same task, architecture and seed, by the keys of their cells."""
        prefix = path.name.rpartition("_")[0] + "_"
        group = path.with_name(prefix)
        if group not in self._paths:
            if path.parent not in self._listings:
                self._listings[path.parent] = sorted(path.parent.glob("*.json"))
            paths = {}
            for other in self._listings[path.parent]:
                if other.name.startswith(prefix):
                    with suppress(Damaged):  # it is named when the folder is reported
                        paths[read_record(other, _bytes(other) or b"").spec.key] = other
            self._paths[group] = paths
        return self._paths[group]

    def _read_all(self, pattern: str, parse: Callable[[Path, bytes], T]) -> list[T]:
        paths = sorted(self.root.glob(pattern))
        found = [self._read(path, parse, "It is left out") for path in paths]
        return [stored for stored in found if stored is not None]

    def _read(self, path: Path, parse: Callable[[Path, bytes], T], consequence: str) -> T | None:
        """Return None for a file that is missing, and also for one that is damaged."""
        content = _bytes(path)
        if content is None:
            return None
        try:
            return parse(path, content)
        except Damaged as error:
            self._warn(path, str(error), consequence)
            return None

    def _warn(self, path: Path, reason: str, consequence: str) -> None:
        if path not in self.damaged:
            self.damaged[path] = reason
            logger.warning("%s is damaged: %s. %s.", path, reason, consequence)


def _weights_path(record: Record) -> Path:
    return record.path.with_suffix(".safetensors")


def _bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _write_json(path: Path, stored: Stored) -> None:
    # Escaped to ASCII, since a path or an error may hold bytes that are not UTF-8.
    text = json.dumps(stored.model_dump(), indent=1)
    write_atomically(path, text.encode() + b"\n")


def _safe(name: str) -> str:
    """Keep a name's letters, digits and hyphens, so that it cannot lead out of the folder."""
    return re.sub(r"[^a-z0-9-]", "-", name)[:64]
