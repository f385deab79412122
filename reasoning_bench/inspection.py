"""`inspect`: finding a stored cell, and asking it again about the problems of one split."""

import logging
from collections.abc import Iterable
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

import torch

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.elsewhere import stored_predictions
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import identity
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import make_request
from reasoning_bench.plugins.configured import choose, spec_of
from reasoning_bench.predictor import warn_if_changed
from reasoning_bench.reporting.mistakes import Inspection
from reasoning_bench.reporting.summary import recency
from reasoning_bench.specs.parameters import convert
from reasoning_bench.specs.syntax import Spec, as_text, write
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.record import Record, unpack
from reasoning_bench.training.evaluate import Score
from reasoning_bench.training.stored_model import score_stored

logger = logging.getLogger(__name__)


def inspect(
    task: Any,
    architecture: Any,
    *,
    split: str | None = None,
    seed: Any = None,
    count: Any = 3,
    out: str | Path = "runs",
    plugins: Iterable[object] = (),
) -> Inspection:
    """What a cell under `out` gets wrong on a split, by default its headline split.

    The architecture's spec may change values that own no weights. `count` problems are shown.
    """
    shown = convert("count", count, Annotated[int, Range(1, 20)])
    number = convert("seed", seed, int | None)
    folder = Folder(Path(expanduser(out)))
    planner = Planner(make_request(task, None, {"plugins": plugins, "out": out}))
    cells = _cells_of_task(planner, folder)
    record, changes = _nearest(planner, cells, architecture, number)
    name = split or (record.headline if record.headline in record.splits else [*record.splits][-1])
    chosen = _drawn_again(planner, record, name)
    if record.elsewhere:
        score = Score(chosen.data, stored_predictions(folder, record, chosen.name))
    else:
        score = _ask(planner, folder, record, changes, chosen)
    result = score.stored(chosen.task)
    changed = f" with {write('', changes).removeprefix(':')}" * bool(changes)
    title = f"{record.architecture}{changed} on {record.task}, {chosen.name}, seed {record.seed}"
    if not record.elsewhere:
        title += ", after {steps:,} steps on {train_size:,} samples".format(**record.recipe)
    wrong = unpack(result.solved or "") == 0
    return Inspection(
        title, chosen.data, score.predicted, result, wrong, chosen.prepared.hints, shown
    )


def _cells_of_task(planner: Planner, folder: Folder) -> list[Record]:
    if len(planner.request.tasks) != 1:
        raise InputError("name one task, as in --task maxdiff")
    done = [one for one in folder.records() if one.status == "done"]
    if not done:
        raise InputError(f"there are no finished cells in {folder.root}")
    if labelled := [one for one in done if one.task == planner.request.tasks[0]]:
        return labelled
    task = choose(planner.registry.tasks, planner.request.tasks[0])
    if same := [
        x for x in done if (x.task_name, x.task_parameters) == (task.name, task.parameters)
    ]:
        return same
    known = ", ".join(sorted({one.task for one in done}))
    raise InputError(f"{folder.root} has no finished cell of {task.label}; it has {known}")


def _nearest(
    planner: Planner, cells: list[Record], given: Any, seed: int | None
) -> tuple[Record, dict[str, Any]]:
    """The cell that differs least from the spec, and the values in which it does."""
    named = [one for one in cells if one.elsewhere and one.architecture == given]
    spec = Spec(given) if named else spec_of(planner.registry.architectures, given)
    named = named or [one for one in cells if one.architecture_name == spec.name]
    if not (found := [one for one in named if seed in (None, one.seed)]):
        known = ", ".join(
            sorted({f"{one.architecture} (seed {one.seed})" for one in named or cells})
        )
        wanted = (spec.label or spec.name) + f" with seed {seed}" * (seed is not None)
        raise InputError(f"there is no finished cell of {wanted} on this task; there are {known}")
    values = {}
    if spec.values:
        choice = choose(planner.registry.architectures, spec)
        values = {key: x for key, x in choice.parameters.items() if key in spec.values}

    def changes(cell: Record) -> dict[str, Any]:
        own = cell.architecture_parameters
        return {key: x for key, x in values.items() if as_text(own.get(key)) != as_text(x)}

    newest_first = sorted(found, key=recency, reverse=True)
    best = min(
        newest_first,
        key=lambda x: (x.architecture != spec.label, len(changes(x)), -x.recipe["train_size"]),
    )
    best = min((x for x in newest_first if x.variant == best.variant), key=lambda x: x.seed)
    return best, changes(best)


def _drawn_again(planner: Planner, record: Record, name: str) -> OneSplit:
    table = planner.registry.tasks
    task = choose(table, Spec(record.task_name, record.task_parameters, record.task))
    recipe, stored = record.recipe, record.splits.get(name)
    if stored and stored.task and stored.problems:  # it may have been scored again since
        recipe = recipe | {"harder_size": stored.problems}
    prepared = PreparedTask(task, record.preset, recipe)
    if stored and stored.task and name not in prepared.harder:  # it came from --test
        prepared.harder[name] = prepared.compatible(choose(table, stored.task).plugin)
    chosen = OneSplit(prepared, name, record.seed)
    same = identity.of_data(prepared.task, chosen.ordinary).startswith(record.data)
    if not same or (stored and stored.data not in (None, chosen.data.digest())):
        raise InputError(f"the data of {record.task} has changed since this cell; run it again")
    return chosen


def _ask(
    planner: Planner, folder: Folder, record: Record, changes: dict[str, Any], chosen: OneSplit
) -> Score:
    if (weights := folder.weights(record)) is None:
        raise InputError(f"{folder.path(record, '.safetensors')} is missing or damaged")
    trained, changed = (
        choose(planner.registry.architectures, Spec(record.architecture_name, values))
        for values in (record.architecture_parameters, record.architecture_parameters | changes)
    )
    with blamed_on(f"{record.architecture} cannot answer the split {chosen.name!r}"):
        warn_if_changed(trained, record, folder.path(record))
        plugins = chosen.prepared.task, changed.plugin
        try:
            score, notes = score_stored(
                record, weights, *plugins, chosen.data, chosen.task, torch.device("cpu")
            )
        except RuntimeError as error:
            if not (changes and "state_dict" in str(error)):
                raise
            raise InputError(
                f"{write(trained.name, changes)} needs other weights than the stored ones, "
                "so it has to be trained"
            ) from None
    for note in notes:
        logger.warning("%s", note)
    return score
