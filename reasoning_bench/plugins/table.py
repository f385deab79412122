"""The tasks, or the architectures, that one command knows, by name."""

import copy
import inspect
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.task import Task
from reasoning_bench.errors import InputError, unknown
from reasoning_bench.specs.parameters import fields_of, is_required
from reasoning_bench.specs.syntax import normal_name, parse

logger = logging.getLogger(__name__)

P = TypeVar("P", Task, Architecture)
BUILT_IN = "built-in"  # the origin of the plugins that come with the package
_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,63}")


@dataclass(frozen=True)
class Entry(Generic[P]):
    """A registered class, with its normalised name and the place that it came from."""

    name: str
    cls: type[P]
    origin: str


class PluginTable(Generic[P]):
    """The plugins of one kind, by name. `noun` is what messages call that kind."""

    def __init__(self, base: type[P], noun: str) -> None:
        self.base: type[P] = base
        self.noun = noun
        self.entries: dict[str, Entry[P]] = {}
        # The names of the built-ins that give way to a user's plugin of the same name.
        self.replaceable: set[str] = set()
        self._default_specs: dict[str, list[str]] = {}  # those of the default suite, by name

    def add(self, cls: object, origin: str) -> Entry[P]:
        """Register a class under its name. Adding the same class again changes nothing."""
        if not (isinstance(cls, type) and issubclass(cls, self.base)):
            raise InputError(f"expected a subclass of rb.{self.base.__name__}, not {cls!r}")
        name = self._checked_name(cls)
        _check_is_dataclass(cls)

        known = self.entries.get(name)
        if known is not None:
            if known.cls is cls:
                return known
            if name not in self.replaceable:
                raise InputError(
                    f"the {self.noun} name {name!r} is taken ({known.origin}); give "
                    f"{cls.__name__} another"
                )
            logger.warning(
                "The %s %r (%s) takes the place of the built-in one.", self.noun, name, origin
            )
            self.replaceable.remove(name)

        self.entries[name] = Entry(name, cls, origin)
        return self.entries[name]

    def find(self, name: str) -> Entry[P]:
        """Look up a normalised name, or raise an error that suggests the nearest one."""
        if name not in self.entries:
            advice = "See `reasoning-bench list`, or load your own with --plugin."
            raise unknown(self.noun, name, self.entries, advice)
        return self.entries[name]

    def defaults(self) -> list[str]:
        """List the default suite's specs, and the user's own plugins that need no parameters."""
        specs = []
        for entry in self.entries.values():
            if entry.name in self._default_specs:
                specs += self._default_specs[entry.name]
            elif entry.origin != BUILT_IN and not needs_parameters(entry.cls):
                specs.append(entry.name)
        return specs

    def set_defaults(self, specs: Iterable[str]) -> None:
        """Take these specs as the default suite's."""
        by_name: dict[str, list[str]] = {}
        for spec in specs:
            entry = self.find(parse(spec).name)
            by_name.setdefault(entry.name, []).append(spec)
        self._default_specs = by_name

    def make_others_replaceable(self, but: str = "") -> None:
        """Let the plugins outside the default suite give way to later ones of the same name."""
        for entry in self.entries.values():
            if entry.name not in self._default_specs and entry.name != but:
                self.replaceable.add(entry.name)

    def copy(self) -> Self:
        """Make a table with the same content, which changes to this one do not reach."""
        table = copy.copy(self)
        table.entries = dict(self.entries)
        table.replaceable = set(self.replaceable)
        return table

    def _checked_name(self, cls: type) -> str:
        name = getattr(cls, "name", None)
        if not isinstance(name, str) or not _NAME.fullmatch(normal_name(name)):
            raise InputError(
                f"{cls.__name__} needs a name of at most 64 letters, digits, hyphens and dots, "
                f'as in name = "my-{self.noun}"; it has {name!r}'
            )
        return normal_name(name)


def needs_parameters(cls: type) -> bool:
    """Tell whether a plugin has a parameter without a default, so its name alone is no spec."""
    return any(is_required(field) for field in fields_of(cls).values())


def _check_is_dataclass(cls: type) -> None:
    """Refuse a class that annotates parameters but lacks the decorator that makes them fields."""
    annotated = set(inspect.get_annotations(cls)) - {"name"}
    is_decorated = "__dataclass_fields__" in vars(cls)
    if annotated and not is_decorated and not fields_of(cls):
        raise InputError(f"{cls.__name__} has parameters, so it needs @dataclass(frozen=True)")
