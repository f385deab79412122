"""All that a command has to report, in one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reasoning_bench.reporting.summaries.cells import SetAside
from reasoning_bench.reporting.summaries.comparisons import Comparison, summarise
from reasoning_bench.reporting.summaries.curves import (
    DEFAULT_TARGET,
    FEWEST_SIZES,
    Curves,
    curves_of,
)
from reasoning_bench.reporting.summaries.suites import suites_of
from reasoning_bench.reporting.summaries.theory import TheoryTest, theory_test
from reasoning_bench.store.record import Record


@dataclass(frozen=True)
class Summary:
    """The comparisons and curves of a command, and what it has to say beside them."""

    comparisons: list[Comparison]
    curves: list[Curves]
    set_aside: Sequence[SetAside]
    unfinished: int  # the cells that an interruption left to do
    remarks: Sequence[str]
    next_step: str  # what a terminal suggests in its last line, if anything
    in_brief: bool = False  # whether a terminal leaves the detail of a matrix to `report`
    stored: Sequence[Record] = ()  # all that the folder has of the same rows

    @property
    def main_comparisons(self) -> list[Comparison]:
        """The comparisons, without the smaller sizes that only a curve asked for."""
        smaller: set[Comparison] = set()
        for curves in self.curves:
            smaller.update(point for point in curves.points[:-1] if point.is_only_in_curves)
        return [comparison for comparison in self.comparisons if comparison not in smaller]

    @cached_property
    def theory_tests(self) -> list[TheoryTest]:
        """The test of the theory on each task that allows one. A suite has its mean instead."""
        if self.unfinished:  # the best rival may be yet to come
            return []
        _, outside_suites = suites_of(self.main_comparisons)
        tests = []
        for comparison in outside_suites:
            fullest, curves = self._all_that_is_stored_of(comparison)
            test = theory_test(comparison, fullest, self.curves_through(comparison) or curves)
            if test is not None:
                tests.append(test)
        return tests

    def _all_that_is_stored_of(self, comparison: Comparison) -> tuple[Comparison, Curves | None]:
        """Find a comparison as its folder has it, with any shifts, and any curves through it."""
        own = [cell for cell in self.stored if cell.labels.task == comparison.task]
        comparisons = summarise(own)
        identities = {cell.identity for cell in comparison.cells}
        for stored in comparisons:
            if any(cell.identity in identities for cell in stored.cells):
                curves = curves_of(comparisons, DEFAULT_TARGET, FEWEST_SIZES)
                return stored, next((each for each in curves if stored in each.points), None)
        return comparison, None

    def curves_through(self, comparison: Comparison) -> Curves | None:
        """Find the sample curves of which a comparison is one point."""
        for curves in self.curves:
            if comparison in curves.points:
                return curves
        return None
