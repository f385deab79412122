"""From what a user names (a spec, a mapping, a class or an instance) to a configured plugin."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from typing import Any, Generic

from reasoning_bench.contracts.recipe import LearningRate
from reasoning_bench.errors import blamed_on
from reasoning_bench.plugins import specs
from reasoning_bench.plugins.parameters import as_json, convert, fields_of, instantiate, values_of
from reasoning_bench.plugins.registry import P, Shelf


@dataclass(frozen=True)
class Choice(Generic[P]):
    """A plugin with all its parameters."""

    name: str
    label: str
    plugin: P
    lr: float | None = None  # an architecture's own learning rate, from its spec

    @property
    def parameters(self) -> dict[str, Any]:
        parameters: dict[str, Any] = as_json(values_of(self.plugin))
        return parameters


def changed_values(plugin: object) -> dict[str, Any]:
    """The parameters that differ from their defaults."""
    values = as_json(values_of(plugin))
    return {
        key: values[key]
        for key, field in fields_of(type(plugin)).items()
        if field.default is MISSING or as_json(field.default) != values[key]
    }


def spec_of(shelf: Shelf[P], given: object) -> specs.Spec:
    """Parse what a user named. A class, or the class of an instance, is registered on the way."""
    if isinstance(given, specs.Spec):
        return given
    if isinstance(given, type):
        name = shelf.add(given, "Python").name
        return specs.Spec(name, {}, name)
    if isinstance(given, shelf.base):
        name = shelf.add(type(given), "Python").name
        return specs.Spec(name, values_of(given), specs.write(name, changed_values(given)))
    return specs.parse(given)


def choose(shelf: Shelf[P], given: object, suggested: Mapping[str, Any] = {}) -> Choice[P]:
    """The plugin that `given` names. Its own values win over the `suggested` ones."""
    spec = spec_of(shelf, given)
    entry = shelf.find(spec.name)
    merged = {**suggested, **spec.values}
    values = {specs.normal_key(key): value for key, value in merged.items()}
    with blamed_on(f"{shelf.noun} {spec.name!r}"):
        lr = None
        if shelf.noun == "architecture" and "lr" in values and "lr" not in fields_of(entry.cls):
            lr = convert("lr", values.pop("lr"), LearningRate)
        return Choice(entry.name, spec.label, instantiate(entry.cls, values), lr)
