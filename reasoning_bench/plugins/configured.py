"""From what a user names (a spec, a mapping, a class or an instance) to a configured plugin."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from functools import cached_property
from typing import Any, Generic

from reasoning_bench.contracts.recipe import LearningRate
from reasoning_bench.errors import blamed_on
from reasoning_bench.plugins.fingerprint import fingerprint
from reasoning_bench.plugins.loading import PackedPlugin
from reasoning_bench.plugins.registry import P, PluginTable
from reasoning_bench.specs import syntax
from reasoning_bench.specs.parameters import as_json, convert, fields_of, instantiate, values_of


@dataclass(frozen=True)
class ConfiguredPlugin(Generic[P]):
    """A plugin with all its parameters."""

    name: str
    label: str
    plugin: P
    lr: float | None = None  # an architecture's own learning rate, from its spec

    @property
    def parameters(self) -> dict[str, Any]:
        parameters: dict[str, Any] = as_json(values_of(self.plugin))
        return parameters

    @cached_property
    def packed(self) -> PackedPlugin:
        return PackedPlugin.pack(self.plugin)

    @cached_property
    def code(self) -> str:
        """A hash of the very text that workers are sent."""
        return fingerprint(type(self.plugin), self.packed.sources)


def is_built_in(plugin: object) -> bool:
    """A built-in depends on nothing but its source and parameters, so it need not be watched."""
    return type(plugin).__module__.startswith("reasoning_bench.")


def changed_values(plugin: object) -> dict[str, Any]:
    """The parameters that differ from their defaults."""
    values = as_json(values_of(plugin))
    return {
        key: values[key]
        for key, field in fields_of(type(plugin)).items()
        if field.default is MISSING or as_json(field.default) != values[key]
    }


def spec_of(table: PluginTable[P], given: object) -> syntax.Spec:
    """Parse what a user named. A class, or the class of an instance, is registered on the way."""
    if isinstance(given, syntax.Spec):
        return given
    if isinstance(given, type):
        name = table.add(given, "Python").name
        return syntax.Spec(name, {}, name)
    if isinstance(given, table.base):
        name = table.add(type(given), "Python").name
        return syntax.Spec(name, values_of(given), syntax.write(name, changed_values(given)), True)
    return syntax.parse(given)


def choose(
    table: PluginTable[P], given: object, suggested: Mapping[str, Any] = {}
) -> ConfiguredPlugin[P]:
    """The plugin that `given` names. Its own values win over the `suggested` ones."""
    spec = spec_of(table, given)
    entry = table.find(spec.name)
    merged = {**suggested, **spec.values}
    values = {syntax.normal_key(key): value for key, value in merged.items()}
    with blamed_on(f"{table.noun} {spec.name!r}"):
        lr = None
        if table.noun == "architecture" and "lr" in values and "lr" not in fields_of(entry.cls):
            lr = convert("lr", values.pop("lr"), LearningRate)
        return ConfiguredPlugin(entry.name, spec.label, instantiate(entry.cls, values), lr)
