"""`inspect`: finding a stored cell, and asking it again about the problems of one split."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.counterexamples import grow
from reasoning_bench.data.labelled import join
from reasoning_bench.errors import InputError, Unsupported, blamed_on
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import make_request
from reasoning_bench.planning.stored_network import StoredNetwork
from reasoning_bench.plugins.configured import choose, spec_of
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.reporting.comparable import comparable
from reasoning_bench.reporting.inspecting.inspection import Inspection
from reasoning_bench.reporting.inspecting.mistakes import Mistakes, WrongProblem
from reasoning_bench.reporting.inspecting.rounds import Rounds
from reasoning_bench.reporting.inspecting.sections import problem_name
from reasoning_bench.specs.conversion import convert
from reasoning_bench.specs.syntax import Spec, as_text, normal_name
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.paths import relative_paths
from reasoning_bench.store.record import Record
from reasoning_bench.store.spec import PluginSpec
from reasoning_bench.stored_cell import StoredCell
from reasoning_bench.watching import watch

logger = logging.getLogger(__name__)

Values = dict[str, Any]  # of an architecture's parameters


def inspect(
    task: object,
    architecture: object,
    *,
    split: str | None = None,
    test: object = None,
    up_to: int | str | None = None,
    seed: int | str | None = None,
    count: int | str = 3,
    out: str | Path = "runs",
    plugins: Iterable[object] = (),
) -> Inspection:
    """Find what a stored cell gets wrong, and the smallest problem on which it does.

    Args:
        task: The cell's task, as `run` takes it.
        architecture: Its architecture, or the name under which it was scored. The spec may change
            values that own no weights.
        split: The split or the shift to ask it about. By default it is the headline split.
        test: In place of a split, another task with the same inputs and answers.
        up_to: The largest size at which the split's task is drawn, or 0 for none. By default it is
            ten times the training size, or the split's own size if that is larger.
        seed: By default the lowest that is stored.
        count: How many wrong problems to show.
        out: The results folder.
        plugins: The files or classes of the task and the architecture, if they are not installed.

    Returns:
        Its scores on the split and at growing sizes, and its smallest wrong problems.

    Example:
        >>> results = rb.run("subset-sum", "nes", preset="smoke", quiet=True)
        >>> found = rb.inspect("subset-sum", "nes", split="test")
        >>> len(found.problems)
        128
    """
    shown = convert("count", count, Annotated[int, Range(1, 20)])
    wanted_seed = convert("seed", seed, int | None)
    largest = None if up_to is None else convert("up_to", up_to, Annotated[int, Range(0, 10**6)])
    if split is not None and test is not None:
        raise InputError("give --split or --test, not both")
    planner = Planner(make_request(task, None, {"plugins": plugins, "out": out}))
    folder = Folder(planner.request.out)
    if isinstance(architecture, str):
        architecture, folder = _where_stored(architecture, folder, planner.registry)
    stored = folder.records()
    records = _cells_of_task(planner, stored, folder)
    in_row = _in_the_row(architecture, records, stored)
    if in_row and all(record.labels.architecture != architecture for record in in_row):
        architecture = in_row[0].labels.architecture  # without what the report added to it
    record, changes = _nearest(planner, in_row or records, architecture, wanted_seed)
    cell = StoredCell(record, folder, planner.registry, changes)
    if test is None:
        chosen = cell.split(split or _default_split(record))
    else:
        chosen = cell.split_of_test(choose(planner.registry.tasks, test))

    answered = _answer(cell, chosen)
    on_split = answered if isinstance(answered, Mistakes) else None
    growth = partial(grow, cell, chosen, on_split, largest)
    title = _title(record, changes, chosen.name)
    explanation = [] if record.elsewhere else cell.model.explanation()
    hints = chosen.prepared.hints
    rounds = None if record.elsewhere else partial(_rounds, cell, chosen)
    return Inspection(title, chosen.data, answered, growth, hints, shown, explanation, rounds)


def _where_stored(architecture: str, folder: Folder, registry: Registry) -> tuple[str, Folder]:
    """Turn a trained network's name into that of its architecture, in its own folder."""
    name, colon, values = architecture.partition(":")
    if not registry.is_trained(normal_name(name)):
        return architecture, folder
    network = StoredNetwork(name, registry)
    return network.architecture.name + colon + values, network.folder


def _rounds(cell: StoredCell, split: OneSplit, wrong: WrongProblem | None) -> Rounds | None:
    """Watch the network on a wrong problem, or else on a problem of the training size."""
    if wrong is None:
        task = split.prepared.task
        data = split.ordinary.splits["test"]
        index = int(data.problems.sizes.argmax())
        name = f"Problem {index} of test"
    else:
        task = split.task
        data = wrong.mistakes.data
        index = wrong.index
        name = problem_name(wrong)
    one = join([data.take(slice(index, index + 1))])  # joining trims the padding
    with blamed_on(f"the rounds of {cell.record.labels.architecture}"):
        return watch(cell.model, task, one, name)


