"""Sample curves: comparisons that differ only in their training set's size."""

from collections.abc import Sequence
from dataclasses import dataclass

from reasoning_bench.reporting.summaries.cells import settings
from reasoning_bench.reporting.summaries.comparisons import Comparison, rows_of
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.summaries.statistics import (
    Interval,
    Needed,
    RatioBound,
    across_seeds,
    crossing,
    ratio,
)

DEFAULT_TARGET = 0.9
FEWEST_SIZES = 3  # of stored cells that are taken for a curve, if nobody asked for one


@dataclass(frozen=True)
class Curves:
    """One task's comparisons by ascending training size, and the accuracy to be reached."""

    points: list[Comparison]
    target: float

    @property
    def task(self) -> str:
        """The task's label."""
        return self.points[0].task

    @property
    def largest(self) -> Comparison:
        """The comparison with the most samples."""
        return self.points[-1]

    @property
    def sizes(self) -> list[int]:
        """The number of samples at each point."""
        return [point.budget.samples for point in self.points]

    @property
    def labels(self) -> list[str]:
        """The architectures that ran at any size."""
        return list(dict.fromkeys(row.label for row in rows_of(self.points)))

    @property
    def reference_label(self) -> str:
        """The architecture that ratios are measured from, or "" if there is none."""
        return self.largest.reference_label

    def lacks_seeds(self, row: Row) -> bool:
        """Tell whether a row has a score, but on fewer seeds than another of these curves."""
        most_seeds = max(len(other.done) for other in rows_of(self.points))
        return 0 < len(row.done) < most_seeds

    def intervals(self, label: str) -> dict[int, Interval | None]:
        """Return an architecture's test accuracy at each size at which it ran."""
        by_size = {}
        for point in self.points:
            row = point.row(label)
            if row is not None:
                by_size[point.budget.samples] = row.interval("test")
        return by_size

    def crossings(self, label: str) -> list[Needed]:
        """Find where each seed of an architecture reaches the target.

        Each has its own sizes, as a bisection skips some. A seed is left out if it failed at any,
        if it lacks the largest, or if it was only seen to pass there.
        """
        by_seed: dict[int, dict[int, float]] = {}
        failed = set()
        for point in self.points:
            row = point.row(label)
            if row is None:
                continue
            failed |= {cell.spec.seed for cell in row.cells if cell.status != "done"}
            for seed, accuracy in row.seed_accuracies("test").items():
                by_seed.setdefault(seed, {})[point.budget.samples] = accuracy

        crossings = []
        for seed, curve in by_seed.items():
            if seed not in failed and self._is_a_curve(curve):
                crossings.append(crossing(list(curve), list(curve.values()), self.target))
        return crossings

    def _is_a_curve(self, accuracies: dict[int, float]) -> bool:
        largest = self.sizes[-1]
        if largest not in accuracies:
            return False
        return len(accuracies) > 1 or len(self.sizes) == 1 or accuracies[largest] < self.target

    def needed(self, label: str) -> Needed:
        """Estimate how many samples an architecture needs to reach the target."""
        return across_seeds(self.crossings(label))

    def ratio(self, label: str) -> tuple[float | None, RatioBound]:
        """Return how many times more samples the reference needs, and whether that is a bound."""
        return ratio(self.needed(self.reference_label), self.needed(label))


def curves_of(comparisons: Sequence[Comparison], target: float, fewest_sizes: int) -> list[Curves]:
    """Group the comparisons into curves, and keep those that have enough sizes."""
    ascending = sorted(comparisons, key=lambda comparison: comparison.budget.samples)
    keys = settings([comparison.newest for comparison in ascending], ignoring=["train_size"])
    groups: dict[str, list[Comparison]] = {}
    for comparison, key in zip(ascending, keys, strict=True):
        groups.setdefault(key, []).append(comparison)
    return [Curves(points, target) for points in groups.values() if len(points) >= fewest_sizes]
