"""Pluggy's managers, through which the hooks of the built-ins and of other plugins are called."""

import importlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pluggy

from reasoning_bench.errors import InputError, blamed_on, unknown
from reasoning_bench.plugins import hooks

_BUILT_IN_PACKAGES = ("reasoning_bench.tasks", "reasoning_bench.architectures")
# A plugin that was written before these hooks existed may have a plain function of the same name.
_MAY_BE_UNDECORATED = ("register_defaults", "register_trained")


def new_manager() -> pluggy.PluginManager:
    """Make a manager that knows the hooks and has no plugins."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    return manager


def manager_for(plugin: object) -> pluggy.PluginManager:
    """Make a manager with one plugin, so that what the hooks return can be credited to it."""
    manager = new_manager()
    _register_checked(manager, plugin, _MAY_BE_UNDECORATED)
    return manager


@cache
def built_in_manager() -> pluggy.PluginManager:
    """Import the built-in files, and give the manager that holds them all."""
    manager = new_manager()
    for package in _BUILT_IN_PACKAGES:
        # In reverse, because pluggy calls the plugin that was registered last first.
        for name in reversed(_modules_in(package)):
            module = importlib.import_module(name)
            with blamed_on(f"the built-in {name}"):
                _register_checked(manager, module)
    return manager


def implementations(manager: pluggy.PluginManager, hook: str) -> list[pluggy.HookImpl]:
    """List the functions that implement a hook in a manager's plugins."""
    caller: pluggy.HookCaller = getattr(manager.hook, hook)
    return caller.get_hookimpls()


def _modules_in(package: str) -> list[str]:
    """Name the modules in a package and its subfolders, except helpers, which start with `_`."""
    folder = Path(importlib.import_module(package).__path__[0])
    names = []
    for path in sorted(folder.rglob("[!_]*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        names.append(".".join([package, *parts]))
    return names


def _register_checked(
    manager: pluggy.PluginManager, plugin: object, may_be_undecorated: Iterable[str] = ()
) -> None:
    """Register a plugin, and refuse the two mistakes that pluggy passes over in silence."""
    manager.register(plugin)

    for name, caller in vars(manager.hook).items():
        if not caller.has_spec():
            raise unknown("hook", name, hooks.ALL_HOOKS)

    for name in hooks.ALL_HOOKS:
        if name in may_be_undecorated or not hasattr(plugin, name):
            continue
        if not manager.parse_hookimpl_opts(plugin, name):
            raise InputError(f"{name} needs the decorator @rb.hookimpl")
