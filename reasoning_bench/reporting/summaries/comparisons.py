"""A comparison: every architecture on one task, and which of them a gap is about."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from reasoning_bench.errors import InputError
from reasoning_bench.reporting.summaries.cells import by_setting, is_searched, runs_of, settings
from reasoning_bench.reporting.summaries.gaps import Gap, gap_between
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.store.evaluation import ORDINARY, SIZED
from reasoning_bench.store.labels import PublishedScore
from reasoning_bench.store.record import Record


@dataclass(frozen=True)
class Budget:
    """How much training each row of a comparison had."""

    samples: int
    steps: int
    batch_size: int


@dataclass(frozen=True, eq=False)
class Comparison:
    """All architectures on one task, at one budget."""

    rows: list[Row]
    curve_runs: frozenset[str] = frozenset()  # the starts of the runs that had other sizes too
    # Several parts of a document state the same gap, and each measurement unpacks outcomes.
    _gaps: dict[tuple[Row, Row, str], Gap] = field(default_factory=dict, init=False, repr=False)

    # What was run.

    @property
    def cells(self) -> list[Record]:
        """The cells of all its rows."""
        return [cell for row in self.rows for cell in row.cells]

    @cached_property
    def newest(self) -> Record:
        """The cell that was last asked for, which has what the task declares today."""
        return max(self.cells, key=lambda cell: cell.asked)

    @property
    def last_used(self) -> str:
        """When a command last asked for any of its cells, as text that sorts by time."""
        return self.newest.asked

    @cached_property
    def oldest_first(self) -> list[Row]:
        """Its rows in the order in which they were first asked for."""
        return sorted(self.rows, key=lambda row: row.first_asked)

    @property
    def first_used(self) -> str:
        """When a command first asked for any of its cells, as text that sorts by time."""
        return self.oldest_first[0].first_asked

    @property
    def is_only_in_curves(self) -> bool:
        """Whether every run that asked for it did so for a point of a sample curve."""
        return _starts(self.cells) <= self.curve_runs

    @property
    def is_searched(self) -> bool:
        """Whether it holds the final cells of searches."""
        return is_searched(self.newest)

    @property
    def task(self) -> str:
        """The task as tables name it, with any values that the user gave."""
        return self.rows[0].first.labels.task

    @property
    def task_name(self) -> str:
        """The task's name, without values."""
        return self.newest.spec.task.name

    @cached_property
    def metric(self) -> str | None:
        """The name of the task's own metric, if it is scored by one."""
        for cell in self.cells:
            for result in cell.evaluations.values():
                if result.metric:
                    return result.metric
        return None

    @property
    def published(self) -> list[PublishedScore]:
        """The scores that others have published for the task."""
        return self.newest.labels.published

    @property
    def recipe(self) -> dict[str, object]:
        """The first row's recipe. The others differ at most in `FREE_KEYS`."""
        return self.rows[0].first.spec.recipe

    @property
    def budget(self) -> Budget:
        """The samples and steps that every row had."""
        recipe = self.rows[0].first.spec.recipe
        return Budget(recipe["train_size"], recipe["steps"], recipe["batch_size"])

    @cached_property
    def seed_counts(self) -> list[int]:
        """The distinct numbers of finished seeds among the rows, ascending."""
        counts = {len(row.done) for row in self.rows if row.done}
        if not counts:
            return [len(self.rows[0].cells)]
        return sorted(counts)

    @property
    def has_uneven_seeds(self) -> bool:
        """Whether the rows differ in their numbers of finished seeds."""
        return len(self.seed_counts) > 1

    # Its splits.

    @cached_property
    def split(self) -> str:
        """The headline split, on which gaps are stated.

        A run without the harder splits, such as a curve, names the test split and has no say.
        """
        for cell in sorted(self.cells, key=lambda cell: cell.asked, reverse=True):
            if cell.labels.headline != "test":
                return cell.labels.headline
        return "test"

    @cached_property
    def harder(self) -> list[str]:
        """The harder splits, with those of `--test-sizes` last and ascending.

        A shift is among them only if a report has made it the headline.
        """
        names = self._further_splits(shifts=False)
        if self.split in self.shifts:
            names.append(self.split)
        return sorted(names, key=_size_of_split)

    @cached_property
    def shifts(self) -> list[str]:
        """The shifts on which any row was scored, in the order in which they are judged."""
        scored = self._further_splits(shifts=True)
        judged = [name for name in self.splits_to_pass if name in scored]
        return list(dict.fromkeys([*judged, *scored]))

    @property
    def splits_to_pass(self) -> list[str]:
        """The splits of its rows' verdicts."""
        splits = [split for row in self.rows for split in row.splits_to_pass]
        return list(dict.fromkeys(splits))

    @property
    def test_splits(self) -> list[str]:
        """The test split, and then the harder ones."""
        return ["test", *self.harder]

    @property
    def test_splits_and_shifts(self) -> list[str]:
        """Every split that a table may show a score on, but the training split."""
        return list(dict.fromkeys([*self.test_splits, *self.shifts]))

    def _further_splits(self, shifts: bool) -> list[str]:
        """List either the shifts or the other splits beyond the ordinary three."""
        names = []
        for cell in self.cells:
            for name, result in cell.evaluations.items():
                if cell.status == "done" and name not in ORDINARY and result.shift == shifts:
                    names.append(name)
        return list(dict.fromkeys(names))

    @property
    def sized(self) -> dict[int, str]:
        """The splits from `--test-sizes`, by their ascending numbers of objects."""
        return {_size_of_split(name): name for name in self.harder if _size_of_split(name)}

    def training_sizes(self) -> tuple[int, int] | None:
        """Return the fewest and the most objects in a training problem, if they were stored."""
        sizes: list[int] = []
        for row in self.rows:
            for result in row.splits("train").values():
                sizes += result.sizes or ()
        if not sizes:
            return None
        return min(sizes), max(sizes)

    def baseline(self, split: str) -> float | None:
        """Return the score that needs no look at the input, as a mean over the seeds."""
        by_seed = {}
        for row in self.rows:
            for seed, result in row.splits(split).items():
                if result.baseline is not None:
                    by_seed[seed] = result.baseline
        if not by_seed:
            return None
        return fmean(by_seed.values())

    # The roles of its rows.

    def row(self, label: str) -> Row | None:
        """Find the row that has this label."""
        for row in self.rows:
            if row.label == label:
                return row
        return None

    def row_meant_by(self, label: str) -> Row | None:
        """Find the row that has this label, or else the name and the values that it states."""
        labelled = self.row(label)
        if labelled or not label:
            return labelled
        # A cell that was reused keeps the label under which it was trained.
        try:
            matching = [row for row in self.oldest_first if row.matches(label)]
        except InputError:  # a name that the user gave a row need not be a spec
            return None
        return next((row for row in matching if not row.ablated), None)

    @cached_property
    def reference_label(self) -> str:
        """The architecture that gaps are measured from, or "" if there is none.

        It is that of the first run whose reference is here, so that no later run changes it.
        """
        labels = [row.reference_label for row in self.oldest_first if row.reference_label]
        present = [label for label in labels if self.row_meant_by(label)]
        return next(iter(present or labels), "")

    @cached_property
    def reference(self) -> Row | None:
        """The row that gaps are measured from, if it was run."""
        return self.row_meant_by(self.reference_label)

    def reference_of(self, row: Row) -> Row | None:
        """Find the row that a row was run against, or failing that the comparison's reference."""
        if row.ablated:
            return self.row(row.reference_label)
        own = self.row_meant_by(row.reference_label)
        if own is None or own is row:
            return self.reference
        return own

    def reference_label_of(self, row: Row) -> str:
        """Name what a row's gap is measured from, whether or not that was run."""
        if row.ablated or self.reference_of(row) is not self.reference:
            return row.reference_label
        return self.reference_label

    @property
    def ablations(self) -> list[Row]:
        """The rows that lack one part of a whole network."""
        return [row for row in self.rows if row.ablated]

    def headline(self) -> Row | None:
        """Pick the focus, the aligned architecture or the best on validation, in that order."""
        in_focus = [row for row in self.rows if row.is_focus]
        others = [row for row in self.rows if row is not self.reference]
        return _best_on_validation(in_focus) or self.aligned() or _best_on_validation(others)

    def aligned(self) -> Row | None:
        """Pick the row that the task declares as aligned, or else the best of its variants."""
        aligned = [row for row in self.rows if row.is_aligned]
        declared = [row for row in aligned if row.label in (row.aligned_label, row.name)]
        return _best_on_validation(declared or aligned)

    def rivals(self, row: Row) -> list[Row]:
        """List the other finished rows but ablations. An aligned row is no rival of another."""
        rivals = [other for other in self.rows if other is not row and other.done]
        rivals = [other for other in rivals if not other.ablated]
        if row.is_aligned:
            rivals = [other for other in rivals if not other.is_aligned]
        return rivals

    def rival(self, row: Row, of_another_family: bool = False) -> Row | None:
        """Pick the best of a row's rivals."""
        rivals = self.rivals(row)
        if of_another_family:
            rivals = [other for other in rivals if other.family != row.family]
        return self.best_of(rivals)

    def best_of(self, rivals: Sequence[Row]) -> Row | None:
        """Pick the best on validation.

        An exact tie goes to the rival with the best test scores, so that it never widens a gap.
        """

        def test_scores(rival: Row) -> list[float]:
            return [rival.accuracy(split) or 0 for split in (self.split, *self.harder)]

        return _best_on_validation(sorted(rivals, key=test_scores, reverse=True))

    def best_other(self, row: Row) -> Row | None:
        """Pick the best on validation among all the other rows."""
        return _best_on_validation([other for other in self.rows if other is not row])

    # Its gaps.

    def gap(self, row: Row, split: str | None = None) -> Gap:
        """Measure a row against its reference, which for an ablation is the whole network."""
        reference = self.reference_of(row)
        if reference is not None:
            return self.lead(row, reference, split)
        if self.reference_label:
            return Gap(reason=f"the reference {self.reference_label} has no cells here")
        return Gap(reason="there is no reference")

    def lead(self, row: Row, other: Row, split: str | None = None) -> Gap:
        """Measure how far a row leads another, by default on the headline split."""
        key = (row, other, split or self.split)
        if key not in self._gaps:
            self._gaps[key] = gap_between(*key)
        return self._gaps[key]


