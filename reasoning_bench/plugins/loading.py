"""Loading plugin files, and carrying plugins to other processes and machines.

A worker cannot unpickle a class from a plugin file by name, since no import finds that file. So a
file travels as its source, with the user's modules that it imports, and a class from a script or a
notebook travels by value.
"""

import hashlib
import importlib
import linecache
import pickle
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from typing import Any

import cloudpickle

from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.plugins.fingerprint import Source, sources_behind

_PREFIX = "reasoning_bench_plugin_"


def load_file(path: Path) -> types.ModuleType:
    """Run a plugin file. Like a script, it can import the modules beside it."""
    try:
        text = decode_source(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the plugin {path}: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        raise InputError(f"the plugin {path} is not Python source in UTF-8") from None
    path = path.resolve()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = _PREFIX + hashlib.sha256(f"{path}\n{text}".encode()).hexdigest()[:16]
    source = Source(name, str(path), text)
    with blamed_on(f"the plugin {path.name} failed to load"), _importable(source):
        return importlib.import_module(name)


class _SourceLoader(SourceFileLoader):
    """Runs the text that was read, whatever the file holds by now."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.module, source.path)
        self.source = source

    def exec_module(self, module: types.ModuleType) -> None:
        source = self.source
        vars(module).update(__source__=source.text)
        linecache.cache[source.path] = (0, None, source.text.splitlines(True), source.path)
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))


class _Importer:
    """Finds these sources for Python's import system, and makes up any missing package above."""

    def __init__(self, *sources: Source) -> None:
        self.sources = {source.module: source for source in sources}

    def find_spec(self, name: str, path: Any = None, *_: object) -> ModuleSpec | None:
        if source := self.sources.get(name):
            return spec_from_file_location(name, source.path, loader=_SourceLoader(source))
        above = any(module.startswith(f"{name}.") for module in self.sources)
        return (
            PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
            if above
            else None
        )


@contextmanager
def _importable(*sources: Source) -> Iterator[None]:
    importer: Any = _Importer(*sources)
    sys.meta_path.append(importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)


@dataclass(frozen=True)
class PackedPlugin:
    """A task or an architecture, packed with whatever code its destination may lack."""

    sources: tuple[Source, ...]
    pickled: bytes

    @classmethod
    def pack(cls, plugin: object) -> "PackedPlugin":
        with blamed_on(f"{type(plugin).__name__} cannot be sent to a worker"):
            return cls(tuple(sources_behind(type(plugin))), cloudpickle.dumps(plugin))

    def open(self) -> Any:
        # First in line, so that the code which runs is the code that was hashed; and left in place,
        # for what the plugin imports only when it runs.
        own = [one for one in self.sources if not one.module.startswith("reasoning_bench.")]
        if missing := [one for one in own if one.module not in sys.modules]:
            sys.meta_path.insert(0, _Importer(*missing))
        return pickle.loads(self.pickled)
