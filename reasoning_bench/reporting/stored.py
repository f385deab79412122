"""Reading result folders as one."""

from collections import Counter
from os.path import expanduser
from pathlib import Path

from reasoning_bench.errors import InputError
from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.reporting.summary import setting
from reasoning_bench.reporting.text import counted
from reasoning_bench.store.folder import Folder


def report(*folders: str | Path) -> Results:
    """The stored cells of these folders, by default `runs`. It needs no torch and no plugins."""
    found: list[Finished] = []
    for root in dict.fromkeys(Path(expanduser(one)) for one in folders or ["runs"]):
        if not root.is_dir():
            raise InputError(f"there is no folder {root}")
        folder = Folder(root)
        found += [Finished(record, True, folder.path(record)) for record in folder.records()]
    if not found:
        names = ", ".join(map(str, folders or ["runs"]))
        raise InputError(
            f"there are no cells in {names}; `reasoning-bench run` stores them in --out"
        )
    current, superseded = _newest(found)
    counts = Counter(f"{one.record.architecture} on {one.record.task}" for one in superseded)
    listed = ", ".join(f"{pairing} ({counted(n, 'cell')})" for pairing, n in counts.items())
    notes = [f"Superseded, and left out: {listed}."] if counts else []
    return Results(sorted(current, key=_place), remarks=notes)


def _newest(found: list[Finished]) -> tuple[list[Finished], list[Finished]]:
    """Keep the newest variant of each pairing, and of it the newest cell of each seed."""
    variants: dict[tuple[str, str], str] = {}
    kept: dict[tuple[str, str, int], Finished] = {}
    superseded = []
    # A cell that failed in one folder gives way to the same cell done in another.
    done = {one.record.identity for one in found if one.record.status == "done"}
    found = [one for one in found if one.record.status == "done" or one.record.identity not in done]
    labels: dict[str, str] = {}
    for one in sorted(found, key=lambda one: one.record.finished, reverse=True):
        record = one.record
        # Seeds of one pairing belong together, however its spec was spelt for each.
        record.architecture = labels.setdefault(record.variant, record.architecture)
        pairing = setting(record), record.architecture
        if (
            variants.setdefault(pairing, record.variant) != record.variant
            or kept.setdefault((*pairing, record.seed), one).record.identity != record.identity
        ):
            superseded.append(one)
    return list(kept.values()), superseded


def _place(one: Finished) -> tuple[object, ...]:
    record = one.record
    return record.task, record.architecture != record.reference, record.architecture, record.seed