def _answer(cell: StoredCell, split: OneSplit) -> Mistakes | str:
    """Score the cell on a split, or give the reason for which its network declines it."""
    try:
        evaluation, answers = cell.evaluate(split)
    except InputError as error:
        if isinstance(error.__cause__, Unsupported):
            return str(error.__cause__) or "it gave no reason"
        raise
    for note in evaluation.notes:
        logger.warning("%s", note)
    return Mistakes(split.data, dict(answers), evaluation)


def _in_the_row(label: object, records: list[Record], stored: list[Record]) -> list[Record]:
    """Select the cells that a report of all `stored` ones labels so, as in `gin (fixed)`."""
    shown, _ = comparable([record.model_copy(deep=True) for record in stored])
    identities = {record.identity for record in shown if record.labels.architecture == label}
    return [record for record in records if record.identity in identities]


def _cells_of_task(planner: Planner, stored: list[Record], folder: Folder) -> list[Record]:
    """Find the finished cells with the task's label, or else with its name and parameters."""
    if len(planner.tasks) != 1:
        raise InputError("name one task with --task")
    done = [record for record in stored if record.status == "done"]
    if not done:
        raise InputError(f"there are no finished cells in {folder.root}")
    same_label = [record for record in done if record.labels.task == planner.tasks[0]]
    if same_label:
        return same_label

    task = choose(planner.registry.tasks, planner.tasks[0])
    parameters = relative_paths(task.parameters, folder.root)
    same_name = [record for record in done if record.spec.task.name == task.name]
    wanted = PluginSpec(name=task.name, parameters=parameters).set_parameters()
    same_task = [record for record in same_name if record.spec.task.set_parameters() == wanted]
    if not same_task:
        known = ", ".join(sorted({record.labels.task for record in done}))
        raise InputError(f"{folder.root} has no finished cell of {task.label}; it has {known}")
    return same_task


def _nearest(
    planner: Planner, records: list[Record], given: object, seed: int | None
) -> tuple[Record, Values]:
    """Find the cell that differs least from the spec, and the values in which it does."""
    # A stored label need not be a spec, as those of ablations and shared processors are not.
    named = [record for record in records if record.labels.architecture == given]
    if any(_is_unusual(record) for record in named):
        spec = Spec(str(given), label=str(given))
    else:
        spec = spec_of(planner.registry.architectures, given)
        named = [record for record in records if record.spec.architecture.name == spec.name]
    candidates = [record for record in named if seed in (None, record.spec.seed)]

    stated = {}
    if spec.values:
        wanted = choose(planner.registry.architectures, spec)
        stated = {key: value for key, value in wanted.parameters.items() if key in spec.values}
        if wanted.lr is not None:  # it made the weights, so it cannot be changed afterwards
            candidates = [record for record in candidates if record.spec.recipe["lr"] == wanted.lr]
        candidates = [record for record in candidates if _has_keys(record, wanted.trace_keys)]
    if not candidates:
        raise _no_such_cell(spec, seed, named or records)

    def distance(record: Record) -> tuple[bool, bool, int, int]:
        has_other_label = record.labels.architecture != spec.label
        samples = record.spec.recipe["train_size"]
        return has_other_label, _is_unusual(record), len(_changes(record, stated)), -samples

    candidates.sort(key=lambda record: record.asked, reverse=True)
    variant = min(candidates, key=distance).spec.variant
    seeds = [record for record in candidates if record.spec.variant == variant]
    record = min(seeds, key=lambda record: record.spec.seed)
    return record, _changes(record, stated)


def _is_unusual(record: Record) -> bool:
    """Tell whether a cell is other than its architecture's spec, trained alone and from nothing."""
    spec = record.spec
    return bool(record.elsewhere or record.labels.ablated or spec.mixture or spec.start)


def _has_keys(record: Record, keys: Mapping[str, object]) -> bool:
    """Tell whether a cell was trained with these values in its recipe."""
    recipe = asdict(Recipe()) | record.spec.recipe
    return all(recipe[key] == value for key, value in keys.items())


def _changes(record: Record, stated: Values) -> Values:
    own = record.spec.architecture.parameters
    return {key: value for key, value in stated.items() if as_text(own.get(key)) != as_text(value)}


def _no_such_cell(spec: Spec, seed: int | None, others: list[Record]) -> InputError:
    wanted = spec.label or spec.name
    if seed is not None:
        wanted += f" with seed {seed}"
    names = set()
    for record in others:
        rate = f", lr {record.spec.recipe['lr']:g}" if "lr" in spec.values else ""
        names.add(f"{record.labels.architecture} (seed {record.spec.seed}{rate})")
    known = ", ".join(sorted(names))
    return InputError(f"there is no finished cell of {wanted} on this task; there are {known}")


def _default_split(record: Record) -> str:
    if record.labels.headline in record.evaluations:
        return record.labels.headline
    return list(record.evaluations)[-1]


def _title(record: Record, changes: Values, split: str) -> str:
    title = f"{record.labels.architecture} ({record.labels.division})"
    if changes:
        title += " with " + ",".join(f"{key}={as_text(value)}" for key, value in changes.items())
    title += f" on {record.labels.task}, {split}, seed {record.spec.seed}"
    if not record.elsewhere:
        recipe = record.spec.recipe
        title += f", {recipe['steps']:,} steps on {recipe['train_size']:,} samples"
    return title
