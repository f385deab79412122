"""The two exceptions that users meet, and the wording of their messages."""

import difflib
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_CORE = Path(__file__).resolve().parent
_BUILT_IN = (_CORE / "tasks", _CORE / "architectures")
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_LIBRARIES = {"numba", "numpy", "pluggy", "pydantic", "scipy", "torch", "torch_geometric"}


class InputError(ValueError):
    """A request that cannot be carried out. The message names the cause and the way out."""


class Unsupported(Exception):
    """Raised by an architecture to decline a task or a batch. Tables show it as "n/a"."""


def unknown(kind: str, name: object, known: Iterable[str], advice: str = "") -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    choices = sorted(known)
    prefixed = [one for one in choices if one.partition("-")[2] == name]
    close = prefixed or difflib.get_close_matches(str(name), choices, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    advice = advice or (f"Choose from: {', '.join(choices)}." if choices else "There are none.")
    return InputError(f"unknown {kind} {name!r}.{guess} {advice}")


def is_plugin_code(filename: str) -> bool:
    """Whether a file is a plugin's own, and not the core's, Python's or a numerical library's."""
    if filename.startswith("<") or not filename.endswith(".py"):
        return False
    path = Path(filename).resolve()
    if path.is_relative_to(_CORE):
        return any(map(path.is_relative_to, _BUILT_IN))
    for folder in ("site-packages", "dist-packages"):
        if folder in path.parts:
            return path.parts[path.parts.index(folder) + 1] not in _LIBRARIES
    return not path.is_relative_to(_STANDARD_LIBRARY)


def describe(error: BaseException) -> str:
    """An exception in one line, with the innermost file and line that belong to a plugin."""
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_plugin_code(frame.filename):
            return f"{text} ({frame.filename}, line {frame.lineno})"
    return text


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Turn whatever a plugin raises into an `InputError` that points at the plugin."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{culprit}: {describe(error)}") from error
