"""What every command returns: cells and gaps as data, and as a table when printed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from reasoning_bench.errors import InputError
from reasoning_bench.reporting import json_output
from reasoning_bench.reporting.building.outline import build_document
from reasoning_bench.reporting.building.pictures import all_pictures
from reasoning_bench.reporting.building.plan import plan_document
from reasoning_bench.reporting.dataframes import as_dataframe
from reasoning_bench.reporting.document import Document, Medium, Section
from reasoning_bench.reporting.figures import canvas
from reasoning_bench.reporting.json_output import JsonObject
from reasoning_bench.reporting.renderers import terminal
from reasoning_bench.reporting.summaries.cells import SetAside
from reasoning_bench.reporting.summaries.comparisons import summarise
from reasoning_bench.reporting.summaries.curves import DEFAULT_TARGET, FEWEST_SIZES, curves_of
from reasoning_bench.reporting.summaries.overall import Summary
from reasoning_bench.reporting.summaries.suites import suites_of
from reasoning_bench.reporting.text import rendered
from reasoning_bench.store.cell_json import cell_json
from reasoning_bench.store.record import Record

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


class Results:
    """The cells of a command, and the gaps between them.

    `run`, `matrix`, `curve`, `search`, `ablate`, `score` and `report` all return one. Print it for
    the tables, which a notebook shows with their figures. `cells`, `gaps` and `samples_needed` are
    the parts of `to_json()`, and `save` writes a page, a table for a paper, or figures.

    Args:
        finished: The cells that were trained or reused.
        unfinished: How many more cells an interruption left to do.
        target: The test accuracy, from 0 to 1, for which `samples_needed` is estimated. Without
            one it is 0.9, and a task needs three training sizes to count as a curve.
        plan: What a dry run would do. It is printed in place of the tables.
        best: What a search found.
        before: What to print above the tables: anything that rich can print.
        remarks: Sentences to put after the tables, in every format.
        next_step: A sentence that a terminal prints last, and no file has.
        set_aside: Stored cells that were left out, which every format names.
        in_report: Whether the cells are all of a folder's. A curve then takes three training
            sizes even if there is a target.
        inputs: The folders and studies that were read, which `save` refuses to write over.
        stored: More that is stored of the same rows, which only the verdict on the theory reads.

    Attributes:
        best: For a search, the winner and the trials, as in `to_json()`. Otherwise None.

    Example:
        >>> answers = rb.dataset("maxdiff", "test", preset="smoke").answers
        >>> results = rb.score("maxdiff", answers, "oracle", preset="smoke")
        >>> results.ok
        True
        >>> results.cells[0]["accuracy"]["test"]
        1.0
        >>> [path.name for path in results.save("results.csv")]
        ['results.csv']
    """

    def __init__(
        self,
        finished: Sequence[Record],
        *,
        unfinished: int = 0,
        target: float | None = None,
        plan: Mapping[str, Any] | None = None,
        best: Mapping[str, Any] | None = None,
        before: Sequence[RenderableType | Section] = (),
        remarks: Sequence[str] = (),
        next_step: str = "",
        set_aside: Sequence[SetAside] = (),
        in_report: bool = False,
        inputs: Sequence[Path] = (),
        stored: Sequence[Record] = (),
    ) -> None:
        comparisons = summarise(finished)
        asked_for_a_curve = target and not in_report
        fewest_sizes = 1 if asked_for_a_curve else FEWEST_SIZES
        curves = curves_of(comparisons, target or DEFAULT_TARGET, fewest_sizes)

        self.best = best
        self._finished = finished
        self._summary = Summary(
            comparisons,
            curves,
            set_aside,
            unfinished,
            list(remarks),
            next_step,
            in_brief=not in_report,
            stored=stored,
        )
        self._plan = plan
        self._before = [_as_section(block) for block in before]
        self._inputs = [path.absolute() for path in inputs]

    @property
    def ok(self) -> bool:
        """Whether every cell finished or declined, and so did each of its splits."""
        if self._summary.unfinished:
            return False
        return not any(cell.failed for cell in self._finished)

    @property
    def cells(self) -> list[JsonObject]:
        """A dictionary for each task, architecture and seed.

        Among its keys are `task`, `architecture`, `seed`, `status`, `accuracy` (by split, from 0
        to 1) and `path`. `load_model` takes one.
        """
        return [cell_json(cell) for cell in self._finished]

    @property
    def gaps(self) -> list[JsonObject]:
        """A dictionary for each task and each architecture that is not the reference.

        `gap` is its accuracy minus the reference's on the headline split, and `low` and `high` are
        the ends of the 95% interval. If there is no gap they are None, and `reason` says why.
        """
        entries = []
        for comparison in self._summary.comparisons:
            entries += json_output.gap_entries(comparison)
        return entries

    @property
    def samples_needed(self) -> list[JsonObject]:
        """A dictionary for each architecture of each sample curve.

        `samples` is the size of training set that reaches the target, and `bound` says whether
        that is an estimate or a bound. `ratio` is how many times more the reference needs.
        """
        entries = []
        for curves in self._summary.curves:
            entries += json_output.curve_entries(curves)
        return entries

    @property
    def theory(self) -> list[JsonObject]:
        """A dictionary for each task on which the aligned architecture and a rival finished.

        `verdict` is "held", "tied", "mixed" or "did not hold". `score`, `samples` and `shifts` each
        set the aligned architecture against its best rival, or are None if they were not measured.
        """
        return [json_output.theory_entry(test) for test in self._summary.theory_tests]

    def to_json(self) -> JsonObject:
        """Return the object that `--json` prints.

        Returns:
            `format`, `cells` and `gaps`, and those of `samples_needed`, `theory`, `suites`, `best`,
            `plan`, `unfinished` and `set_aside` that are not empty.
        """
        suites, _ = suites_of(self._summary.main_comparisons)
        suite_means = []
        for suite in suites:
            suite_means += json_output.suite_entries(suite)

        content = {"format": json_output.JSON_FORMAT, "cells": self.cells, "gaps": self.gaps}
        optional = {
            "samples_needed": self.samples_needed,
            "theory": self.theory,
            "suites": suite_means,
            "best": self.best,
            "plan": self._plan,
            "unfinished": self._summary.unfinished,
            "set_aside": [left_out.to_json() for left_out in self._summary.set_aside],
        }
        return content | {key: value for key, value in optional.items() if value}

    def to_dataframe(self, table: str = "cells") -> pandas.DataFrame:
        """Return one of the tables as a pandas DataFrame.

        Args:
            table: "cells" has a row for each cell and split, with the columns of the CSV. "gaps"
                has one for each architecture and split, "sizes" for each cell and test size,
                "learning" for each validation in training, and "samples_needed" for each curve.

        Raises:
            InputError: If there is no such table, or pandas is not installed.
        """
        return as_dataframe(self._summary, table)

    def figures(self) -> dict[str, Figure]:
        """Draw the figures that `save` would write, as matplotlib objects.

        Returns:
            Each by its name: "heat-map", and then such as "1-maxdiff-learning". Their labels lie
            outside them, so save one with `bbox_inches="tight"`.
        """
        if not self._summary.comparisons:
            return {}
        pictures = all_pictures(self._summary)
        return {name: canvas.drawn(picture.draw) for name, picture in pictures.items()}

    def save(self, path: str | Path) -> list[Path]:
        """Write the results in the format that a file's ending names.

        Args:
            path: A file that ends in .html, .md, .tex, .csv or .jsonl (a study, which `report`
                reads like a folder). With .svg, .pdf or .png it gets the heat map, and each task's
                figures go into files beside it.

        Returns:
            The files that were written.

        Raises:
            InputError: If the ending is none of those, or there are no cells. Also if the file
                is an input of the report, or exists and is not an earlier report.
        """
        from reasoning_bench.reporting.saving import save  # only a file needs jinja2

        if not self._summary.comparisons:
            raise InputError("there are no cells to write")
        return save(self._summary, Path(path).expanduser(), self._inputs)

    def __rich__(self) -> RenderableType:
        return terminal.render(self._document())

    def __repr__(self) -> str:
        return rendered(self.__rich__())

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.renderers.html import render_fragment  # it needs jinja2

        return render_fragment(self._document().sections)

    def _document(self) -> Document:
        if self._plan is not None:
            return plan_document(self._plan)
        document = Document([*self._before, *build_document(self._summary).sections])
        if document.shown_in(Medium.TERMINAL):
            return document
        return Document([Section(paragraphs=["No cells."])])


def _as_section(block: RenderableType | Section) -> Section:
    return block if isinstance(block, Section) else Section(paragraphs=[rendered(block)])
