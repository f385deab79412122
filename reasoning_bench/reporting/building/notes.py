"""The notes below a table, and the media that have room for each."""

from collections.abc import Sequence

from reasoning_bench.reporting.document import Medium, Note, Style
from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.wording import caveats
from reasoning_bench.reporting.wording.divisions import about_divisions, about_gaps_across
from reasoning_bench.reporting.wording.marks import ALL_MARKS, Mark, legend

NOT_ON_PAPER = Medium.TERMINAL | Medium.PAGE
IN_FILES = Medium.PAGE | Medium.PAPER
MOST_TUNED_ON_PAPER = 500  # characters


def table_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """List all the notes of a table that has scores and gaps."""
    return [
        *legend_notes(comparisons),
        *_notes(about_gaps_across(comparisons)),
        *_notes(caveats.about_gaps(comparisons), media=NOT_ON_PAPER),
        *score_notes(comparisons),
    ]


def legend_notes(
    comparisons: Sequence[Comparison], marks: Sequence[Mark] = ALL_MARKS
) -> list[Note]:
    """Explain the marks in one line. Only a terminal can be trusted to keep runs of spaces."""
    meanings = legend(comparisons, marks)
    if not meanings:
        return []
    return [
        Note("   ".join(meanings), media=Medium.TERMINAL),
        Note("; ".join(meanings), media=IN_FILES),
    ]


def score_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """List how the scores were made, every reason for a missing one, and where they are from."""
    return [
        *division_notes(comparisons),
        *_tuning_notes(comparisons),
        *_notes(caveats.about_declined(comparisons), media=NOT_ON_PAPER),
        *trouble_notes(comparisons),
        Note(caveats.about_origin(comparisons), media=IN_FILES),
    ]


def trouble_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """List the notes without which a score could be misread, which even a brief table has."""
    return [
        *_notes(caveats.about_metrics(comparisons)),
        *_notes(caveats.about_training(comparisons), media=NOT_ON_PAPER),
        *_notes(caveats.about_failures(comparisons), Style.FAILURE, NOT_ON_PAPER),
        *preset_notes(comparisons),
    ]


def division_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """Say which division each row is in."""
    return _notes(about_divisions(comparisons))


def preset_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """Warn of a preset whose numbers mean nothing."""
    return _notes(caveats.about_preset(comparisons), Style.WARNING)


def _tuning_notes(comparisons: Sequence[Comparison]) -> list[Note]:
    """List the tuned values, which for many tasks would push a paper's table off its page."""
    lines = caveats.about_tuning(comparisons)
    if sum(map(len, lines)) <= MOST_TUNED_ON_PAPER:
        return _notes(lines)
    in_short = f"The architectures have values of their own on {len(lines)} of the tasks."
    return [*_notes(lines, media=NOT_ON_PAPER), Note(in_short, media=Medium.PAPER)]


def _notes(lines: list[str], style: Style = Style.FAINT, media: Medium = Medium.ALL) -> list[Note]:
    return [Note(line, style, media) for line in lines]
