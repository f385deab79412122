"""The registry: every task and architecture that one command knows, and where each came from."""

import dataclasses
import importlib
import inspect
import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from os.path import expanduser
from pathlib import Path
from typing import Any, Generic, TypeVar

import pluggy

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.suite import Suite
from reasoning_bench.contracts.task import Task
from reasoning_bench.errors import InputError, blamed_on, describe, unknown
from reasoning_bench.plugins import hooks
from reasoning_bench.plugins.loading import load_file
from reasoning_bench.specs.parameters import fields_of
from reasoning_bench.specs.syntax import normal_name

logger = logging.getLogger(__name__)

P = TypeVar("P", Task, Architecture)
BUILT_IN = "built-in"
DEFAULT_SUITE = "core"
NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,63}")
_TRACKERS = ("epoch_finished", "cell_finished")
_HOOKS = ("register_tasks", "register_architectures", "register_suites", *_TRACKERS)


@dataclass(frozen=True)
class Entry(Generic[P]):
    name: str
    cls: type[P]
    origin: str


class PluginTable(Generic[P]):
    """The plugins of one kind, by name."""

    def __init__(self, base: type[P], noun: str) -> None:
        self.base: type[P] = base
        self.noun = noun
        self.entries: dict[str, Entry[P]] = {}
        # Built-ins outside the default suite came later, and must not break a user's plugin.
        self.replaceable: set[str] = set()

    def add(self, cls: Any, origin: str) -> Entry[P]:
        entry = Entry(self._name_of(cls), cls, origin)
        known = self.entries.setdefault(entry.name, entry)
        if known.cls is not cls and entry.name in self.replaceable:
            logger.warning(
                "The %s %r (%s) takes the place of the built-in one.", self.noun, entry.name, origin
            )
            self.replaceable.remove(entry.name)
            known = self.entries[entry.name] = entry
        if known.cls is not cls:
            raise InputError(
                f"the {self.noun} name {entry.name!r} is taken ({known.origin}); give "
                f"{cls.__name__} another"
            )
        return known

    def find(self, name: str) -> Entry[P]:
        if name not in self.entries:
            advice = "See `reasoning-bench list`, or load your own with --plugin."
            raise unknown(self.noun, name, self.entries, advice)
        return self.entries[name]

    def defaults(self) -> list[str]:
        """Those of the default suite and the user's own, if they need no parameters."""
        usual = (one for name, one in self.entries.items() if name not in self.replaceable)
        return [one.name for one in usual if not needs_parameters(one.cls)]

    def _name_of(self, cls: Any) -> str:
        if not (isinstance(cls, type) and issubclass(cls, self.base)):
            raise InputError(f"expected a subclass of rb.{self.base.__name__}, not {cls!r}")
        name = getattr(cls, "name", None)
        if not isinstance(name, str) or not NAME.fullmatch(normal_name(name)):
            raise InputError(
                f"{cls.__name__} needs a name of at most 64 letters, digits, hyphens and dots, "
                f'as in name = "my-{self.noun}"; it has {name!r}'
            )
        annotated = set(inspect.get_annotations(cls)) - {"name"}
        if annotated and "__dataclass_fields__" not in vars(cls) and not fields_of(cls):
            raise InputError(f"{cls.__name__} has parameters, so it needs @dataclass(frozen=True)")
        return normal_name(name)


