"""The section of a task's sample curves: accuracy at each size, and the samples needed."""

from reasoning_bench.reporting.building.notes import NOT_ON_PAPER, legend_notes, score_notes
from reasoning_bench.reporting.building.pictures import curve_picture
from reasoning_bench.reporting.document import Column, Line, Section, Style, Table
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.text import counted, percent
from reasoning_bench.reporting.wording.findings import curve_findings
from reasoning_bench.reporting.wording.labels import score_name
from reasoning_bench.reporting.wording.marks import MARKS_WITHOUT_GAPS
from reasoning_bench.reporting.wording.scores import needed_text, score_with_seeds


def curve_section(curves: Curves) -> Section:
    """Build the section of one task's sample curves."""
    steps = counted(curves.largest.budget.steps, "step")
    return Section(
        title=curves.largest.task,
        caption=f"test {score_name(curves.largest)} (%) after {steps}",
        paragraphs=curve_findings(curves),
        pictures=[curve_picture(curves)],
        tables=[curve_table(curves)],
        notes=legend_notes(curves.points, MARKS_WITHOUT_GAPS) + score_notes(curves.points),
        media=NOT_ON_PAPER,
    )


def curve_table(curves: Curves) -> Table:
    """Build a table with a line for each architecture and a column for each training size."""
    columns = [Column("samples", is_text=True)]
    columns += [Column(f"{size:,}") for size in curves.sizes]
    columns.append(Column(f"needed for {100 * curves.target:g}%"))

    lines = []
    for label in curves.labels:
        scores = []
        for point in curves.points:
            row = point.row(label)
            scores.append(score_with_seeds(point, row, "test") if row else "")
        lines.append(Line.of(label, *scores, needed_text(curves.needed(label))))
    baselines = [percent(point.baseline("test")) for point in curves.points]
    lines.append(Line.of("baseline", *baselines, "", style=Style.FAINT))
    return Table(columns, [lines])
