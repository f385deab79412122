"""Reading result folders as one, in which like is compared only with like."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os.path import expanduser
from pathlib import Path

from reasoning_bench.errors import InputError
from reasoning_bench.reporting.results import Finished, Results, SetAside
from reasoning_bench.reporting.selection import Names, keep_splits, rename_rows, select
from reasoning_bench.reporting.summary import recency, setting
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import ORDINARY, Record, Split
from reasoning_bench.store.study import read_study


def report(
    *folders: str | Path,
    tasks: Names = (),
    architectures: Names = (),
    splits: Names = (),
    rename: Mapping[str, str] | None = None,
) -> Results:
    """The stored cells of folders or studies, by default `runs`. It needs no torch and no plugins.

    It shows only the tasks, architectures and harder splits that are named, if any are.
    """
    stored, aside, remarks = _read(folders)
    current = select(stored, tasks, architectures)
    if len(current) < len(select(stored, tasks, ())):
        remarks.append("Some architectures are left out; a best rival is the best of those shown.")
    shown = {(one.record.task, one.record.architecture_name) for one in current}
    if tasks or architectures:
        aside = [one for one in aside if (one.cell.task, one.cell.architecture_name) in shown]
    keep_splits([one.record for one in current], splits)
    rename_rows([one.record for one in current], rename or {})
    return Results(current, set_aside=aside, remarks=remarks, in_report=True)


def write_page(folder: Path, target: float | None = None) -> None:
    """Bring the folder's `report.html` up to date with all its cells."""
    if any(folder.glob("cells/*/*.json")):
        current, aside, remarks = _read([folder])
        results = Results(current, set_aside=aside, remarks=remarks, target=target, in_report=True)
        results.save(folder / "report.html")


def beside_its_peers(cell: Finished, folder: Path) -> Results:
    """A cell that was just stored, and then the others of its table."""
    stored, aside, remarks = _read([folder])
    table = [one for one in stored if setting(one.record) == setting(cell.record)]
    aside = [one for one in aside if setting(one.cell) == setting(cell.record)]
    own = [replace(one, reused=False) for one in table if one.path == cell.path]
    others = [one for one in table if one.path != cell.path]
    return Results(own + others, set_aside=aside, remarks=remarks)


def _read(folders: Sequence[str | Path]) -> tuple[list[Finished], list[SetAside], list[str]]:
    found: list[Finished] = []
    damaged: list[Path] = []
    for root in dict.fromkeys(Path(expanduser(one)) for one in folders or ["runs"]):
        if root.suffix.lower() == ".jsonl" and not root.is_dir():
            found += [Finished(record, True, root) for record in read_study(root)]
            continue
        if not root.is_dir():
            raise InputError(f"there is no folder {root}")
        folder = Folder(root)
        found += [Finished(record, True, folder.path(record)) for record in folder.records()]
        damaged += sorted(folder.damaged)
    if not found:
        names = ", ".join(map(str, folders or ["runs"]))
        raise InputError(
            f"there are no cells in {names}; `reasoning-bench run` stores them in --out"
        )
    # A cell that failed gives way to the same cell done, in another folder or before --fresh.
    done = {key for one in found if one.record.status == "done" for key in _names(one.record)}
    found = [
        one for one in found if one.record.status == "done" or _names(one.record)[0] not in done
    ]
    found.sort(key=lambda one: recency(one.record))
    newest = {one.record.identity: one for one in found}
    tables: dict[str, list[Record]] = {}
    for one in sorted(newest.values(), key=lambda one: recency(one.record), reverse=True):
        tables.setdefault(setting(one.record), []).append(one.record)
    aside: list[SetAside] = []
    for cells in tables.values():
        for rule in (_on_other_data, _superseded):
            aside += (left_out := list(rule(cells)))
            gone = {one.cell.identity for one in left_out}
            cells[:] = [cell for cell in cells if cell.identity not in gone]
        aside += _drop_other_problems(cells)
        _name_learning_rates(cells)
    current = [newest[cell.identity] for cells in tables.values() for cell in cells]
    remarks = [f"Damaged, and left out: {', '.join(map(str, damaged))}."] * bool(damaged)
    return sorted(current, key=_place), aside, remarks


