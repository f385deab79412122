"""A suite's table: its tasks as rows, published scores beside ours, and their weighted mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reasoning_bench.reporting.statistics import Interval, over_seeds, weighted_mean
from reasoning_bench.reporting.summary import Comparison, Row, row_labels
from reasoning_bench.reporting.text import percent


@dataclass(frozen=True)
class Mean:
    """One architecture's, over the tasks on which it has a score and the seeds that all share."""

    interval: Interval
    exact: float
    tasks: int
    seeds: int


@dataclass(frozen=True)
class SuiteTable:
    name: str
    weights: dict[str, int]
    comparisons: list[Comparison]  # at most one for each task

    def mean(self, label: str) -> Mean | None:
        rows = {
            one: row
            for one in self.comparisons
            if (row := one.row(label)) and row.estimates(one.split)
        }
        estimates = [row.estimates(one.split, len(rows)) for one, row in rows.items()]
        if not rows or not (seeds := set.intersection(*map(set, estimates))):
            return None
        weights = [self.weights[one.task] for one in rows]
        means = [
            weighted_mean([task[seed] for task in estimates], weights) for seed in sorted(seeds)
        ]
        exact = [
            np.mean([cell.splits[one.split].exact or 0 for cell in row.done if cell.seed in seeds])
            for one, row in rows.items()
        ]
        return Mean(
            over_seeds(means), float(np.average(exact, weights=weights)), len(rows), len(seeds)
        )

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"suite": self.name, "architecture": label, "mean": mean.interval.value}
            | {"low": mean.interval.low, "high": mean.interval.high, "exact": mean.exact}
            | {
                "tasks": mean.tasks,
                "seeds": mean.seeds,
                "complete": mean.tasks == len(self.weights),
            }
            for label, mean in self._means().items()
            if mean
        ]

    def heading(self) -> str:
        def span(values: Iterable[int]) -> str:
            known = sorted(set(values))
            return f"{known[0]:,}" + f" to {known[-1]:,}" * (len(known) > 1)

        samples, steps = (
            span(x.recipe[key] for x in self.comparisons) for key in ("train_size", "steps")
        )
        seeds = span(count for one in self.comparisons for count in one.seed_counts)
        splits = " or ".join(dict.fromkeys(one.split for one in self.comparisons))
        budget = f"{samples} samples, {steps} steps, {seeds} seed{'s' * (seeds != '1')}"
        return f"{self.name}: score (%) on {splits}, with {budget}"

    def table(self) -> list[list[str]]:
        """Headings, a line for each task, the means, and their intervals."""
        means, sources = self._means(), self._sources()
        weights = [self.weights[one.task] for one in self.comparisons]
        lines, others = (
            [["task", *(label + self._mark(label) for label in means), "baseline", *sources]],
            [],
        )
        for one, weight in zip(self.comparisons, weights, strict=True):
            published = {figure.model: figure.accuracy for figure in one.newest.published}
            others.append([one.baseline(one.split), *map(published.get, sources)])
            name = one.task.removeprefix(f"{self.name}-") + f" ×{weight}" * (weight > 1)
            ours = (one.entry(row) if (row := one.row(label)) else "" for label in means)
            lines.append([name, *ours, *("" if x is None else percent(x) for x in others[-1])])
        scored = [any(row.estimates(one.split) for row in one.rows) for one in self.comparisons]
        counted = np.array(weights) * (np.array(scored) | (not any(scored)))
        theirs = np.average(np.array(others, float)[counted > 0], 0, counted[counted > 0])
        total, spans = [f"mean of {counted.sum()}"], ["95% interval"]
        for mean in means.values():
            score, exact = (
                percent(x) for x in ((mean.interval.value, mean.exact) if mean else (None, None))
            )
            fewer = f" of {mean.tasks} tasks" if mean and mean.tasks < sum(scored) else ""
            total.append(score + f" ({exact})" * (exact != score) + fewer)
            spans.append(
                f"{percent(mean.interval.low)} to {percent(mean.interval.high)}" if mean else ""
            )
        total += ["" if np.isnan(x) else percent(x) for x in theirs]
        return [*lines, total, spans + [""] * len(theirs)]

    def sentences(self) -> list[str]:
        lines = [
            f"The mean of {label} covers {mean.tasks} of {len(self.weights)} tasks, so it is not "
            "comparable with one over the whole suite."
            for label, mean in self._means().items()
            if mean and mean.tasks < len(self.weights)
        ]
        if any(self.weights[one.task] > 1 for one in self.comparisons):
            lines.append("A task marked × counts that many times in the mean.")
        return lines + [f"{model} is from {source}." for model, source in self._sources().items()]

    def _means(self) -> dict[str, Mean | None]:
        return {label: self.mean(label) for label in row_labels(self.comparisons)}

    def _sources(self) -> dict[str, str]:
        figures = (figure for one in self.comparisons for figure in one.newest.published)
        return {figure.model: figure.source for figure in figures if figure.model}

    def _mark(self, label: str) -> str:
        rows: list[Row] = [row for one in self.comparisons if (row := one.row(label))]
        marks = "".join(dict.fromkeys(mark for row in rows for mark in row.marks))
        return f" {marks}".rstrip()


def suites_of(comparisons: Sequence[Comparison]) -> tuple[list[SuiteTable], list[Comparison]]:
    """A table for each suite and preset that has several tasks, and the comparisons in none."""
    tables: dict[tuple[str, str, int], SuiteTable] = {}
    for one in comparisons:
        if (suite := one.newest.suite) and one.task in suite.weights:
            preset = suite.name, one.newest.preset
            # A task that comes at another budget too goes into another table.
            taken = (x for key, x in tables.items() if key[:2] == preset)
            number = sum(one.task in (x.task for x in table.comparisons) for table in taken)
            table = tables.setdefault((*preset, number), SuiteTable(suite.name, {}, []))
            table.weights.update(suite.weights)
            table.comparisons.append(one)
    for table in tables.values():
        order = list(table.weights)
        table.comparisons.sort(key=lambda one: order.index(one.task))
    several = [table for table in tables.values() if len(table.comparisons) > 1]
    shown = {one for table in several for one in table.comparisons}
    return several, [one for one in comparisons if one not in shown]
