"""What `check` finds, and how it is shown."""

import textwrap
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
from rich.console import Group, RenderableType

from reasoning_bench.contracts.problems import Problem
from reasoning_bench.reporting.text import counted, plain, rendered

_STYLES = {"fault": "red", "warning": "yellow", "note": "dim"}


@dataclass(frozen=True)
class Finding:
    level: Literal["fault", "warning", "note"]
    check: str  # a short name for the kind of finding
    message: str
    cause: str
    example: str = ""


@dataclass(repr=False)
class Findings:
    """For each plugin, as in "task maxdiff", what was found."""

    plugins: dict[str, list[Finding]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not self._count("fault")

    def to_json(self) -> dict[str, Any]:
        found = [
            {"plugin": name} | asdict(one) for name, own in self.plugins.items() for one in own
        ]
        return {"ok": self.ok, "checked": list(self.plugins), "findings": found}

    def __rich__(self) -> RenderableType:
        lines = []
        for name, found in self.plugins.items():
            sound = all(one.level != "fault" for one in found)
            lines.append(plain(f"{name}: {'ok' if sound else 'FAULTY'}", "" if sound else "bold"))
            for one in found:
                lines.append(plain(f"  {one.level}: {one.message}", _STYLES[one.level]))
                if one.example:
                    lines.append(plain(textwrap.indent(one.example, "      ")))
                lead = "likely cause" if one.level == "fault" else "why"
                lines.append(plain(f"    {lead}: {one.cause}"))
        totals = ", ".join(counted(self._count(level), level) for level in ("fault", "warning"))
        return Group(*lines, "", f"Checked {counted(len(self.plugins), 'plugin')}: {totals}.")

    def __repr__(self) -> str:
        return rendered(self.__rich__())

    def _count(self, level: str) -> int:
        return sum(one.level == level for found in self.plugins.values() for one in found)


def example(problem: Problem | None = None, **values: object) -> str:
    """A problem and some values, one a line."""
    arrays = {} if problem is None else vars(problem)
    shown = {name: one for name, one in arrays.items() if one is not None and one.size} | values
    return "\n".join(f"{name.replace('_', ' ')}: {_compact(one)}" for name, one in shown.items())


def _compact(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_compact(one)}" for name, one in value.items())
    text = np.array2string(np.asarray(value), precision=4, separator=", ", threshold=200)
    return " ".join(text.split()).replace("[ ", "[")
