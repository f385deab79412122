"""Reading a YAML config as people save and type it."""

import json
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path
from typing import Any

import yaml

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.planning.options import OF_TRANSFER
from reasoning_bench.planning.tuned_values import read_tuned
from reasoning_bench.specs.syntax import normal_keys

LISTS = ("tasks", "architectures", "plugins", "tests")
MAPPINGS = ("pairings", "tuned", "recipe")
VALUES = ("reference", "seeds", "test_sizes", "shifts", "division", "preset")
KEYS = (*LISTS, *MAPPINGS, *VALUES, *OF_TRANSFER)
MOST_BYTES = 1_000_000
MOST_VALUES = 200_000  # once aliases are expanded


class _Loader(yaml.SafeLoader):
    """YAML without two of PyYAML's surprises."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a key given twice, where PyYAML would keep the last in silence."""
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name = str(key.value)
            line = key.start_mark.line + 1
            if name in lines:
                raise InputError(f"{name!r} is given twice, on lines {lines[name]} and {line}")
            lines[name] = line
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Read digits as decimal. YAML 1.1 would read 010 as eight and 1:30 as ninety."""
        digits = node.value.replace("_", "")
        if digits.lstrip("+-").isdigit():
            return int(digits)
        return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)


@dataclass(frozen=True)
class ConfigFile:
    """A config as it was read, which the results folder keeps, and the keys that it sets."""

    path: Path
    content: bytes
    values: dict[str, Any]


def read_config(path: Path) -> ConfigFile:
    """Read the keys that a file sets. Paths of plugins and cells become relative to the file."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the config {path}: {error.strerror}") from None
    try:
        config = _checked(_parse(content))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        tabs = " Indent with spaces." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.{tabs}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply, or refers to itself") from None
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None
    if "plugins" in config:
        config["plugins"] = [path.parent / expanduser(str(file)) for file in config["plugins"]]
    if Path(str(config.get("init"))).suffix:  # it is a cell's file, and not a network's name
        config["init"] = path.parent / expanduser(str(config["init"]))
    return ConfigFile(path, content, config)


def _parse(content: bytes) -> object:
    if len(content) > MOST_BYTES:
        raise InputError(f"a config may have at most {MOST_BYTES:,} bytes")
    loader = _Loader(_decode(content))
    root = loader.get_single_node()
    if root is None:
        return {}
    size = _expanded_size(root, {})
    if size > MOST_VALUES:
        raise InputError(f"its aliases expand to {size:,} values; the limit is {MOST_VALUES:,}")
    return loader.construct_document(root)


def _checked(document: object) -> dict[str, Any]:
    """Check the keys and the form of their values. A single name becomes a list of one."""
    if not isinstance(document, dict):
        raise InputError(
            f"expected lines such as 'tasks: [maxdiff]', with the keys {', '.join(KEYS)}"
        )
    config = {}
    for key, value in normal_keys(document.items(), "the config").items():
        if key not in KEYS:
            raise unknown("config key", key, KEYS)
        if value is None:
            continue
        if key in LISTS and not isinstance(value, list):
            value = [value]
        config[key] = value

    if not isinstance(config.get("recipe", {}), dict):
        raise InputError("recipe must be a mapping, as in 'recipe: {steps: 1000}'")
    if "tuned" in config:
        config["tuned"] = read_tuned(config["tuned"])
    pairings = config.get("pairings", {})
    if not isinstance(pairings, dict):
        raise InputError("pairings must be a mapping, as in 'pairings: {maxdiff: [gnn-max]}'")
    for task, named in pairings.items():
        if not named:
            raise InputError(f"pairings gives no architecture for {task!r}")
    return config


def _decode(content: bytes) -> str:
    encoding = json.detect_encoding(content)  # YAML allows the same encodings as JSON
    try:
        return content.decode(encoding).replace("\u00a0", " ")
    except UnicodeError as error:
        raise InputError(f"it is not text in UTF-8 or UTF-16 ({error}); save it as UTF-8") from None


def _expanded_size(node: yaml.Node, known: dict[int, int]) -> int:
    """Count the values that a node would have with its aliases written out."""
    if id(node) not in known:
        children = []
        if isinstance(node, yaml.SequenceNode):
            children = node.value
        elif isinstance(node, yaml.MappingNode):
            children = [part for pair in node.value for part in pair]
        known[id(node)] = 1 + sum(_expanded_size(child, known) for child in children)
    return known[id(node)]
