"""The division of one architecture over several tasks."""

from collections.abc import Sequence

from reasoning_bench.contracts.division import DIVISIONS, Division
from reasoning_bench.reporting.summaries.rows import Row


def division_of(rows: Sequence[Row]) -> Division:
    """Give the loosest division among an architecture's rows on several tasks.

    Rows that are each fixed are open together if they differ in a value or in the learning rate.
    So are tuned rows that differ in their number of trials.
    """
    loosest = max((row.division for row in rows), key=DIVISIONS.index)
    configurations = {repr((row.values, row.own_keys)) for row in rows}
    if loosest == "fixed" and len(configurations) > 1:
        return "open"
    trials = {row.division_note for row in rows if row.division_note}
    if loosest == "tuned" and len(trials) > 1:
        return "open"
    return loosest
