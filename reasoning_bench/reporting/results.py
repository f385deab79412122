"""What every command returns: cells and gaps as data, and as a table when printed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType

from reasoning_bench.errors import InputError
from reasoning_bench.reporting import documents, tables
from reasoning_bench.reporting.curves import curves_of
from reasoning_bench.reporting.suites import suites_of
from reasoning_bench.reporting.summary import Gap, gap_between, still_improving, summarise
from reasoning_bench.reporting.text import counted, plain, rendered
from reasoning_bench.store.record import ORDINARY, Record

_AS_STORED = (
    *("task", "architecture", "seed", "status", "reason", "device", "parameters", "seconds"),
    *("task_parameters", "architecture_parameters", "recipe", "tuned", "identity"),
    *("extra_loss", "optimiser", "captured", "tf32", "headline", "elsewhere"),
    *("suggested", "ablated"),
)
DEFAULT_TARGET = 0.9
JSON_FORMAT = 1  # keys are only ever added, whatever becomes of the stored format


@dataclass(frozen=True)
class Finished:
    record: Record
    reused: bool
    path: Path

    def to_json(self) -> dict[str, Any]:
        record = self.record
        baselines = {name: split.baseline for name, split in record.splits.items()}
        return {key: getattr(record, key) for key in _AS_STORED} | {
            "train_size": record.recipe["train_size"],
            "reused": self.reused,
            "baseline": baselines.get("test"),
            "baselines": baselines,
            "accuracy": {name: record.accuracy(name) for name in (*ORDINARY, *record.splits)},
            "metrics": {
                name: {"exact": split.exact, "outputs": split.outputs}
                for name, split in record.splits.items()
                if split.accuracy is not None
            },
            "unscored": {
                name: {"status": split.status, "reason": split.reason}
                for name, split in record.splits.items()
                if split.accuracy is None
            },
            "notes": record.notes + [x for split in record.splits.values() for x in split.notes],
            "improving": record.status == "done" and still_improving(record),
            "path": str(self.path),
        }


@dataclass(frozen=True)
class SetAside:
    """A stored cell, or one split of it, that a report leaves out."""

    cell: Record
    reason: str
    split: str | None = None

    def to_json(self) -> dict[str, Any]:
        names = {
            key: getattr(self.cell, key) for key in ("task", "architecture", "seed", "identity")
        }
        return names | {"split": self.split, "reason": self.reason}


class Results:
    """Print it for the table. `cells`, `gaps` and the rest are the parts of `to_json()`."""

    def __init__(
        self,
        finished: Sequence[Finished],
        *,
        unfinished: int = 0,
        target: float | None = None,
        plan: Mapping[str, Any] | None = None,
        best: Mapping[str, Any] | None = None,
        before: Sequence[RenderableType] = (),
        remarks: Sequence[str] = (),
        set_aside: Sequence[SetAside] = (),
        in_report: bool = False,
    ) -> None:
        self._finished, self._unfinished, self._plan = finished, unfinished, plan
        self._before, self._set_aside = before, set_aside
        self._remarks = [*_sentences(set_aside), *remarks]
        self._comparisons = summarise(one.record for one in finished)
        # Among a folder's cells, or without a target, it takes three sizes to make a curve.
        least = 1 if target and not in_report else 3
        self._curves = curves_of(self._comparisons, target or DEFAULT_TARGET, least)
        self.best = best

    @property
    def ok(self) -> bool:
        """Whether every cell finished or declined, and so did each of its splits."""
        return not self._unfinished and not any(one.record.failed for one in self._finished)

    @property
    def cells(self) -> list[dict[str, Any]]:
        return [one.to_json() for one in self._finished]

    @property
    def gaps(self) -> list[dict[str, Any]]:
        entries = []
        for comparison in self._comparisons:
            reference, headline = comparison.newest.reference, comparison.headline()
            for row in comparison.rows:
                if row is comparison.reference or not reference:
                    continue
                splits = {
                    x: _gap_json(comparison.gap(row, x)) for x in ("test", *comparison.harder)
                }
                rival = comparison.rival(row) if row is headline else None
                to_rival = rival and (
                    {"architecture": rival.label}
                    | _gap_json(gap_between(row, rival, comparison.split))
                )
                entries.append(
                    {"task": comparison.task, "architecture": row.label, "best_rival": to_rival}
                    | {"reference": row.first.reference if row.first.ablated else reference}
                    | {"aligned": row.first.is_aligned, "headline": row is headline}
                    | _gap_json(comparison.gap(row))
                    | {"train_size": comparison.recipe["train_size"]}
                    | {"split": comparison.split, "by_split": splits}
                )
        return entries

    @property
    def samples_needed(self) -> list[dict[str, Any]]:
        return [entry for curves in self._curves for entry in curves.to_json()]

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        extras = {
            "samples_needed": self.samples_needed,
            "suites": [x for one in suites_of(self._comparisons)[0] for x in one.to_json()],
            "best": self.best,
            "plan": self._plan,
            "unfinished": self._unfinished,
            "set_aside": [one.to_json() for one in self._set_aside],
        }
        always = {"format": JSON_FORMAT, "cells": self.cells, "gaps": self.gaps}
        return always | {key: value for key, value in extras.items() if value}

    def to_dataframe(self) -> Any:
        """A pandas `DataFrame` with a row for each cell and split, and the columns of the CSV."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_dataframe() needs pandas: pip install pandas") from None
        columns, lines = documents.flat_table(self._comparisons)
        return pandas.DataFrame(lines, columns=columns)

    def save(self, path: str | Path) -> list[Path]:
        """Write .html, .md, .csv, .tex or .jsonl, or figures as .svg, .pdf or .png."""
        from reasoning_bench.reporting.export import save

        if not self._comparisons:
            raise InputError("there are no cells to write")
        return save(Path(path).expanduser(), self._comparisons, self._curves, self._remarks)

    def __rich__(self) -> RenderableType:
        if self._plan is not None:
            return tables.plan_table(self._plan)
        sections = [*self._before, *(curves.view() for curves in self._curves)]
        hidden = {point for curves in self._curves for point in curves.points if not point.harder}
        hidden |= {point for curves in self._curves for point in curves.points[:-1]}
        suites, rest = suites_of([one for one in self._comparisons if one not in hidden])
        sections += map(tables.suite_table, suites)
        if len({one.task for one in rest}) > 1 and not any(one.ablations for one in rest):
            sections.append(tables.matrix(rest))
        else:
            sections += [tables.single(one) for one in rest]
        if self._unfinished:
            left = counted(self._unfinished, "cell")
            sections.append(
                plain(f"Interrupted with {left} to go; the same command goes on from here.")
            )
        if self._remarks:
            sections.append(Group(*map(plain, self._remarks)))
        spaced = [part for section in sections for part in ("", section)][1:]
        return Group(*spaced or ["No cells."])

    def __repr__(self) -> str:
        return rendered(self.__rich__())


def _gap_json(gap: Gap) -> dict[str, Any]:
    found = gap.interval
    numbers = {
        "gap": found and found.value,
        "low": found and found.low,
        "high": found and found.high,
    }
    return numbers | {"seeds": gap.seeds, "interval": gap.over, "reason": gap.reason}


def _sentences(set_aside: Sequence[SetAside]) -> list[str]:
    groups: dict[str, Counter[str]] = {}
    for one in set_aside:
        which = f"{one.cell.architecture} on {one.cell.task} {one.split or ''}".strip()
        groups.setdefault(one.reason.capitalize(), Counter())[which] += 1
    return [
        f"{reason}, and left out: "
        + ", ".join(f"{which} ({counted(count, 'cell')})" for which, count in counts.items())
        + "."
        for reason, counts in groups.items()
    ]
