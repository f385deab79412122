"""From cells to comparisons: which cells belong together, and the gaps between them."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

from reasoning_bench.contracts.recipe import Recipe, departures
from reasoning_bench.reporting.statistics import (
    Estimate,
    Interval,
    of_differences,
    of_scores,
    over_seeds,
)
from reasoning_bench.reporting.text import percent
from reasoning_bench.specs import syntax
from reasoning_bench.store.record import (
    ORDINARY,
    SIZED,
    UNSCORED,
    PublishedScore,
    Record,
    Split,
    unpack,
)

# Recipe keys in which the cells of one comparison may differ.
FREE_KEYS = ("lr", "harder_size", "threads", "capture", "tf32")
ALIGNED, UNTUNED, IMPROVING, PARTIAL, OWN_TRAINING, ELSEWHERE = "*", "~", "^", "!", "+", "@"


@dataclass(frozen=True, eq=False)
class Row:
    """One architecture's seeds on one task, at one budget."""

    cells: list[Record]

    @property
    def first(self) -> Record:
        return (self.done or self.cells)[0]

    @property
    def label(self) -> str:
        return self.first.architecture

    @cached_property
    def done(self) -> list[Record]:
        return [cell for cell in self.cells if cell.status == "done"]

    @property
    def failed(self) -> list[Record]:
        return [cell for cell in self.cells if cell.status == "failed"]

    def splits(self, name: str) -> list[Split]:
        return [cell.splits[name] for cell in self.done if name in cell.splits]

    def accuracy(self, split: str) -> float | None:
        return self._mean([one.accuracy for one in self.splits(split)])

    def exact(self, split: str) -> float | None:
        """The share of problems that are wholly right, if it shows as another number."""
        exact = self._mean([one.exact for one in self.splits(split)])
        return None if percent(exact) == percent(self.accuracy(split)) else exact

    def _mean(self, scores: list[float | None]) -> float | None:
        """Over the finished seeds, if each of them has a score."""
        known = [score for score in scores if score is not None]
        return fmean(known) if known and len(known) == len(self.done) else None

    @property
    def improving(self) -> bool:
        return any(still_improving(cell) for cell in self.done)

    @property
    def seconds(self) -> float:
        return fmean(cell.seconds for cell in self.done)

    @property
    def marks(self) -> str:
        first = self.first
        untuned, own = (
            bool(self.done) and not first.tuned,
            bool(first.extra_loss or first.optimiser),
        )
        marks = ALIGNED * first.is_aligned + UNTUNED * untuned + OWN_TRAINING * own
        return marks + ELSEWHERE * first.elsewhere

    def shown(self, split: str, with_exact: bool = True) -> str:
        """The accuracy in percent, with any marks that qualify it, or why there is none."""
        if (accuracy := self.accuracy(split)) is None:
            scores = self.splits(split)
            if any(one.failed for one in scores) or (self.failed and not self.done):
                return "failed"
            return "n/a" if not self.done or any(one.reason for one in scores) else "not scored"
        marks = IMPROVING * self.improving + PARTIAL * (len(self.done) < len(self.cells))
        exact = self.exact(split) if with_exact else None
        beside = "" if exact is None else f" ({percent(exact)})"
        return marks * (split in ("test", self.first.headline)) + percent(accuracy) + beside

    def interval(self, split: str = "test") -> Interval | None:
        """Of the accuracy, if every finished seed has its outcomes."""
        seeds = self.estimates(split)
        return over_seeds(list(seeds.values())) if seeds and len(seeds) == len(self.done) else None

    def exact_interval(self, split: str) -> Interval | None:
        solved = [(unpack(one.solved), _shared(one)) for one in self.splits(split) if one.solved]
        seeds = [of_scores(each[each != UNSCORED], shared) for each, shared in solved]
        return over_seeds(seeds) if seeds and len(seeds) == len(self.done) else None

    def estimates(self, split: str, among: int = 1) -> dict[int, Estimate]:
        """By seed."""
        scores = {cell.seed: cell.splits.get(split, Split()) for cell in self.done}
        return {
            seed: of_scores(values, _shared(one), among)
            for seed, one in scores.items()
            if (values := one.values()) is not None
        }

    def matches(self, label: str) -> bool:
        """Whether this architecture has the name, and all the values, that a spec gives."""
        cell = self.first
        values = {"lr": cell.recipe.get("lr")} | cell.architecture_parameters
        return fits(label, cell.architecture_name, values)

    def published(self) -> PublishedScore | None:
        near = (one for one in self.first.published if one.architecture and not self.first.ablated)
        return next((one for one in near if self.matches(one.architecture)), None)


