"""From what a user names (a spec, a mapping, a class or an instance) to a configured plugin."""

import inspect
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field
from functools import cached_property
from typing import Any, Generic

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import TRACE_KEYS, LearningRate, Recipe
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.plugins.fingerprint import fingerprint
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.plugins.table import P, PluginTable
from reasoning_bench.specs import syntax
from reasoning_bench.specs.conversion import convert
from reasoning_bench.specs.parameters import (
    as_json,
    fields_of,
    instantiate,
    typed_values,
    values_of,
)


@dataclass(frozen=True)
class ConfiguredPlugin(Generic[P]):
    """A plugin with all its parameters."""

    name: str
    label: str  # what tables call it: the spec as the user gave it
    plugin: P
    lr: float | None = None  # an architecture's own learning rate, from its spec
    trace_keys: Mapping[str, Any] = field(default_factory=dict)  # and its own of these

    @property
    def parameters(self) -> dict[str, Any]:
        """Give the values of all the parameters, as JSON."""
        return {name: as_json(value) for name, value in values_of(self.plugin).items()}

    @cached_property
    def packed(self) -> PackedPlugin:
        """Pack the plugin for a worker."""
        return PackedPlugin.pack(self.plugin)

    @cached_property
    def code(self) -> str:
        """Hash the very text that workers are sent."""
        return fingerprint(type(self.plugin), self.packed.sources)


def is_built_in(plugin: object) -> bool:
    """Tell whether a plugin comes with the package, and so depends on nothing outside it."""
    return type(plugin).__module__.startswith("reasoning_bench.")


def changed_values(plugin: object) -> dict[str, Any]:
    """Give the parameters that differ from their defaults, as JSON."""
    changed = {}
    for name, parameter in fields_of(type(plugin)).items():
        value = as_json(getattr(plugin, name))
        if parameter.default is MISSING or as_json(parameter.default) != value:
            changed[name] = value
    return changed


def spec_of(table: PluginTable[P], given: object) -> syntax.Spec:
    """Parse what a user named. A class, or the class of an instance, is registered on the way."""
    if isinstance(given, syntax.Spec):
        return given
    if isinstance(given, type):
        name = table.add(given, "Python").name
        return syntax.Spec(name, label=name)
    if isinstance(given, table.base):
        name = table.add(type(given), "Python").name
        _refuse_arguments_that_would_be_lost(given)
        label = syntax.write(name, changed_values(given))
        return syntax.Spec(name, values_of(given), label, of_instance=True)
    return syntax.parse(given)


def choose(
    table: PluginTable[P], given: object, suggested: Mapping[str, object] | None = None
) -> ConfiguredPlugin[P]:
    """Configure the plugin that `given` names. Its own values win over the `suggested` ones."""
    spec = spec_of(table, given)
    entry = table.find(spec.name)
    merged = dict(suggested or {}) | spec.values
    values = {syntax.normal_key(key): value for key, value in merged.items()}

    with blamed_on(f"{table.noun} {spec.name!r}"):
        lr = None
        if "lr" in values and _belongs_to_recipe("lr", entry.cls):
            lr = convert("lr", values.pop("lr"), LearningRate)
        own_keys = [
            key for key in TRACE_KEYS if key in values and _belongs_to_recipe(key, entry.cls)
        ]
        trace_keys = typed_values(Recipe, {key: values.pop(key) for key in own_keys})
        plugin = instantiate(entry.cls, values)
    return ConfiguredPlugin(entry.name, spec.label, plugin, lr, trace_keys)


def as_stored(
    table: PluginTable[Architecture], name: str, parameters: Mapping[str, Any]
) -> ConfiguredPlugin[Architecture]:
    """Configure an architecture with a stored cell's parameters, which may lack the newer ones."""
    return choose(table, syntax.Spec(name, dict(parameters)), table.find(name).cls.values_before)


def _refuse_arguments_that_would_be_lost(instance: object) -> None:
    """See that an instance can be made again from its parameters, as every cell's plugin is."""
    cls = type(instance)
    parameters = fields_of(cls)
    for name, argument in inspect.signature(cls).parameters.items():
        if name in parameters or argument.default is argument.empty:
            continue
        if name in vars(instance) and as_json(vars(instance)[name]) != as_json(_default(cls, name)):
            raise InputError(
                f"this {cls.__name__} sets {name!r}, which is not one of its parameters and would "
                "be lost. Parameters are the fields of a frozen dataclass, other than what the "
                f"base class declares. Give the field another name, or set {name} in a subclass."
            )


def _default(cls: type, name: str) -> object:
    """Give the default of one of a constructor's arguments."""
    declared = getattr(cls, "__dataclass_fields__", {}).get(name)
    if declared is not None and declared.default_factory is not MISSING:
        return declared.default_factory()
    return inspect.signature(cls).parameters[name].default


def _belongs_to_recipe(key: str, cls: type) -> bool:
    """Tell whether a recipe's key in this plugin's spec is meant for the recipe."""
    return issubclass(cls, Architecture) and key not in fields_of(cls)