def _names(cell: Record) -> list[str]:
    """Its identity, and what that is without the behaviour, which a failed plugin may lack."""
    rest = digest(cell.code, cell.architecture_parameters, cell.recipe, cell.data, cell.seed)
    return [rest] if cell.code and not cell.behaviour else [cell.identity, rest]


# Each of the following takes the cells of one table, the one that was last asked for first.


def _superseded(cells: list[Record]) -> Iterator[SetAside]:
    """A row is the newest variant under a label and a learning rate, with its newest seeds."""
    labels: dict[str, str] = {}
    variants: dict[object, str] = {}
    seeds: dict[object, Record] = {}
    for cell in cells:
        # Seeds of one pairing belong together, however its spec was spelt for each.
        cell.architecture = labels.setdefault(cell.variant, cell.architecture)
        row = cell.architecture, cell.recipe.get("lr")
        if (
            variants.setdefault(row, cell.variant) != cell.variant
            or seeds.setdefault((row, cell.seed), cell) is not cell
        ):
            yield SetAside(cell, "superseded")


def _on_other_data(cells: list[Record]) -> Iterator[SetAside]:
    """Once the data of one seed is seen to have changed, no seed from before then is trusted."""
    newest: dict[int, Record] = {}
    first_seen: dict[int, str] = {}  # when each seed's newest data was first used
    stale = []
    for cell in cells:
        current = newest.setdefault(cell.seed, cell)
        if cell.data == current.data and len({cell.inputs, current.inputs} - {None}) < 2:
            first_seen[cell.seed] = recency(cell)
        else:
            stale.append(cell)
    if not stale:
        return
    # The change came after the old data was last used, and before a rerun seed first had the new.
    last_old, rerun = recency(stale[0]), {cell.seed for cell in stale}
    first_new = min((first_seen[x] for x in rerun if first_seen[x] > last_old), default=last_old)
    gone = {cell.identity for cell in stale}
    for cell in cells:
        if (
            cell.identity in gone
            or (at := recency(newest[cell.seed])) <= last_old
            or at < first_new
        ):
            yield SetAside(cell, "trained on other data")


def _drop_other_problems(cells: list[Record]) -> Iterator[SetAside]:
    """A column has the task and the size of its newest entry, and for each seed its problems.

    Predictions from elsewhere never displace the scores of a trained cell.
    """
    columns: dict[str, Split] = {}
    problems: dict[tuple[str, int], Split] = {}
    for cell in sorted(cells, key=lambda cell: cell.elsewhere):
        for name, split in list(cell.splits.items()):
            if name not in ORDINARY and split.problems:
                column, same_seed = (
                    columns.setdefault(name, split),
                    problems.setdefault((name, cell.seed), split),
                )
                alike = (split.task, split.problems) == (column.task, column.problems)
                if not alike or len({split.data, same_seed.data} - {None}) > 1:
                    del cell.splits[name]
                    yield SetAside(cell, "scored on other problems", name)


def _name_learning_rates(cells: list[Record]) -> None:
    """Rows that differ in nothing else show their learning rates. Gaps start from the newest."""
    rates: dict[str, list[object]] = {}
    for cell in cells:
        rates.setdefault(cell.architecture, []).append(cell.recipe.get("lr"))

    def label(old: str, rate: object) -> str:
        return old + f"{',' if ':' in old else ':'}lr={rate}" * (len(set(rates[old])) > 1)

    for cell in cells:
        own = cell.recipe.get("lr")
        if cell.reference in rates:  # an ablation is set against the network at its own rate
            rate = own if cell.ablated else rates[cell.reference][0]
            cell.reference = label(cell.reference, rate)
        cell.architecture = label(cell.architecture, own)


def _place(one: Finished) -> tuple[object, ...]:
    record = one.record
    return record.task, record.architecture != record.reference, record.architecture, record.seed