@dataclass(frozen=True)
class Gap:
    """A row's accuracy minus another's. Without an interval, `reason` says why."""

    interval: Interval | None
    seeds: int
    over: Literal["seeds", "problems"] | None
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """All architectures on one task, at one budget."""

    rows: list[Row]

    @cached_property
    def newest(self) -> Record:
        return max((cell for row in self.rows for cell in row.cells), key=recency)

    @property
    def split(self) -> str:
        """The headline split, on which gaps are stated."""
        return self.newest.headline

    @property
    def seed_counts(self) -> list[int]:
        return sorted({len(row.done) for row in self.rows if row.done}) or [len(self.rows[0].cells)]

    def row(self, label: str) -> Row | None:
        return next((row for row in self.rows if row.label == label), None)

    def entry(self, row: Row, split: str | None = None) -> str:
        """A row's score, with its number of seeds if the rows differ in that."""
        uneven = len(self.seed_counts) > 1 and row.done
        return row.shown(split or self.split) + (f" n={len(row.done)}" if uneven else "")

    @property
    def task(self) -> str:
        return self.rows[0].first.task

    @property
    def recipe(self) -> dict[str, Any]:
        return self.rows[0].first.recipe

    @property
    def reference(self) -> Row | None:
        label = self.newest.reference
        # A cell that was reused keeps the label under which it was trained.
        alike = (row for row in self.rows if label and not row.first.ablated and row.matches(label))
        return self.row(label) or next(alike, None)

    @property
    def harder(self) -> list[str]:
        names = (name for row in self.rows for cell in row.done for name in cell.splits)
        harder = [name for name in dict.fromkeys(names) if name not in ORDINARY]
        return sorted(harder, key=lambda x: int(size[1]) if (size := SIZED.fullmatch(x)) else 0)

    def baseline(self, split: str) -> float | None:
        cells = [cell for row in self.rows for cell in row.done if split in cell.splits]
        by_seed = {x.seed: own for x in cells if (own := x.splits[split].baseline) is not None}
        return fmean(by_seed.values()) if by_seed else None

    def headline(self) -> Row | None:
        """The aligned architecture, or else the best on validation. Test data picks nothing."""
        aligned = [row for row in self.rows if row.first.is_aligned]
        declared = [x for x in aligned if x.label in (x.first.aligned, x.first.architecture_name)]
        rivals = [row for row in self.rows if row is not self.reference]
        return _best(declared or aligned or rivals)

    def rival(self, row: Row, of_another_family: bool = False) -> Row | None:
        """The best on validation among the others that are neither aligned nor ablations.

        An exact tie goes to the rival with the best test scores, so that it never widens a gap.
        """
        rivals = [
            other
            for other in self.rows
            if other is not row and other.done
            if not (other.first.is_aligned or other.first.ablated)
            if not (of_another_family and other.first.family == row.first.family)
        ]
        splits = (self.split, *self.harder)
        return _best(sorted(rivals, key=lambda one: [-(one.accuracy(x) or 0) for x in splits]))

    @property
    def ablations(self) -> list[Row]:
        return [row for row in self.rows if row.first.ablated]

    @property
    def sized(self) -> dict[int, str]:
        """The splits from `--test-sizes`, by their ascending numbers of objects."""
        found = filter(None, map(SIZED.fullmatch, self.harder))
        return dict(sorted((int(name[1]), name[0]) for name in found))

    def gap(self, row: Row, split: str | None = None) -> Gap:
        reference = self.row(row.first.reference) if row.first.ablated else self.reference
        if reference is None:
            named = self.newest.reference
            why = f"the reference {named} has no cells here" if named else "there is no reference"
            return Gap(None, 0, None, why)
        return gap_between(row, reference, split or self.split)


def fits(label: str, name: str, values: Mapping[str, Any]) -> bool:
    """Whether a plugin of this name and these parameters has all that a spec states."""
    spec, own = syntax.parse(label), {key: syntax.as_text(x) for key, x in values.items()}
    same = (own.get(key) == syntax.as_text(value) for key, value in spec.values.items())
    return spec.name == name and all(same)


