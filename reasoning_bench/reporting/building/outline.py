"""The one document of a command's results: which sections it has, and where each is shown."""

from collections.abc import Sequence
from dataclasses import replace

from reasoning_bench.reporting.building.curve import curve_section
from reasoning_bench.reporting.building.matrix import (
    brief_section,
    heat_map_section,
    matrix_section,
)
from reasoning_bench.reporting.building.notes import NOT_ON_PAPER, preset_notes
from reasoning_bench.reporting.building.paper import paper_section
from reasoning_bench.reporting.building.pictures import example_pictures, pictures_of
from reasoning_bench.reporting.building.shifts import verdict_section
from reasoning_bench.reporting.building.suite import suite_section
from reasoning_bench.reporting.building.task import task_section
from reasoning_bench.reporting.building.theory import explaining_section, theory_section
from reasoning_bench.reporting.document import Document, Medium, Section
from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.reporting.summaries.suites import suites_of
from reasoning_bench.reporting.text import counted
from reasoning_bench.reporting.wording.caveats import closing_remarks
from reasoning_bench.reporting.wording.labels import titles

MOST_ILLUSTRATED = 16  # comparisons on a page; older ones get tables only, to keep it quick


def build_document(summary: Summary) -> Document:
    """Arrange a summary as a document, with the overviews first and then each task."""
    comparisons = summary.main_comparisons
    suites, outside_suites = suites_of(comparisons)
    in_matrix, in_detail = _for_the_terminal(summary, outside_suites)
    task_sections = _task_sections(summary, in_detail)

    sections = _opening(comparisons)
    if summary.theory_tests:
        # For one task, a terminal has the task's own table and finding in its place.
        media = NOT_ON_PAPER if in_matrix or len(summary.curves) > 1 else Medium.PAGE
        sections.append(replace(theory_section(summary.theory_tests, outside_suites), media=media))
    sections.append(explaining_section(comparisons))
    sections += [curve_section(curves) for curves in summary.curves]
    for suite in suites:
        sections.append(suite_section(suite))
        sections += _verdicts(suite.comparisons, f"Shifts of {suite.name}", Medium.ALL)
    tested = [test.comparison for test in summary.theory_tests]
    if in_matrix and summary.in_brief and tested == in_matrix:
        sections.append(brief_section(in_matrix))
    elif in_matrix:
        sections.append(matrix_section(in_matrix))
    # The rows of an ablation are not shared between tasks.
    in_heat_map = [comparison for comparison in outside_suites if not comparison.ablations]
    if in_heat_map:
        sections.append(heat_map_section(in_heat_map, task_sections))
    if outside_suites:
        sections.append(paper_section(outside_suites))
    # A task that has a table to itself has its verdicts there.
    media = Medium.PAGE
    if in_matrix:
        media |= Medium.TERMINAL
    if len(outside_suites) > 1:
        media |= Medium.PAPER
    sections += _verdicts(outside_suites, "Shifts", media)
    sections += task_sections.values()
    sections += _closing(summary)
    return Document(sections)


def _for_the_terminal(
    summary: Summary, comparisons: Sequence[Comparison]
) -> tuple[list[Comparison], list[Comparison]]:
    """Choose the comparisons that a terminal shows as one matrix, and those it shows one by one."""
    shown = []
    for comparison in comparisons:
        # A curve's own table has the test scores of its largest size, but not its harder splits.
        curves = summary.curves_through(comparison)
        has_more_splits = comparison.harder or comparison.shifts
        if has_more_splits or curves is None or _was_run_alone(comparison, curves):
            shown.append(comparison)
    tasks = {comparison.task for comparison in shown}
    has_ablations = any(comparison.ablations for comparison in shown)
    if len(tasks) > 1 and not has_ablations:
        return shown, []
    return [], shown


def _was_run_alone(comparison: Comparison, curves: Curves) -> bool:
    """Tell whether a point of a curve was also a run of its own, whose table must not vanish."""
    return len(curves.points) > 1 and not comparison.is_only_in_curves


def _task_sections(
    summary: Summary, in_terminal: Sequence[Comparison]
) -> dict[Comparison, Section]:
    """Give every comparison a section on a page, and those named one in the terminal too."""
    comparisons = summary.main_comparisons
    newest_first = sorted(comparisons, key=lambda comparison: comparison.last_used, reverse=True)
    illustrated = newest_first[:MOST_ILLUSTRATED]

    sections = {}
    for number, (comparison, title) in enumerate(titles(comparisons).items(), start=1):
        media = Medium.PAGE
        if comparison in in_terminal:
            media |= Medium.TERMINAL
        pictures = []
        if comparison in illustrated:
            pictures = example_pictures(comparison)
            pictures += pictures_of(comparison, curves=None)  # those have their own section
        section = task_section(comparison, title)
        sections[comparison] = replace(
            section, pictures=pictures, anchor=f"task-{number}", media=media
        )
    return sections


def _verdicts(comparisons: Sequence[Comparison], title: str, media: Medium) -> list[Section]:
    """Give the heat map of the tasks that were scored on their shifts, if there are any."""
    judged = [comparison for comparison in comparisons if comparison.splits_to_pass]
    if not judged:
        return []
    return [replace(verdict_section(judged, title), media=media)]


def _opening(comparisons: Sequence[Comparison]) -> list[Section]:
    """Put a warning at the top of a page, where it cannot be missed."""
    warnings = preset_notes(comparisons)
    if not warnings:
        return []
    return [Section(notes=warnings, media=Medium.PAGE)]


def _closing(summary: Summary) -> list[Section]:
    sections = []
    if summary.unfinished:
        left = counted(summary.unfinished, "cell")
        message = f"Interrupted with {left} to go; the same command goes on from here."
        sections.append(Section(paragraphs=[message], media=Medium.TERMINAL))
    remarks = closing_remarks(summary)
    if remarks:
        sections.append(Section(paragraphs=remarks))
    if summary.next_step:
        sections.append(Section(paragraphs=[summary.next_step], media=Medium.TERMINAL))
    return sections
