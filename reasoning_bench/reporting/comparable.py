"""Which stored cells may stand in one table. Those that are out of date are named."""

from collections.abc import Iterator

from reasoning_bench.reporting.divisions import name_divisions, once_for_each_division
from reasoning_bench.reporting.naming import keep_first_labels, name_own_keys
from reasoning_bench.reporting.origins import number_other_origins
from reasoning_bench.reporting.summaries.cells import SetAside, by_setting, first_asked, own_keys
from reasoning_bench.store.evaluation import ORDINARY, Evaluation
from reasoning_bench.store.manifest import in_order
from reasoning_bench.store.record import Record


def comparable(found: list[Record]) -> tuple[list[Record], list[SetAside]]:
    """Return the cells in which like stands beside like, and those that had to be left out."""
    tables = []
    set_aside = []
    records = _newest_first(_without_mended_failures(found))
    number_other_origins(records)
    for table in by_setting(records):
        set_aside += _take_out(table, list(_on_other_data(table)))
        set_aside += _take_out(table, list(_on_other_traces(table)))
        set_aside += _take_out(table, list(_by_another_metric(table)))
        if not table:
            continue
        table = once_for_each_division(table)
        keep_first_labels(table)
        set_aside += _take_out(table, list(_superseded(table)))
        set_aside += _drop_other_problems(table)
        tables.append(table)
    name_own_keys(tables)
    name_divisions(tables)
    return [record for table in tables for record in table], set_aside


def _take_out(table: list[Record], left_out: list[SetAside]) -> list[SetAside]:
    """Remove these cells from their table, and pass them on."""
    gone = {id(left.cell) for left in left_out}
    table[:] = [record for record in table if id(record) not in gone]
    return left_out


def _without_mended_failures(records: list[Record]) -> list[Record]:
    """Let a cell that failed give way to the same cell done, in another folder or before."""
    done = set()
    for record in records:
        if record.status == "done":
            done.add(record.spec.key)
            done.add(record.spec.without_behaviour().key)  # which a failed plugin may lack
    return [record for record in records if record.status == "done" or record.spec.key not in done]


def _newest_first(records: list[Record]) -> list[Record]:
    """Sort cells by the run that last asked for each. Of a cell's copies, the newest stays."""
    by_identity: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: record.asked):
        older = by_identity.get(record.identity)
        if older is not None:
            record.labels.runs = in_order([*record.labels.runs, *older.labels.runs])
        by_identity[record.identity] = record
    return sorted(by_identity.values(), key=lambda record: record.asked, reverse=True)


# Each of the following takes the cells of one table, newest first.


def _on_other_data(table: list[Record]) -> Iterator[SetAside]:
    """Find the cells whose data has changed since.

    Once that is seen for one seed, no seed is trusted that has not been asked for again.
    """
    newest: dict[int, Record] = {}  # by seed
    first_used: dict[int, str] = {}  # when each seed's newest data was first asked for
    stale = []
    for record in table:
        current = newest.setdefault(record.spec.seed, record).spec
        if record.spec.data == current.data and _agree(record.spec.inputs, current.inputs):
            first_used[record.spec.seed] = record.asked
        else:
            stale.append(record)
    if not stale:
        return

    # The change came after the old data was last used, and before a rerun seed first had the new.
    last_old = stale[0].asked
    reruns = [first_used[record.spec.seed] for record in stale]
    first_new = min((time for time in reruns if time > last_old), default=last_old)
    stale_identities = {record.identity for record in stale}
    for record in table:
        seed_last_used = newest[record.spec.seed].asked
        is_from_before = seed_last_used <= last_old or seed_last_used < first_new
        if is_from_before or record.identity in stale_identities:
            yield SetAside(record, "trained on other data")


def _on_other_traces(table: list[Record]) -> Iterator[SetAside]:
    """Find the cells that trained on other traces than the newest that trained on any."""
    traced = [record for record in table if record.spec.traces is not None]
    for record in traced:
        if record.spec.traces != traced[0].spec.traces:
            yield SetAside(record, "trained on other data")


def _by_another_metric(table: list[Record]) -> Iterator[SetAside]:
    """Find the cells whose score measures something else than that of the newest, on any seed."""
    metrics = []
    for record in table:
        ordinary = [record.evaluations[name] for name in ORDINARY if name in record.evaluations]
        if ordinary:
            metrics.append(ordinary[0].metric)
            if metrics[-1] != metrics[0]:
                yield SetAside(record, "scored by another metric")


def _superseded(table: list[Record]) -> Iterator[SetAside]:
    """Find the cells whose place in a row a newer pairing, or a newer seed, has taken."""
    rows: dict[tuple[str, str, object], list[Record]] = {}
    for record in table:
        labels = record.labels
        keys = own_keys(record.spec.recipe)
        row = rows.setdefault((labels.architecture, labels.division, keys), [])
        is_new_seed = all(record.spec.seed != other.spec.seed for other in row)
        belongs = not row or any(_are_one_pairing(record, other) for other in row)
        if is_new_seed and belongs:
            row.append(record)
        else:
            yield SetAside(record, "superseded")


def _are_one_pairing(first: Record, second: Record) -> bool:
    """Tell whether two cells differ in nothing but their seeds, as far as is known."""
    if first.earlier_variant and second.earlier_variant:
        return first.earlier_variant == second.earlier_variant
    same_examples = first.labels.examples == second.labels.examples
    return same_examples and first.spec.variant == second.spec.variant


def _drop_other_problems(table: list[Record]) -> Iterator[SetAside]:
    """Take away the harder splits that have other problems than the table's split of that name.

    The newest cell says which task a split is of, and the oldest with that task how many problems
    it has. Predictions from elsewhere never displace the scores of a trained cell.
    """
    trained_first = sorted(table, key=lambda record: record.elsewhere)
    tasks: dict[str, tuple[str | None, str | None]] = {}  # by split, with the task's metric
    for record in trained_first:
        for name, evaluation in _harder_splits(record).items():
            tasks.setdefault(name, (evaluation.task, evaluation.metric))

    counts: dict[str, int] = {}  # by split
    for record in sorted(table, key=lambda record: (record.elsewhere, first_asked(record))):
        for name, evaluation in _harder_splits(record).items():
            if (evaluation.task, evaluation.metric) == tasks[name]:
                counts.setdefault(name, evaluation.problems)

    by_seed: dict[tuple[str, int], Evaluation] = {}
    for record in trained_first:
        for name, evaluation in _harder_splits(record).items():
            is_same_task = (evaluation.task, evaluation.metric) == tasks[name]
            if is_same_task and evaluation.problems == counts[name]:
                same_seed = by_seed.setdefault((name, record.spec.seed), evaluation)
                if _agree(evaluation.data, same_seed.data):
                    continue
            del record.evaluations[name]
            yield SetAside(record, "scored on other problems", name)


def _harder_splits(record: Record) -> dict[str, Evaluation]:
    """Select the harder splits whose problems were drawn."""
    return {
        name: evaluation
        for name, evaluation in record.evaluations.items()
        if name not in ORDINARY and evaluation.problems
    }


def _agree(first: str | None, second: str | None) -> bool:
    """Compare two hashes, either of which an earlier format may lack."""
    return first is None or second is None or first == second