def gap_between(row: Row, other: Row, split: str) -> Gap:
    """Over the seeds that both finished on the same data."""
    theirs = {(cell.seed, cell.data): cell for cell in other.done}
    pairs = [(cell, theirs[key]) for cell in row.done if (key := (cell.seed, cell.data)) in theirs]
    if not pairs:
        for one in (other, row):
            if not one.done:
                verb = "failed" if one.first.status == "failed" else "declined"
                return Gap(None, 0, None, f"{one.label} {verb}: {one.first.reason}")
        return Gap(None, 0, None, f"{row.label} and {other.label} share no seed with the same data")
    differences = {}
    for mine, its in pairs:
        a, b = (cell.splits.get(split, Split()).values() for cell in (mine, its))
        if a is not None and b is not None and len(a) == len(b):
            differences[mine.seed] = of_differences(a - b, _shared(mine.splits[split]))
    if not differences:
        lacking = other if other.interval(split) is None else row
        why = next((one.reason for one in lacking.splits(split) if one.reason), None)
        return Gap(
            None, 0, None, f"{lacking.label} has no outcomes on {split}" + f": {why}" * bool(why)
        )
    lost = sorted({cell.seed for cell in (*row.cells, *other.cells)} - differences.keys())
    reason = f"seeds {lost} are left out, as one side lacks them" if lost else None
    interval, seeds = over_seeds(list(differences.values()), floor=-1), len(differences)
    return Gap(interval, seeds, "seeds" if seeds > 1 else "problems", reason)


def _shared(split: Split) -> float:
    """The share of a split's problems that two seeds have in common, on average."""
    return split.problems / split.pool if split.pool else 0.0


def recency(cell: Record) -> str:
    return cell.used or cell.finished


def still_improving(cell: Record) -> bool:
    """Whether validation accuracy clearly rose in the last fifth of training, with room to go on.

    Clearly means by a point and by two standard errors; room means that it ended below 99%.
    """
    early = [p.validation_accuracy for p in cell.curve if p.step <= 0.8 * cell.recipe["steps"]]
    if not early:
        return False
    best = cell.accuracy("validation") or 0.0
    error = math.sqrt(2 * best * (1 - best) / cell.splits["validation"].problems)
    return best < 0.99 and best - max(early) > max(0.01, 2 * error)


def setting(cell: Record, ignoring: Sequence[str] = ()) -> str:
    """What must be equal for two cells to be compared."""
    recipe = {
        key: value
        for key, value in departures(Recipe, cell.recipe).items()
        if key not in (*FREE_KEYS, *ignoring)
    }
    # A parameter that is not set may be one that a later version added.
    parameters = {
        key: x for key, x in cell.task_parameters.items() if x is not None and x is not False
    }
    number = cell.task.partition(" #")[2]  # see `planner._distinct`
    return json.dumps(
        [cell.task_name, cell.task_version, parameters, number, recipe], sort_keys=True
    )


def summarise(cells: Iterable[Record]) -> list[Comparison]:
    groups: dict[str, dict[str, dict[int, Record]]] = {}
    for cell in cells:
        groups.setdefault(setting(cell), {}).setdefault(cell.architecture, {})[cell.seed] = cell
    return [
        Comparison([Row(list(seeds.values())) for seeds in group.values()])
        for group in groups.values()
    ]


def row_labels(comparisons: Sequence[Comparison]) -> list[str]:
    """Every architecture's label, with the variants of one architecture together."""
    variants: dict[str, set[str]] = {}
    for row in (row for one in comparisons for row in one.rows):
        name = row.first.reference if row.first.ablated else row.first.architecture_name
        variants.setdefault(name, set()).add(row.label)
    # The shorter comes first, so that layers=2 is before layers=10.
    return [label for own in variants.values() for label in sorted(sorted(own), key=len)]


def titles(comparisons: Sequence[Comparison], with_split: bool = False) -> list[str]:
    """Each task's label, numbered where it comes at several budgets."""
    totals, seen = Counter(one.task for one in comparisons), Counter[str]()
    titles = []
    for one in comparisons:
        seen[one.task] += 1
        titles.append(f"{one.task} ({seen[one.task]})" if totals[one.task] > 1 else one.task)
        titles[-1] += f" on {one.split}" * (with_split and one.split != "test")
    return titles


def _best(rows: list[Row]) -> Row | None:
    return max(
        rows, key=lambda row: (bool(row.done), row.accuracy("validation") or 0), default=None
    )
