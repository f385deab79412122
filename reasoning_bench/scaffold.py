"""What `new` writes: a plugin that works as it stands, as one file or as a package."""

import keyword
import re
import sys
from collections.abc import Mapping
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.files import unwritable
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.syntax import normal_name

KINDS = ("task", "architecture")
_NAME = re.compile(r"[a-z]([a-z0-9-]{0,62}[a-z0-9])?")


def new(kind: str, name: str, package: bool = False) -> str:
    """Write a plugin that works as it stands into the working directory, never over anything.

    Args:
        kind: "task" or "architecture".
        name: What specs will call it, and the name of its file or folder.
        package: Whether to write an installable package in place of one file.

    Returns:
        What was written, and the commands to run next.

    Raises:
        InputError: If the name is taken, or cannot be that of a plugin.

    Example:
        >>> rb.new("task", "mine").splitlines()[0]
        'Wrote mine.py. Next:'
    """
    return scaffold(kind, name, package, Path())


def scaffold(kind: str, given_name: str, package: bool, folder: Path) -> str:
    """Write a new plugin into a folder, and return what to do next."""
    kind = _checked_kind(kind)
    stem = given_name.removesuffix(".py")
    name = normal_name(stem)
    if not _NAME.fullmatch(name):
        raise InputError(
            f"a name is a letter, then letters, digits and hyphens, not {given_name!r}"
        )

    target = folder / stem if package else folder / f"{stem}.py"
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} exists, and `new` never overwrites; choose another name")
    _check_name_is_free(kind, name)
    if not package and _is_module(stem):
        raise InputError(f"{target} would hide the Python module {stem!r}; choose another name")

    module = f"reasoning_bench_{name.replace('-', '_')}"
    if package:
        templates = {
            target / f"{module}.py": kind,
            target / "pyproject.toml": "pyproject",
            target / "tests" / f"test_{module}.py": "test",
        }
    else:
        templates = {target: kind}
    words = {"name": name, "kind": kind, "module": module, "title": _class_name(name)}
    for path, template in templates.items():
        _write_template(path, template, words)

    written = ", ".join(str(path) for path in templates)
    commands = _next_commands(kind, name, package, target)
    return "\n  ".join([f"Wrote {written}. Next:", *commands])


def _checked_kind(given: str) -> str:
    kind = given.lower()
    if kind == "arch":
        return "architecture"
    if kind not in KINDS:
        raise unknown("kind of plugin", kind, KINDS)
    return kind


def _check_name_is_free(kind: str, name: str) -> None:
    registry = Registry()
    table = registry.tasks if kind == "task" else registry.architectures
    if name in table.entries and name not in table.replaceable:
        origin = table.entries[name].origin
        raise InputError(f"the {kind} name {name!r} is taken ({origin}); choose another")


def _is_module(name: str) -> bool:
    """Tell whether Python or an installed package has a module of this name."""
    if name in sys.stdlib_module_names:
        return True
    spec = find_spec(name)
    return spec is not None and spec.origin is not None


def _class_name(name: str) -> str:
    class_name = name.title().replace("-", "")
    if keyword.iskeyword(class_name):  # None, True or False
        return f"{class_name}_"
    return class_name


def _write_template(path: Path, template: str, words: Mapping[str, str]) -> None:
    """Fill in a template, and write it to a file that must not exist yet."""
    template_file = files("reasoning_bench") / "templates" / f"{template}.txt"
    text = Template(template_file.read_text("utf-8")).substitute(words)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise unwritable(path, error) from None


def _next_commands(kind: str, name: str, package: bool, target: Path) -> list[str]:
    """List the commands that check the new plugin and train with it."""
    commands = []
    flags = f"--task {name}" if kind == "task" else f"--arch {name}"
    if package:
        commands.append(f"pip install -e ./{target}")
    else:
        flags = f"--plugin {target} {flags}"

    commands.append(f"reasoning-bench check {flags}")
    if kind == "task":
        commands.append(f"reasoning-bench run {flags}")
    else:
        commands.append(f"reasoning-bench run {flags} --task maxdiff")
    return commands
