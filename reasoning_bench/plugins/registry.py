"""The registry: the tasks, architectures, suites, defaults and trackers that one command knows."""

import logging
from collections.abc import Iterable, Mapping
from importlib.metadata import EntryPoint, entry_points
from os.path import expanduser
from pathlib import Path
from types import ModuleType

import pluggy

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.defaults import Defaults
from reasoning_bench.contracts.suite import Suite
from reasoning_bench.contracts.task import Task
from reasoning_bench.errors import InputError, blamed_on, describe, unknown
from reasoning_bench.plugins import hooks
from reasoning_bench.plugins.loading import load_file
from reasoning_bench.plugins.managers import built_in_manager, manager_for
from reasoning_bench.plugins.table import BUILT_IN, PluginTable
from reasoning_bench.plugins.trackers import Trackers, has_trackers
from reasoning_bench.specs.syntax import normal_name, parse

logger = logging.getLogger(__name__)


class Registry:
    """Loads the built-ins, then the installed packages, then `plugins`.

    Each of `plugins` is the path of a file, a task or architecture class, or an object with hooks.
    """

    defaults: Defaults  # those of the last plugin that gave any

    def __init__(self, plugins: Iterable[object] | Path | type = ()) -> None:
        self.tasks = PluginTable(Task, "task")
        self.architectures = PluginTable(Architecture, "architecture")
        self.suites: dict[str, Suite] = {}
        self.built_in_suites: list[str] = []
        self.trained: dict[str, Path] = {}  # the folders of trained networks, by name
        self.broken: dict[str, str] = {}  # installed plugins that did not load, with the errors
        self.files: dict[str, ModuleType] = {}  # the plugin files, by their paths as given
        self._trackers = Trackers()
        self._loaded: list[object] = []

        self._load_built_ins()
        for entry_point in entry_points(group=hooks.PROJECT):
            self._load_installed(entry_point)
        if isinstance(plugins, str | Path | type):
            plugins = [plugins]
        for plugin in plugins:
            self.load(plugin)

    def load(self, plugin: object) -> None:
        """Add a file, a task or architecture class, or an object with hooks."""
        if isinstance(plugin, type) and issubclass(plugin, Task):
            self.tasks.add(plugin, "Python")
            return
        if isinstance(plugin, type) and issubclass(plugin, Architecture):
            self.architectures.add(plugin, "Python")
            return

        if isinstance(plugin, str | Path):
            origin = str(plugin)
            plugin = load_file(Path(expanduser(plugin)))
            self.files[origin] = plugin
        else:
            origin = getattr(plugin, "__name__", type(plugin).__name__)
        with blamed_on(f"the plugin {origin}"):
            self._register(plugin, origin)

    def suite(self, name: str) -> Suite:
        """Look up a suite, or raise an error that lists those there are."""
        if normal_name(name) not in self.suites:
            raise unknown("suite", name, self.suites)
        return self.suites[normal_name(name)]

    def is_trained(self, name: str) -> bool:
        """Tell whether this names a trained network. An architecture of the same name wins."""
        return name in self.trained and name not in self.architectures.entries

    def notify(self, hook: str, **arguments: object) -> None:
        """Call the trackers. One that fails is dropped, as it must not cost a result."""
        self._trackers.notify(hook, **arguments)

    def _load_built_ins(self) -> None:
        manager = built_in_manager()
        self._collect(manager, BUILT_IN)
        self._set_defaults(manager.hook.register_defaults(current=None))

        # The default suite comes first wherever suites are listed.
        default_suite = normal_name(self.defaults.suite)
        self.suites = {default_suite: self.suites[default_suite]} | self.suites
        self.built_in_suites = list(self.suites)

        # Built-ins outside the default suite came later, and must not break a user's plugin.
        self.tasks.make_others_replaceable(but=self.defaults.file_task)
        self.architectures.make_others_replaceable()

    def _load_installed(self, entry_point: EntryPoint) -> None:
        """Load an installed package's plugin. If it fails, leave out all that it registered."""
        origin = entry_point.name
        if entry_point.dist:
            origin = f"package {entry_point.dist.name}"

        tasks_before = self.tasks.copy()
        architectures_before = self.architectures.copy()
        suites_before = dict(self.suites)
        try:
            self._register(entry_point.load(), origin)
        except (Exception, SystemExit) as error:
            self.tasks = tasks_before
            self.architectures = architectures_before
            self.suites = suites_before
            reason = describe(error)
            self.broken[entry_point.name] = reason
            logger.warning("The plugin %r (%s) is left out: %s", entry_point.name, origin, reason)

    def _register(self, plugin: object, origin: str) -> None:
        """Take in all that an object's hooks offer, unless the object is known already."""
        if plugin in self._loaded or built_in_manager().is_registered(plugin):
            return
        manager = manager_for(plugin)
        count = self._collect(manager, origin)
        defaults = manager.hook.register_defaults(current=self.defaults)
        if defaults is not None:
            self._set_defaults(defaults)
        elif count == 0 and not has_trackers(manager):
            raise InputError(
                "it registers nothing. Add a function register_tasks or register_architectures, "
                "decorated with @rb.hookimpl, that returns a list of classes."
            )
        self._trackers.add(plugin)
        self._loaded.append(plugin)

    def _collect(self, manager: pluggy.PluginManager, origin: str) -> int:
        """Add all that a manager's plugins offer by name, and count it."""
        tasks = _flattened(manager.hook.register_tasks())
        for task in tasks:
            self.tasks.add(task, origin)

        architectures = _flattened(manager.hook.register_architectures())
        for architecture in architectures:
            self.architectures.add(architecture, origin)

        suites = _flattened(manager.hook.register_suites())
        for suite in suites:
            self._add_suite(suite)

        trained: dict[str, Path] = {}
        for folders in manager.hook.register_trained():
            if not isinstance(folders, Mapping):
                raise InputError(f"register_trained must map names to folders, not {folders!r}")
            trained |= {normal_name(name): Path(folder) for name, folder in folders.items()}
        self.trained |= trained

        return len(tasks) + len(architectures) + len(suites) + len(trained)

    def _add_suite(self, suite: object) -> None:
        if not isinstance(suite, Suite):
            raise InputError(f"expected an rb.Suite, not {suite!r}")
        if isinstance(suite.tasks, str) or not suite.tasks or not suite.architectures:
            raise InputError(
                f"the suite {suite.name!r} needs a list of tasks, and one of architectures"
            )
        if suite.weights:
            weighs_each_task = set(suite.weights) == set(suite.tasks)
            if not weighs_each_task or min(suite.weights.values()) < 1:
                raise InputError(
                    f"the suite {suite.name!r} needs a weight of 1 or more for each task, or none"
                )
        known = self.suites.setdefault(normal_name(suite.name), suite)
        if known is not suite:
            raise InputError(f"the suite name {suite.name!r} is taken; choose another")

    def _set_defaults(self, defaults: object) -> None:
        """Adopt these defaults, once all that they name is found among the plugins so far."""
        if not isinstance(defaults, Defaults):
            raise InputError(f"expected an rb.Defaults, not {defaults!r}")
        for key in ("architectures", "families", "unsearched_families"):
            value = getattr(defaults, key)
            if isinstance(value, str):
                raise InputError(f"the default {key} must be a list, as in [{value!r}]")
        if not defaults.architectures:
            raise InputError("the defaults need at least one architecture")

        for spec in defaults.architectures:
            self.architectures.find(parse(spec).name)
        self.tasks.find(defaults.file_task)
        suite = self.suite(defaults.suite)
        self.tasks.set_defaults(suite.tasks)
        self.architectures.set_defaults(suite.architectures)
        self.defaults = defaults


def _flattened(results: Iterable[type | Suite | Iterable[object]]) -> list[object]:
    """Join what several hooks returned. A hook may return one class or suite without a list."""
    items: list[object] = []
    for result in results:
        if isinstance(result, type | Suite):
            items.append(result)
        else:
            items.extend(result)
    return items
