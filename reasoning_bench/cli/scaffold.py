"""`new`: a plugin that works as it stands, as one file or as a package."""

import keyword
import re
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.files import unwritable
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.syntax import normal_name

KINDS = ("task", "architecture")


def scaffold(kind: str, given: str, package: bool, folder: Path) -> str:
    """Write the files, never over anything, and return what to do next."""
    kind = {"arch": "architecture"}.get(kind.lower(), kind.lower())
    if kind not in KINDS:
        raise unknown("kind of plugin", kind, KINDS)
    stem = given.removesuffix(".py")
    name = normal_name(stem)
    if not re.fullmatch(r"[a-z]([a-z0-9-]{0,62}[a-z0-9])?", name):
        raise InputError(f"a name is a letter, then letters, digits and hyphens, not {given!r}")
    target = folder / (stem if package else f"{stem}.py")
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} exists, and `new` never overwrites; choose another name")
    registry = Registry()
    table = registry.tasks if kind == "task" else registry.architectures
    if name in table.entries.keys() - table.replaceable:
        origin = table.entries[name].origin
        raise InputError(f"the {kind} name {name!r} is taken ({origin}); choose another")
    if not package and (stem in sys.stdlib_module_names or _installed(stem)):
        raise InputError(f"{target} would hide the Python module {stem!r}; choose another name")

    title = name.title().replace("-", "")
    module = f"reasoning_bench_{name.replace('-', '_')}"
    words = {
        "name": name,
        "kind": kind,
        "module": module,
        "title": title + "_" * keyword.iskeyword(title),
    }
    layout = {target: kind}
    if package:
        inside = {
            f"{module}.py": kind,
            "pyproject.toml": "pyproject",
            f"tests/test_{module}.py": "test",
        }
        layout = {target / path: template for path, template in inside.items()}
    for path, template in layout.items():
        text = (files("reasoning_bench.cli") / "templates" / f"{template}.txt").read_text("utf-8")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(Template(text).substitute(words))
        except OSError as error:
            raise unwritable(path, error) from None

    which = f"--task {name}" if kind == "task" else f"--arch {name}"
    source = "" if package else f" --plugin {target}"
    commands = [f"pip install -e ./{target}"] * package + [
        f"reasoning-bench check{source} {which}",
        f"reasoning-bench run{source} {which}" + " --task maxdiff" * (kind != "task"),
    ]
    return "\n  ".join([f"Wrote {', '.join(map(str, layout))}. Next:", *commands])


def _installed(module: str) -> bool:
    spec = find_spec(module)
    return spec is not None and spec.origin is not None
