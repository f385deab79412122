"""The section of one task: a line for each architecture, the finding, and the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from reasoning_bench.contracts.recipe import TRACE_KEYS
from reasoning_bench.reporting.building.notes import table_notes
from reasoning_bench.reporting.building.shifts import shift_table
from reasoning_bench.reporting.document import (
    Column,
    Line,
    Medium,
    Note,
    Section,
    Setting,
    Style,
    Table,
)
from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.provenance import setup_of
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.text import duration, percent
from reasoning_bench.reporting.wording.findings import finding
from reasoning_bench.reporting.wording.labels import (
    budget_text,
    gap_heading,
    row_heading,
    score_name,
    short_label,
    spec_column,
    split_column,
)
from reasoning_bench.reporting.wording.scores import count_or_blank, gap_text, score_text
from reasoning_bench.reporting.wording.theory import task_introduction
from reasoning_bench.reporting.wording.verdicts import RULE

MOST_HARDER_COLUMNS = 6


@dataclass(frozen=True)
class _FilledColumn:
    """A column, with its text for each row and for the line of baselines."""

    column: Column
    texts: list[str]
    baseline: str = ""


def task_section(comparison: Comparison, title: str) -> Section:
    """Build the section of one comparison."""
    tables = [task_table(comparison), _table_of_splits_aside(comparison)]
    notes = table_notes([comparison])
    if comparison.shifts:
        tables.append(shift_table(comparison))
        notes.append(Note(RULE))
    return Section(
        title=title,
        caption=f"{score_name(comparison)} (%) with {budget_text(comparison)}",
        introduction=task_introduction(comparison),
        paragraphs=[finding(comparison)],
        tables=tables,
        notes=notes,
        settings=_settings(comparison),
    )


def task_table(comparison: Comparison) -> Table:
    """Build a table with a line for each architecture, and the baselines last."""
    columns = _filled_columns(comparison)
    lines = []
    for index, row in enumerate(comparison.rows):
        texts = [filled.texts[index] for filled in columns]
        style = Style.STRONG if row.is_aligned else Style.PLAIN
        lines.append(Line.of(*texts, style=style))
    baselines = [filled.baseline for filled in columns]
    lines.append(Line.of(*baselines, style=Style.FAINT))
    return Table([filled.column for filled in columns], [lines])


def _splits_aside(comparison: Comparison) -> list[str]:
    """List the splits that get a table of their own, as there are too many for a column each."""
    if len(comparison.harder) <= MOST_HARDER_COLUMNS:
        return []
    return comparison.harder


def _table_of_splits_aside(comparison: Comparison) -> Table:
    columns = [Column("split", is_text=True)]
    columns += [spec_column(short_label(comparison, row)) for row in comparison.rows]
    columns.append(Column("baseline"))
    lines = []
    for split in _splits_aside(comparison):
        scores = [score_text(row, split) for row in comparison.rows]
        lines.append(Line.of(split, *scores, percent(comparison.baseline(split))))
    return Table(columns, [lines])


def _filled_columns(comparison: Comparison) -> list[_FilledColumn]:
    rows = comparison.rows
    labels = [row_heading(comparison, row) for row in rows]
    columns = [
        _FilledColumn(Column("architecture", is_text=True), labels, baseline="baseline"),
        _FilledColumn(Column("parameters"), [count_or_blank(row.parameter_count) for row in rows]),
        _FilledColumn(Column("seeds"), [_seeds(row) for row in rows]),
    ]
    for split in ("train", *comparison.test_splits):
        if split in _splits_aside(comparison) and split != comparison.split:
            continue
        scores = [score_text(row, split) for row in rows]
        baseline = percent(comparison.baseline(split))
        columns.append(_FilledColumn(split_column(split), scores, baseline))
    if comparison.reference_label:
        gaps = [_gap(comparison, row) for row in rows]
        columns.append(_FilledColumn(split_column(gap_heading(comparison.split)), gaps))
    if any(row.published() for row in rows):
        published = [_published(row) for row in rows]
        columns.append(_FilledColumn(Column("published", media=Medium.PAGE), published))
    columns.append(_FilledColumn(Column("time"), [_time(row) for row in rows]))
    return columns


def _seeds(row: Row) -> str:
    return str(len(row.done)) if row.done else ""


def _gap(comparison: Comparison, row: Row) -> str:
    if row is comparison.reference:
        return "reference"
    text = gap_text(comparison.gap(row))
    if not row.ablated and comparison.reference_of(row) is not comparison.reference:
        text += f" to {row.reference_label}"
    return text


def _published(row: Row) -> str:
    score = row.published()
    return f"{100 * score.accuracy:g} ({score.division})" if score else ""


def _time(row: Row) -> str:
    was_trained = row.done and row.validation_steps
    return duration(row.seconds) if was_trained else ""


def _settings(comparison: Comparison) -> list[Setting]:
    """List what it takes to run the comparison again."""
    setup = setup_of(comparison)
    shared_recipe = {
        key: value for key, value in comparison.recipe.items() if key not in ("lr", *TRACE_KEYS)
    }
    settings = [
        Setting(f"Task, version {setup.task_version}", [_assignments(setup.task_parameters)]),
        Setting("Recipe", [_assignments(shared_recipe)]),
    ]
    for row in comparison.rows:
        values = "made elsewhere"
        if not row.made_elsewhere:
            values = _assignments(row.values | row.own_keys)
        settings.append(Setting(row.label, [values]))

    machines = [f"{device}, {hardware}" for device, hardware in setup.machines]
    settings.append(Setting("Hardware", machines))
    settings.append(Setting("Versions", [_assignments(setup.versions)]))
    settings.append(Setting("Commands", setup.commands, is_code=True))
    sources = dict.fromkeys(score.source for score in comparison.published)
    if sources:
        settings.append(Setting("Published figures", list(sources)))
    return settings


def _assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())
