"""Sample curves: comparisons that differ only in their training set's size."""

import math
from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType

from reasoning_bench.reporting.statistics import Needed, across_seeds, crossing, ratio
from reasoning_bench.reporting.summary import Comparison, setting
from reasoning_bench.reporting.tables import filled, footnotes
from reasoning_bench.reporting.text import counted, percent, plain


@dataclass(frozen=True)
class Curves:
    """One task's comparisons, by ascending training size."""

    points: list[Comparison]
    target: float

    @property
    def sizes(self) -> list[int]:
        return [point.recipe["train_size"] for point in self.points]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(row.label for point in self.points for row in point.rows))

    @property
    def reference(self) -> str:
        return self.points[-1].newest.reference

    def crossings(self, label: str) -> dict[int, Needed]:
        """By seed. A seed that lacks a size has none: the missing point might be the crossing."""
        scores: dict[int, list[float]] = {}
        for row in (row for point in self.points for row in point.rows if row.label == label):
            for cell in row.done:
                scores.setdefault(cell.seed, []).append(cell.accuracy("test") or 0.0)
        whole = {seed: curve for seed, curve in scores.items() if len(curve) == len(self.points)}
        return {seed: crossing(self.sizes, curve, self.target) for seed, curve in whole.items()}

    def needed(self, label: str) -> Needed:
        return across_seeds(list(self.crossings(label).values()))

    def to_json(self) -> list[dict[str, Any]]:
        entries = []
        for label in self.labels:
            needed = self.needed(label)
            times, bound = ratio(self.needed(self.reference), needed)
            counts = {"samples": needed.samples, "low": needed.low, "high": needed.high}
            entries.append(
                {"task": self.points[0].task, "architecture": label, "target": self.target}
                | {key: None if value is None else round(value) for key, value in counts.items()}
                | {"bound": needed.bound, "seeds": len(self.crossings(label))}
                | {"reference": self.reference, "ratio": times, "ratio_bound": bound}
            )
        return entries

    def table(self) -> list[list[str]]:
        goal = f"needed for {100 * self.target:g}%"
        lines = [["samples", *(f"{size:,}" for size in self.sizes), goal]]
        columns = [
            {row.label: point.entry(row, "test") for row in point.rows} for point in self.points
        ]
        for label in self.labels:
            scores = (column.get(label, "") for column in columns)
            lines.append([label, *scores, _count(self.needed(label))])
        return [*lines, ["baseline", *(percent(p.baseline("test")) for p in self.points), ""]]

    def sentences(self) -> list[str]:
        lines = [self.sentence(label) for label in self.labels if self.reference not in (label, "")]
        if max(len(self.crossings(label)) for label in self.labels) == 1:
            lines.append("One seed gives no interval; add --seeds 3 or more.")
        return lines

    def view(self) -> RenderableType:
        last = self.points[-1]
        heading = f"{last.task}: test accuracy (%) after {counted(last.recipe['steps'], 'step')}"
        parts = plain(heading, "bold"), filled(self.table()), *footnotes(self.points)
        return Group(*parts, "", *map(plain, self.sentences()))

    def sentence(self, label: str) -> str:
        mine, theirs = self.needed(label), self.needed(self.reference)
        times, bound = ratio(theirs, mine)
        if times is None:
            both = f"{label} ({_count(mine)}) and {self.reference} ({_count(theirs)})"
            return f"These sizes give no ratio between {both}."
        word = "fewer"
        if times < 1:
            flipped = {"at least": "at most", "at most": "at least"}
            times, word, bound = 1 / times, "more", flipped.get(bound, bound)
        unit = 1 if times >= 10 else 10  # a bound is rounded in the direction that keeps it true
        rounding = {"at least": math.floor, "at most": math.ceil}.get(bound, round)
        shown = rounding(round(times * unit, 6)) / unit
        return f"{label} needs {bound} {shown:g}× {word} samples than {self.reference}."


def curves_of(comparisons: list[Comparison], target: float, least: int) -> list[Curves]:
    """The curves that have at least `least` sizes."""
    groups: dict[str, list[Comparison]] = {}
    for comparison in sorted(comparisons, key=lambda one: one.recipe["train_size"]):
        groups.setdefault(setting(comparison.newest, ["train_size"]), []).append(comparison)
    return [Curves(points, target) for points in groups.values() if len(points) >= least]


def _count(needed: Needed) -> str:
    if needed.samples is None:
        return "unknown"
    interval = f" [{needed.low:,.0f}, {needed.high:,.0f}]" if needed.low else ""
    return f"{needed.bound} {needed.samples:,.0f}{interval}"
