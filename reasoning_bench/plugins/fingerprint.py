"""Which code a plugin consists of, so that an edit to any of it is noticed.

A class from a file consists of that file and the user's own modules that it imports. A class from
a script or a notebook consists of what its methods refer to, as the rest changes all the time.
What no reading of source can see is caught by `training.behaviour`, and by drawing the data.
"""

import ast
import functools
import hashlib
import sys
import types
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench.errors import is_plugin_code
from reasoning_bench.specs.parameters import as_json

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
_SEARCH_ONLY = "space"  # the method that says what to try, and has no part in a network
_WRITTEN_BY_HAND = ("__init__", "__post_init__", "__call__")


@dataclass(frozen=True)
class Source:
    """The text of a Python file, with the name of the module that it makes."""

    module: str
    path: str
    text: str
    package: bool = False


def fingerprint(cls: type, sources: Iterable[Source] | None = None) -> str:
    """Changes with the plugin's code, but not with comments, docstrings, layout or location."""
    parts = sorted(_essence(source.text) for source in sources or sources_behind(cls))
    if _is_loose(cls):
        parts += [part for part in _walk(cls, set()) if isinstance(part, str)]
    return hashlib.sha256("\n".join([cls.__qualname__, *parts]).encode()).hexdigest()


def sources_behind(cls: type) -> list[Source]:
    """The files that define a class, and those of the same author that they import anywhere."""
    names = [part.__name__ for part in _walk(cls, set()) if isinstance(part, types.ModuleType)]
    found: dict[str, Source | None] = {"__main__": None}
    while names:
        if (name := names.pop()) not in found:
            found[name] = source = _source(name, _package(cls.__module__))
            if source is not None:
                names += _imports(source.text, name if source.package else name.rpartition(".")[0])
    return [source for source in found.values() if source]


def _source(name: str, own_package: str) -> Source | None:
    """None unless the module is a plugin's own."""
    if name in sys.modules and "__source__" in (facts := vars(sys.modules[name])):
        return Source(name, facts["__file__"], facts["__source__"], "__path__" in facts)
    spec = _locate(name)
    if spec is None or not is_plugin_code(path := spec.origin or ""):
        return None
    installed = {"site-packages", "dist-packages"} & set(Path(path).parts)
    if installed and _package(name) != own_package:
        return None
    package = spec.submodule_search_locations is not None
    try:
        return Source(name, path, decode_source(Path(path).read_bytes()), package)
    except OSError:  # inside an archive, or gone since it was imported
        return None


def _locate(name: str) -> ModuleSpec | None:
    """Where a module is, without importing it or the packages above it."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if not (parent := name.rpartition(".")[0]):
        return find_spec(name)
    folders = getattr(_locate(parent), "submodule_search_locations", None)
    # By its last part alone, or a folder without __init__.py would look for its parent's module.
    return PathFinder.find_spec(name.rpartition(".")[2], list(folders)) if folders else None


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_loose(thing: Any) -> bool:
    """Whether a class or function has no place in an importable file."""
    if thing.__module__ == "__main__" or thing.__module__ not in sys.modules:
        return True
    file = getattr(sys.modules[thing.__module__], "__file__", None) or ""
    return "<locals>" in thing.__qualname__ and is_plugin_code(file)


def _walk(thing: Any, seen: set[int]) -> Iterator[str | types.ModuleType]:
    """Descriptions of loose code and the values that it uses, and the modules where it ends."""
    thing = getattr(thing, "__func__", None) or getattr(thing, "fget", None) or thing
    thing = getattr(thing, "__wrapped__", thing) if callable(thing) else thing
    if isinstance(thing, types.ModuleType):
        yield thing
    elif isinstance(thing, type | types.FunctionType):
        if not _is_loose(thing):
            yield sys.modules[thing.__module__]
        elif id(thing) not in seen:
            seen.add(id(thing))
            for part in _members(thing):
                yield from _walk(part, seen)
    elif isinstance(thing, types.CodeType):
        yield f"{thing.co_code.hex()} {thing.co_names}"
        for constant in thing.co_consts:
            yield from _walk(constant, seen)
    elif isinstance(thing, np.ndarray):
        yield hashlib.sha256(repr(thing.tolist()).encode()).hexdigest()
    elif isinstance(thing, tuple | list | dict):
        if id(thing) not in seen:
            seen.add(id(thing))
            for item in [*thing, *thing.values()] if isinstance(thing, dict) else thing:
                yield from _walk(item, seen)
            seen.remove(id(thing))
    else:
        yield repr(as_json(thing))


def _members(thing: type | types.FunctionType) -> list[Any]:
    if isinstance(thing, type):
        own = [
            value
            for name, value in vars(thing).items()
            if (not name.startswith(("__", "_abc")) and name != _SEARCH_ONLY)
            or name in _WRITTEN_BY_HAND
        ]
        return [*thing.__bases__, *own]
    used = [thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__]
    closure = [cell.cell_contents for cell in thing.__closure__ or () if cell != types.CellType()]
    return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *used, *closure]


def _names(code: types.CodeType) -> list[str]:
    inner = [one for one in code.co_consts if isinstance(one, types.CodeType)]
    return [*code.co_names, *(name for one in inner for name in _names(one))]


def _parsed(text: str) -> ast.Module:
    """A file with a syntax error stands for itself; importing it will say what is wrong."""
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.parse(f"_ = {text!r}")


@functools.cache
def _imports(text: str, package: str) -> list[str]:
    names = []
    for node in ast.walk(_parsed(text)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


@functools.cache
def _essence(text: str) -> str:
    tree = _parsed(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef) and f"self.{_SEARCH_ONLY}" not in text:
            node.body = [one for one in node.body if getattr(one, "name", "") != _SEARCH_ONLY]
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree)