def summarise(cells: Iterable[Record]) -> list[Comparison]:
    """Group cells into comparisons and rows. Of two with the same seed, the later one counts."""
    tables = by_setting(list(cells))
    curves = settings([table[0] for table in tables], ignoring=["train_size"])
    sizes_asked: Counter[tuple[str, str]] = Counter()  # by curve and run
    for table, curve in zip(tables, curves, strict=True):
        sizes_asked.update((curve, started) for started in _starts(table))

    comparisons = []
    for table, curve in zip(tables, curves, strict=True):
        curve_runs = [started for started in _starts(table) if sizes_asked[curve, started] > 1]
        comparisons.append(Comparison(_rows(table), frozenset(curve_runs)))
    return comparisons


def _rows(table: list[Record]) -> list[Row]:
    by_label: dict[str, dict[int, Record]] = {}
    for cell in table:
        by_seed = by_label.setdefault(cell.labels.architecture, {})
        by_seed[cell.spec.seed] = cell
    return [Row(list(by_seed.values())) for by_seed in by_label.values()]


def _starts(cells: list[Record]) -> set[str]:
    """Collect when the runs began that asked for these cells."""
    return {run.started for cell in cells for run in runs_of(cell)}


def rows_of(comparisons: Sequence[Comparison]) -> list[Row]:
    """List the rows of all the comparisons."""
    return [row for comparison in comparisons for row in comparison.rows]


def cells_of(comparisons: Sequence[Comparison]) -> list[Record]:
    """List the cells of all the comparisons."""
    return [cell for comparison in comparisons for cell in comparison.cells]


def row_labels(comparisons: Sequence[Comparison]) -> list[str]:
    """List every architecture's label, with the variants of one architecture together."""
    variants: dict[str, set[str]] = {}
    for row in rows_of(comparisons):
        name = row.reference_label if row.ablated else row.name
        variants.setdefault(name, set()).add(row.label)

    labels = []
    for group in variants.values():
        # The shorter comes first, so that layers=2 is before layers=10.
        labels += sorted(group, key=lambda label: (len(label), label))
    return labels


def _size_of_split(name: str) -> int:
    """Return the number of objects in a split from `--test-sizes`, and 0 for any other split."""
    match = SIZED.fullmatch(name)
    return int(match[1]) if match else 0


def _best_on_validation(rows: list[Row]) -> Row | None:
    """Pick the best row, and the first of a tie. One that did not finish comes last."""

    def rank(row: Row) -> tuple[bool, float]:
        return bool(row.done), row.accuracy("validation") or 0

    return max(rows, key=rank, default=None)
