"""Specs: `name` or `name:key=value,key=value`, and the mappings that a config file may use."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reasoning_bench.errors import InputError

_QUOTES = "\"'"


@dataclass(frozen=True)
class Spec:
    name: str
    values: dict[str, Any] = field(default_factory=dict)  # untyped until they meet their fields
    label: str = ""  # the spec as given, with its name normalised
    of_instance: bool = False  # then it has a value for every parameter


def normal_name(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def normal_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def normal_keys(pairs: Iterable[tuple[object, Any]], where: str) -> dict[str, Any]:
    """A mapping with normalised keys, none of which may come twice."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if normal_key(key) in values:
            raise InputError(f"{normal_key(key)!r} is given twice in {where}")
        values[normal_key(key)] = value
    return values


def parse(given: object) -> Spec:
    if isinstance(given, Mapping):
        return _from_mapping(given)
    if not isinstance(given, str):
        raise InputError(f"expected a spec such as 'gnn-sum:layers=2', not {given!r}")
    name, _, rest = (part.strip() for part in given.partition(":"))
    if "=" in name:
        raise InputError(
            f"{given!r} is a parameter without a name. YAML splits a list at commas, so quote "
            'the whole spec, as in ["gnn-sum:layers=2,width=64"].'
        )
    if not name:
        raise InputError(f"the spec {given!r} has no name")
    pairs = [assignment(part, f"the spec {given!r}") for part in _split(rest) if part.strip()]
    name = normal_name(name)
    return Spec(name, normal_keys(pairs, repr(given)), f"{name}:{rest}" if rest else name)


def assignment(text: str, where: str) -> tuple[str, Any]:
    """`key=value`, in which the value is text or a bracketed list."""
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"expected key=value in {where}, not {text.strip()!r}")
    return key.strip(), _value(value)


def write(name: str, values: Mapping[str, Any]) -> str:
    """The spec that `parse` reads back as these values."""
    pairs = ",".join(f"{key}={as_text(value)}" for key, value in values.items())
    return f"{name}:{pairs}" if pairs else name


def _from_mapping(given: Mapping[Any, Any]) -> Spec:
    values = normal_keys(given.items(), str(dict(given)))
    if "name" not in values and len(given) == 1:
        # YAML reads `- gnn-sum: layers=2`, and `- gnn-sum: {layers: 2}`, as a one-key mapping.
        ((name, rest),) = given.items()
        if isinstance(rest, Mapping):
            return _from_mapping({**rest, "name": name})
        if rest is None or "=" in str(rest):
            return parse(f"{name}:{rest or ''}")
    if not isinstance(values.get("name"), str):
        raise InputError(f"{dict(given)} needs a name, as in {{name: gnn-sum, layers: 2}}")
    spec = parse(values.pop("name"))
    values = normal_keys([*spec.values.items(), *values.items()], str(dict(given)))
    return Spec(spec.name, values, write(spec.name, values))


def _split(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    parts, quote, depth = [""], "", 0
    for character in text:
        if quote:
            quote = "" if character == quote else quote
        elif character in _QUOTES and parts[-1].rstrip()[-1:] in ("", "=", "[", "(", ","):
            quote = character  # elsewhere it is an apostrophe
        elif character == "," and depth == 0:
            parts.append("")
            continue
        else:
            depth += (character in "[(") - (character in "])")
        parts[-1] += character
    if quote or depth:
        raise InputError(f"unbalanced {'quote' if quote else 'bracket'} in {text!r}")
    return parts


def _value(text: str) -> Any:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES:
        return text[1:-1]
    if text[:1] + text[-1:] in ("[]", "()"):
        return [_value(item) for item in _split(text[1:-1]) if item.strip()]
    return text


def as_text(value: Any) -> str:
    """A value as a spec writes it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_text, value))}]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = str(value)
    if re.fullmatch(r"[^\s,\[\]()\"']+", text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
