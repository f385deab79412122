"""The table that says on which tasks the theory held, and the page's words on what that means."""

from collections.abc import Mapping, Sequence

from reasoning_bench.reporting.building.notes import NOT_ON_PAPER, legend_notes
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
from reasoning_bench.reporting.summaries.comparisons import Comparison, rows_of
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.statistics import Needed
from reasoning_bench.reporting.summaries.theory import InSamples, InShifts, TheoryTest
from reasoning_bench.reporting.wording import theory as words
from reasoning_bench.reporting.wording.findings import times_text
from reasoning_bench.reporting.wording.labels import titles
from reasoning_bench.reporting.wording.marks import SCORE_MARKS
from reasoning_bench.reporting.wording.scores import gap_text, score_text

# The verdict and the gap come first, so that a narrow screen has them in view.
HEADINGS = ("task", "verdict", "gap [95%]", "aligned", "best rival")


def theory_section(tests: Sequence[TheoryTest], comparisons: Sequence[Comparison]) -> Section:
    """Build the table of the verdicts on some of these comparisons, and name the others."""
    names = titles(comparisons, with_split=True)
    tested = [test.comparison for test in tests]
    untested = [name for comparison, name in names.items() if comparison not in tested]
    notes = [Note(text) for text in words.about_verdicts(tests, untested)]
    for note in legend_notes(tested, SCORE_MARKS):
        if Medium.PAGE in note.media:  # a terminal has one legend, below the scores
            notes.append(note)
    return Section(
        title="Did the theory hold?",
        paragraphs=[words.conclusion(tests)],
        tables=[theory_table(tests, names)],
        notes=notes,
        media=NOT_ON_PAPER,
    )


def theory_table(tests: Sequence[TheoryTest], names: Mapping[Comparison, str]) -> Table:
    """Build a line for each task's score, and below it any for its samples and its shifts."""
    lines = []
    for test in tests:
        style = Style.STRONG if test.outcome == "held" else Style.PLAIN
        verdict = Entry.of(test.outcome, style)
        lines.append(Line.of(names[test.comparison], verdict, *_in_score(test)))
        if test.samples:
            lines.append(Line.of("", "", *_in_samples(test.aligned, test.samples)))
        if test.shifts:
            lines.append(Line.of("", "", *_in_shifts(test.aligned, test.shifts)))
    return Table([Column(heading, is_text=True) for heading in HEADINGS], [lines])


def explaining_section(comparisons: Sequence[Comparison]) -> Section:
    """Say what alignment is, and in a sentence each what the networks do."""
    sentences = {row.name: row.description for row in rows_of(comparisons) if row.description}
    return Section(
        title="What is measured",
        paragraphs=[words.ALIGNMENT],
        notes=[Note(f"{name}: {sentences[name]}", Style.PLAIN) for name in sorted(sentences)],
        media=Medium.PAGE,
    )


def _in_score(test: TheoryTest) -> list[str]:
    split = test.comparison.split
    scores = [f"{row.label} {score_text(row, split)}" for row in (test.aligned, test.score.rival)]
    return [gap_text(test.score.gap), *scores]


def _in_samples(aligned: Row, samples: InSamples) -> list[str]:
    times, bound = samples.ratio
    gap = "no ratio of samples" if times is None else f"{times_text(times, bound)} samples"
    own = f"{aligned.label} {_count_text(samples.own)}"
    rivals = f"{samples.rival.label} {_count_text(samples.rivals)}"
    return [gap.removeprefix("about "), own, rivals]


def _count_text(needed: Needed) -> str:
    """Write the samples needed without their interval, which the curve's own table has."""
    return f"{needed.bound} {needed.samples:,.0f}".removeprefix("about ")


def _in_shifts(aligned: Row, shifts: InShifts) -> list[str]:
    gap = f"{shifts.own - shifts.rivals:+d} in shifts"
    own = f"{aligned.label} {shifts.own} of {shifts.total}"
    rivals = f"{shifts.rival.label} {shifts.rivals} of {shifts.total}"
    return [gap, own, rivals]
