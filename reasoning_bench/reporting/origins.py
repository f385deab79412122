"""Telling apart the rows of one name whose weights came from different places."""

from collections.abc import Sequence

from reasoning_bench.reporting.summaries.cells import first_asked
from reasoning_bench.store.record import Record


def number_other_origins(records: Sequence[Record]) -> None:
    """Number a label that stands for several mixtures or stored networks. The first keeps it.

    Otherwise a later try would replace cells of a column, whose mean would mix two processors.
    """
    origins: dict[str, list[object]] = {}  # by label
    for record in sorted(records, key=first_asked):
        mixture = record.spec.mixture
        start = record.spec.start
        if mixture is None and start is None:
            continue
        origin = (mixture and mixture.tasks, start and start.origin)
        labels = record.labels
        known = origins.setdefault(labels.architecture, [])
        if origin not in known:
            known.append(origin)
        if origin != known[0]:
            labels.architecture += f" #{known.index(origin) + 1}"
            renamed = {"architecture": labels.architecture}
            labels.runs = [run.model_copy(update=renamed) for run in labels.runs]
