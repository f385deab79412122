"""What a report calls a table's task and rows, and which row each is measured from.

Several runs may have asked for a cell, each with labels of its own. The first of them decides, so
that a later try leaves a stored comparison as it was.
"""

from collections import defaultdict
from collections.abc import Sequence

from reasoning_bench.contracts.division import DIVISIONS
from reasoning_bench.reporting.summaries.budgets import asked_budget
from reasoning_bench.reporting.summaries.cells import OwnKeys, own_keys, runs_of, task_number
from reasoning_bench.specs.syntax import as_text
from reasoning_bench.store.labels import Run
from reasoning_bench.store.record import Record

PairingKey = tuple[str, str]  # a variant and a division


def keep_first_labels(table: list[Record]) -> None:
    """Give the cells of one table, which come newest first, the labels of their first runs."""
    task = _task_label(table)
    pairings: dict[PairingKey, list[Record]] = {}
    for record in table:
        pairings.setdefault((record.spec.variant, record.labels.division), []).append(record)
    names = _row_names(pairings)

    # A run named its reference as it named that row, which may be shown under another name.
    shown_as = {}
    for key, records in pairings.items():
        for run in _runs(records):
            shown_as[run.started, run.architecture] = names[key]

    for key, records in pairings.items():
        reference = ""
        with_a_reference = [run for run in _runs(records) if run.reference]
        if with_a_reference:
            run = with_a_reference[0]
            reference = shown_as.get((run.started, run.reference), run.reference)
        for record in records:
            record.labels.task = task
            record.labels.architecture = names[key]
            record.labels.reference = reference
            record.labels.headline = _headline(record)
            record.labels.preset = runs_of(record)[0].preset


def name_own_keys(tables: Sequence[list[Record]]) -> None:
    """Show the learning rates, and the keys on traces, of the rows that differ in nothing else.

    A row whose keys the user left alone keeps its name. One that had a key set shows it on all the
    tasks of its suite or on none, since a mean finds its rows by their names.
    """
    set_in_column: dict[object, list[OwnKeys]] = {}
    for table in tables:
        for record in table:
            set_in_column.setdefault(_column_in_suite(record), []).append(_keys_set(record))

    for table in tables:
        varied: dict[str, set[str]] = defaultdict(set)  # the keys, by label
        for record in table:
            column = _column_in_suite(record)
            if column is not None:
                varied[record.labels.architecture] |= _differing(set_in_column[column])
        _name_keys_in(table, varied)


def _runs(records: Sequence[Record]) -> list[Run]:
    runs = [run for record in records for run in runs_of(record)]
    return sorted(runs, key=lambda run: run.started)


def _task_label(table: list[Record]) -> str:
    """Pick the first spelling of the task, or the first by which a suite knows it."""
    number = task_number(table[0].labels.task)
    runs = [run for run in _runs(table) if task_number(run.task) == number]
    in_a_suite = [run for run in runs if run.suite]
    return (in_a_suite or runs)[0].task


def _row_names(pairings: dict[PairingKey, list[Record]]) -> dict[PairingKey, str]:
    """Name each pairing as its first run did, or as its last if another one claims that name."""
    claims: dict[tuple[str, str, object], set[str]] = {}  # variants, by label, division and keys
    for (variant, division), records in pairings.items():
        for run in _runs(records):
            claims.setdefault((run.architecture, division, _keys(records[0])), set()).add(variant)

    names = {}
    for (variant, division), records in pairings.items():
        name = _runs(records)[0].architecture
        if len(claims[name, division, _keys(records[0])]) > 1:
            name = records[0].labels.architecture
        names[variant, division] = name
    return names


def _headline(record: Record) -> str:
    """Pick the last harder split that a run judged the cell by. A curve knows only `test`."""
    for run in reversed(runs_of(record)):
        if run.headline != "test" and run.headline in record.evaluations:
            return run.headline
    return record.labels.headline


def _keys(record: Record) -> OwnKeys:
    return own_keys(record.spec.recipe)


def _keys_set(record: Record) -> OwnKeys:
    """Give those of a cell's own keys that the user set for the whole of its first run."""
    return own_keys(runs_of(record)[0].overrides or {})


def _differing(rows: Sequence[OwnKeys]) -> set[str]:
    """Name the keys that are not the same in all these rows."""
    pairs = [set(row) for row in rows]
    not_in_all = set.union(*pairs) - set.intersection(*pairs)
    return {key for key, _ in not_in_all}


def _column_in_suite(record: Record) -> object:
    """Give a key that is equal for the cells of one mean, or None for a cell outside all suites."""
    run = runs_of(record)[0]
    if run.suite is None:
        return None
    return run.suite.name, asked_budget(run.preset, run.overrides or {}), record.labels.architecture


def _name_keys_in(table: list[Record], varied_in_suite: dict[str, set[str]]) -> None:
    rows: dict[str, list[OwnKeys]] = {}  # by label, in the order of their first runs
    left_alone: dict[tuple[str, str], set[OwnKeys]] = {}  # those not set, by label and division
    for record in sorted(table, key=lambda record: runs_of(record)[0].started):
        label = record.labels.architecture
        rows.setdefault(label, []).append(_keys(record))
        if not _keys_set(record):
            left_alone.setdefault((label, record.labels.division), set()).add(_keys(record))

    def with_keys(label: str, keys: OwnKeys) -> str:
        if any(left_alone.get((label, division)) == {keys} for division in DIVISIONS):
            return label
        differing = _differing(rows[label]) | varied_in_suite[label]
        shown = [f"{key}={as_text(value)}" for key, value in keys if key in differing]
        if not shown:
            return label
        separator = "," if ":" in label else ":"
        return label + separator + ",".join(shown)

    keys_in_runs = {}
    for record in table:
        for run in runs_of(record):
            keys_in_runs[run.started, record.labels.architecture] = _keys(record)

    for record in table:
        labels = record.labels
        if labels.reference in rows:
            # A row is set against the reference of its own run, with the keys that this had.
            in_own_run = (runs_of(record)[0].started, labels.reference)
            keys = keys_in_runs.get(in_own_run, rows[labels.reference][0])
            if labels.ablated:
                keys = _keys(record)
            labels.reference = with_keys(labels.reference, keys)
        labels.architecture = with_keys(labels.architecture, _keys(record))
