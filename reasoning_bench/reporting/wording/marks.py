"""The marks that qualify a row or a score, and the legend that explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reasoning_bench.reporting.summaries.comparisons import Comparison, rows_of
from reasoning_bench.reporting.summaries.rows import Row
from reasoning_bench.reporting.text import rounded_percent


@dataclass(frozen=True)
class Mark:
    """A symbol, what it means, and the rows that get it."""

    symbol: str
    meaning: str
    applies_to: Callable[[Row], bool]


ALIGNED = Mark("*", "aligned", lambda row: row.is_aligned)
UNTUNED = Mark("~", "untuned", lambda row: row.is_untuned)
OWN_TRAINING = Mark("+", "has a loss or an optimiser of its own", lambda row: row.has_own_training)
ELSEWHERE = Mark("@", "made elsewhere, on a budget of its own", lambda row: row.made_elsewhere)
IMPROVING = Mark("^", "still improving", lambda row: row.is_improving)
PARTIAL = Mark("!", "mean of the finished seeds only", lambda row: row.is_partial)

ROW_MARKS = (ALIGNED, UNTUNED, OWN_TRAINING, ELSEWHERE)  # they qualify an architecture
SCORE_MARKS = (IMPROVING, PARTIAL)  # they qualify its score
ALL_MARKS = (*ROW_MARKS, *SCORE_MARKS)
MARKS_WITHOUT_GAPS = (OWN_TRAINING, ELSEWHERE, *SCORE_MARKS)  # the other two only qualify a gap
SEED_COUNT = "n= its seeds"


def symbols(row: Row, marks: Sequence[Mark] = ROW_MARKS) -> str:
    """Write those of the marks that apply to a row."""
    return "".join(mark.symbol for mark in marks if mark.applies_to(row))


def marked(text: str, *rows: Row) -> str:
    """Follow some text with the marks of the rows that it is about."""
    every_symbol = "".join(symbols(row) for row in rows)
    distinct = "".join(dict.fromkeys(every_symbol))
    return f"{text} {distinct}".strip()


def exact_differs(accuracy: float | None, exact: float | None) -> bool:
    """Tell whether the share of wholly right problems would show as another number."""
    if accuracy is None or exact is None:
        return False
    return rounded_percent(exact) != rounded_percent(accuracy)


def shows_exact(comparison: Comparison, splits: Sequence[str]) -> bool:
    """Tell whether any score on these splits has its exact beside it."""
    for row in comparison.rows:
        for split in splits:
            if exact_differs(row.accuracy(split), row.exact(split)):
                return True
    return False


def _shows_exact_anywhere(comparison: Comparison) -> bool:
    return shows_exact(comparison, comparison.test_splits_and_shifts)


def shows_seed_counts(comparison: Comparison) -> bool:
    """Say whether some score of a comparison comes with its number of seeds."""
    for row in comparison.rows:
        if any(row.lacks_seeds(split) for split in comparison.test_splits_and_shifts):
            return True
    return comparison.has_uneven_seeds


def legend(comparisons: Sequence[Comparison], marks: Sequence[Mark] = ALL_MARKS) -> list[str]:
    """Explain each of the marks that these comparisons use."""
    rows = rows_of(comparisons)
    meanings = []
    for mark in marks:
        if any(mark.applies_to(row) for row in rows):
            meanings.append(f"{mark.symbol} {mark.meaning}")
    if any(shows_seed_counts(comparison) for comparison in comparisons):
        meanings.append(SEED_COUNT)
    if any(_shows_exact_anywhere(comparison) for comparison in comparisons):
        meanings.append("( ) exact: the share of problems that are wholly right")
    return meanings
