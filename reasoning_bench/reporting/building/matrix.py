"""Several tasks side by side, with a line for each architecture and a column for each task."""

from collections.abc import Mapping, Sequence

from reasoning_bench.reporting.building.headlines import budget_table, gap_table
from reasoning_bench.reporting.building.notes import (
    division_notes,
    legend_notes,
    table_notes,
    trouble_notes,
)
from reasoning_bench.reporting.document import (
    Column,
    Entry,
    Line,
    Medium,
    Note,
    Section,
    Style,
    Table,
)
from reasoning_bench.reporting.summaries.comparisons import Comparison, row_labels
from reasoning_bench.reporting.summaries.rows import Absence, Row
from reasoning_bench.reporting.text import percent
from reasoning_bench.reporting.wording.caveats import about_metrics
from reasoning_bench.reporting.wording.labels import score_name, titles
from reasoning_bench.reporting.wording.marks import marked, symbols
from reasoning_bench.reporting.wording.scores import score_with_seeds

HEAT_MAP_KEY = (
    "The aligned architecture is the one that the theory predicts. "
    "n/a means declined, for the reason given under the task."
)
MORE_IN_REPORT = (
    "`reasoning-bench report` adds the other gaps, the budgets, the divisions, the tuned values "
    "and the reason for each n/a."
)


def matrix_section(comparisons: Sequence[Comparison]) -> Section:
    """Build the terminal's overview: a grid for each split, and each task's gaps and budget."""
    tables = [*_grids(comparisons), gap_table(comparisons), budget_table(comparisons)]
    return Section(tables=tables, notes=table_notes(comparisons), media=Medium.TERMINAL)


def brief_section(comparisons: Sequence[Comparison]) -> Section:
    """Build only the grids, for a terminal that has the gaps in its table of verdicts."""
    notes = [*legend_notes(comparisons), *trouble_notes(comparisons), Note(MORE_IN_REPORT)]
    return Section(tables=_grids(comparisons), notes=notes, media=Medium.TERMINAL)


def _grids(comparisons: Sequence[Comparison]) -> list[Table]:
    by_split: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        for split in comparison.test_splits:
            by_split.setdefault(split, []).append(comparison)
    return [grid_table(having_it, split) for split, having_it in by_split.items()]


def grid_table(comparisons: Sequence[Comparison], split: str = "test") -> Table:
    """Build the scores on one split. A harder one omits an architecture that always declined it."""
    columns = [Column(f"{split} (%)", is_text=True)]
    for title in titles(comparisons).values():
        columns.append(Column(title, narrow_heading=title.replace("-", "-\n", 1)))

    lines = []
    for label in row_labels(comparisons):
        rows = [comparison.row(label) for comparison in comparisons]
        attempted = any(row and row.absence(split) is not Absence.DECLINED for row in rows)
        if split == "test" or attempted:
            entries = [_grid_entry(comparison, label, split) for comparison in comparisons]
            lines.append(Line.of(label, *entries))
    baselines = [percent(comparison.baseline(split)) for comparison in comparisons]
    lines.append(Line.of("baseline", *baselines, style=Style.FAINT))
    return Table(columns, [lines])


def heat_map_section(
    comparisons: Sequence[Comparison], task_sections: Mapping[Comparison, Section]
) -> Section:
    """Build a page's overview: the headline scores, shaded, with links to the tasks' sections."""
    columns = [Column(f"{score_name(*comparisons)} (%)", is_text=True)]
    for comparison in comparisons:
        section = task_sections[comparison]
        columns.append(Column(f"{section.title}\non {comparison.split}", link=section.anchor))

    lines = []
    for label in row_labels(comparisons):
        entries = [_shaded_entry(comparison, label) for comparison in comparisons]
        lines.append(Line.of(label, *entries))
    baselines = [percent(comparison.baseline(comparison.split)) for comparison in comparisons]
    lines.append(Line.of("baseline", *baselines, style=Style.FAINT))

    notes = legend_notes(comparisons) + division_notes(comparisons)
    notes += [*map(Note, about_metrics(comparisons)), Note(HEAT_MAP_KEY)]
    return Section(tables=[Table(columns, [lines])], notes=notes, media=Medium.PAGE)


def _grid_entry(comparison: Comparison, label: str, split: str) -> Entry:
    row = comparison.row(label)
    if row is None:
        return Entry.of("")
    return Entry.of(symbols(row) + score_with_seeds(comparison, row, split), _grid_style(row))


def _grid_style(row: Row) -> Style:
    if row.has_failed_seed:
        return Style.FAILURE
    if row.is_aligned:
        return Style.STRONG
    if not row.done:
        return Style.FAINT
    return Style.PLAIN


def _shaded_entry(comparison: Comparison, label: str) -> Entry:
    row = comparison.row(label)
    if row is None:
        return Entry.of("")
    text = score_with_seeds(comparison, row, comparison.split)
    accuracy = row.accuracy(comparison.split)
    if accuracy is None:
        return Entry.of(text, Style.FAINT)
    style = Style.STRONG if row.is_aligned else Style.PLAIN
    return Entry.of(marked(text, row), style, shade=accuracy)