class Registry:
    """Built-ins, installed entry points, then `plugins`: file paths, classes or hook holders."""

    def __init__(self, plugins: Iterable[object] | Path | type = ()) -> None:
        self.tasks = PluginTable(Task, "task")
        self.architectures = PluginTable(Architecture, "architecture")
        self.suites: dict[str, Suite] = {}
        self.broken: dict[str, str] = {}  # installed plugins that did not load, with the errors
        self._manager = _manager()
        self._collect(_built_ins(), BUILT_IN)
        self.suites = {DEFAULT_SUITE: (default := self.suites[DEFAULT_SUITE])} | self.suites
        self.built_in_suites = list(self.suites)
        for table, kept in (
            (self.tasks, default.tasks),
            (self.architectures, default.architectures),
        ):
            table.replaceable = set(table.defaults()) - set(kept)
        self._load_installed()
        for plugin in [plugins] if isinstance(plugins, str | Path | type) else plugins:
            self.load(plugin)

    def load(self, plugin: object) -> None:
        for table in (self.tasks, self.architectures):
            if isinstance(plugin, type) and issubclass(plugin, table.base):
                table.add(plugin, "Python")
                return
        if isinstance(plugin, str | Path):
            origin, plugin = str(plugin), load_file(Path(expanduser(plugin)))
        else:
            origin = getattr(plugin, "__name__", type(plugin).__name__)
        with blamed_on(f"the plugin {origin}"):
            self._register(plugin, origin)

    def suite(self, name: str) -> Suite:
        if normal_name(name) not in self.suites:
            raise unknown("suite", name, self.suites)
        return self.suites[normal_name(name)]

    def notify(self, hook: str, **arguments: Any) -> None:
        """Call the trackers. One that fails is dropped, as it must not cost a result."""
        caller = getattr(self._manager.hook, hook)
        try:
            caller(**arguments)
        except Exception as error:  # from a wrapper, since the others are guarded
            for tracker in caller.get_hookimpls():
                if tracker.wrapper or tracker.hookwrapper:
                    self._turn_off(tracker, error)

    def _guard(self, tracker: pluggy.HookImpl) -> None:
        """Pluggy stops at the first error, and the trackers after it would miss the call."""
        function = tracker.function

        def guarded(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except Exception as error:
                self._turn_off(tracker, error)

        tracker.function = guarded  # type: ignore[misc]

    def _turn_off(self, tracker: pluggy.HookImpl, error: Exception) -> None:
        logger.warning("A tracker failed and is now off: %s", describe(error))
        self._manager.unregister(name=tracker.plugin_name)

    def _load_installed(self) -> None:
        for point in entry_points(group=hooks.PROJECT):
            origin = f"package {point.dist.name}" if point.dist else point.name
            before = dict(self.tasks.entries), dict(self.architectures.entries), dict(self.suites)
            try:
                self._register(point.load(), origin)
            except (Exception, SystemExit) as error:
                self.tasks.entries, self.architectures.entries, self.suites = before
                self.broken[point.name] = describe(error)
                logger.warning(
                    "The plugin %r (%s) is left out: %s", point.name, origin, describe(error)
                )

    def _add_suite(self, suite: object) -> None:
        if not isinstance(suite, Suite):
            raise InputError(f"expected an rb.Suite, not {suite!r}")
        if isinstance(suite.tasks, str) or not (suite.tasks and suite.architectures):
            raise InputError(
                f"the suite {suite.name!r} needs a list of tasks, and one of architectures"
            )
        if suite.weights and (
            set(suite.weights) != set(suite.tasks) or min(suite.weights.values()) < 1
        ):
            raise InputError(
                f"the suite {suite.name!r} needs a weight of 1 or more for each task, or none"
            )
        if self.suites.setdefault(normal_name(suite.name), suite) is not suite:
            raise InputError(f"the suite name {suite.name!r} is taken; choose another")

    def _register(self, plugin: object, origin: str) -> None:
        if self._manager.is_registered(plugin) or _built_ins().is_registered(plugin):
            return
        alone = _manager()  # so that what its hooks return can be credited to it
        marked = [name for name in dir(plugin) if alone.parse_hookimpl_opts(plugin, name)]
        alone.register(plugin)
        for name, caller in vars(alone.hook).items():
            if not caller.has_spec():
                raise unknown("hook", name, _HOOKS)
        for name in _HOOKS:
            if hasattr(plugin, name) and name not in marked:
                raise InputError(f"{name} needs the decorator @rb.hookimpl")
        found = self._collect(alone, origin)
        if not found and not any(getattr(alone.hook, name).get_hookimpls() for name in _TRACKERS):
            raise InputError(
                "it registers nothing. Add a function register_tasks or register_architectures, "
                "decorated with @rb.hookimpl, that returns a list of classes."
            )
        self._manager.register(plugin, name=str(id(plugin)))
        for name in _TRACKERS:
            for tracker in getattr(self._manager.hook, name).get_hookimpls():
                if tracker.plugin is plugin and not (tracker.wrapper or tracker.hookwrapper):
                    self._guard(tracker)

    def _collect(self, manager: pluggy.PluginManager, origin: str) -> int:
        """Add the tasks, architectures and suites of a manager's plugins, and count them."""
        found = 0
        for table, hook in ((self.tasks, _HOOKS[0]), (self.architectures, _HOOKS[1])):
            for result in getattr(manager.hook, hook)():
                for cls in [result] if isinstance(result, type) else result:
                    table.add(cls, origin)
                    found += 1
        for result in manager.hook.register_suites():
            for suite in [result] if isinstance(result, Suite) else result:
                self._add_suite(suite)
                found += 1
        return found


def needs_parameters(cls: type) -> bool:
    """Whether a plugin has a parameter without a default, so that its name alone is no spec."""
    missing = dataclasses.MISSING
    return any(one.default is missing is one.default_factory for one in fields_of(cls).values())


@cache
def _built_ins() -> pluggy.PluginManager:
    manager = _manager()
    for package in ("reasoning_bench.tasks", "reasoning_bench.architectures"):
        folder = Path(importlib.import_module(package).__path__[0])
        for path in sorted(folder.rglob("[!_]*.py"), reverse=True):  # pluggy calls the last first
            module = ".".join([package, *path.relative_to(folder).with_suffix("").parts])
            manager.register(importlib.import_module(module))
    return manager


def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    return manager
