"""The section of a task's sample curves: accuracy at each size, and the samples needed."""

from reasoning_bench.reporting.building.notes import NOT_ON_PAPER, legend_notes, score_notes
from reasoning_bench.reporting.building.pictures import curve_picture
from reasoning_bench.reporting.document import Column, Line, Note, Section, Style, Table
from reasoning_bench.reporting.summaries.comparisons import rows_of
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.text import counted, percent
from reasoning_bench.reporting.wording.findings import curve_findings
from reasoning_bench.reporting.wording.labels import score_name
from reasoning_bench.reporting.wording.marks import (
    MARKS_WITHOUT_GAPS,
    SEED_COUNT,
    shows_seed_counts,
)
from reasoning_bench.reporting.wording.scores import choices_suffix, counted_score, needed_text


def curve_section(curves: Curves) -> Section:
    """Build the section of one task's sample curves."""
    steps = counted(curves.largest.budget.steps, "step")
    notes = legend_notes(curves.points, MARKS_WITHOUT_GAPS)
    lacks_seeds = any(curves.lacks_seeds(row) for row in rows_of(curves.points))
    is_in_legend = any(shows_seed_counts(point) for point in curves.points)
    if lacks_seeds and not is_in_legend:
        notes.append(Note(SEED_COUNT))
    return Section(
        title=f"Samples on {curves.largest.task}",
        caption=f"test {score_name(curves.largest)} (%) after {steps}",
        paragraphs=curve_findings(curves),
        pictures=[curve_picture(curves)],
        tables=[curve_table(curves)],
        notes=notes + score_notes(curves.points),
        media=NOT_ON_PAPER,
    )


def curve_table(curves: Curves) -> Table:
    """Build a table with a line for each architecture and a column for each training size."""
    columns = [Column("samples", is_text=True)]
    columns += [Column(f"{size:,}") for size in curves.sizes]
    columns.append(Column(f"needed for {100 * curves.target:g}%"))

    lines = []
    for label in curves.labels:
        rows = [point.row(label) for point in curves.points]
        scores = [
            counted_score(row, "test", curves.lacks_seeds(row)) if row else "" for row in rows
        ]
        choices = [choices_suffix(row) for row in rows if row and row.done]
        heading = label + choices[-1] if choices else label
        lines.append(Line.of(heading, *scores, needed_text(curves.needed(label))))
    baselines = [percent(point.baseline("test")) for point in curves.points]
    lines.append(Line.of("baseline", *baselines, "", style=Style.FAINT))
    return Table(columns, [lines])
