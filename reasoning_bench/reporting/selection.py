"""Choosing the tasks, rows and splits of a report, and renaming its rows."""

from collections.abc import Callable, Mapping, Sequence

from reasoning_bench.errors import InputError, unknown
from reasoning_bench.reporting.results import Finished
from reasoning_bench.reporting.summary import Row, fits
from reasoning_bench.store.record import ORDINARY, Record

Names = str | Sequence[str]


def select(cells: list[Finished], tasks: Names, architectures: Names) -> list[Finished]:
    cells = _chosen(
        cells, "task", tasks, lambda x, spec: fits(spec, x.task_name, x.task_parameters)
    )
    return _chosen(cells, "architecture", architectures, lambda x, spec: Row([x]).matches(spec))


def keep_splits(cells: Sequence[Record], wanted: Names) -> None:
    """The ordinary splits always stay. If the headline goes, the first that is named takes over."""
    names, known = _listed(wanted), {name for cell in cells for name in cell.splits}
    for name in set(names) - (known - {"train", "validation"}):
        raise unknown("test split", name, known - {"train", "validation"})
    for cell in cells if names else ():
        cell.splits = {key: x for key, x in cell.splits.items() if key in (*ORDINARY, *names)}
        if cell.headline not in names:
            headline = next((name for name in names if name in cell.splits), "test")
            if headline != cell.headline:  # the published figures were those of the old one
                cell.headline, cell.published = headline, []


def rename_rows(cells: Sequence[Record], names: Mapping[str, str]) -> None:
    known = {cell.architecture for cell in cells}
    for old in names.keys() - known:
        raise unknown("row", old, known)
    new = [names.get(label, label) for label in known]
    for name in new:
        if new.count(name) > 1 or not name.strip():
            raise InputError(f"each row needs a name of its own, and {name!r} is not")
    for cell in cells:
        cell.architecture = names.get(cell.architecture, cell.architecture)
        cell.reference = names.get(cell.reference, cell.reference)
        cell.aligned = cell.aligned and names.get(cell.aligned, cell.aligned)


def _chosen(
    cells: list[Finished], field: str, wanted: Names, fit: Callable[[Record, str], bool]
) -> list[Finished]:
    """A label chooses its own cells, and any other spec all that have its name and values."""
    labels, kept = [getattr(one.record, field) for one in cells], set[int]()
    for spec in _listed(wanted):
        own = {index for index, label in enumerate(labels) if label == spec}
        if not (own := own or {i for i, one in enumerate(cells) if fit(one.record, spec)}):
            raise unknown(field, spec, set(labels))
        kept |= own
    return [cells[index] for index in sorted(kept)] or cells


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
