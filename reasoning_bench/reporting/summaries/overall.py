"""All that a command has to report, in one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reasoning_bench.reporting.summaries.cells import SetAside
from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.curves import Curves
from reasoning_bench.reporting.summaries.suites import suites_of
from reasoning_bench.reporting.summaries.theory import TheoryTest, theory_test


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
        _, outside_suites = suites_of(self.main_comparisons)
        tests = [theory_test(each, self.curves_through(each)) for each in outside_suites]
        return [test for test in tests if test is not None]

    def curves_through(self, comparison: Comparison) -> Curves | None:
        """Find the sample curves of which a comparison is one point."""
        for curves in self.curves:
            if comparison in curves.points:
                return curves
        return None
