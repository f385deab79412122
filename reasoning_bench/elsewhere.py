"""Predictions that were made elsewhere, scored and stored as a cell."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.problems import Array
from reasoning_bench.data.formats import read_answers
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.data.validation import by_name, checked
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning import identity
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.planner import Planner
from reasoning_bench.plugins.configured import ConfiguredPlugin
from reasoning_bench.reporting.results import Finished
from reasoning_bench.reporting.summary import recency
from reasoning_bench.specs.syntax import normal_name
from reasoning_bench.store.folder import Folder, provenance
from reasoning_bench.store.record import Record
from reasoning_bench.training.evaluate import Score
from reasoning_bench.version import VERSION

logger = logging.getLogger(__name__)

SIZES = ("train_size", "validation_size", "test_size")


def store_predictions(planner: Planner, chosen: OneSplit, predictions: Any, name: str) -> Finished:
    """Other splits that were scored under this name and seed stay in the cell."""
    if not name.strip() or not name.isprintable():
        raise InputError(f"the name must be one line of text, not {name!r}")
    with blamed_on("the predictions"):
        predicted = _checked(predictions, chosen)
    split = Score(chosen.data, predicted).stored(chosen.task)
    split.pool = chosen.drawn.pool if chosen.harder or chosen.name == "test" else None
    if chosen.harder:
        split.task, split.data = chosen.harder.spec, chosen.data.digest()
    folder = Folder(planner.request.out)
    record = _record(planner, chosen, name.strip(), folder)
    folder.create()
    with folder.claim(record) as mine:
        if not mine:
            raise InputError(f"another command is scoring {name!r} for this seed; try again")
        arrays = {f"{chosen.name}/{output}": x for output, x in predicted.items()}
        if earlier := folder.find(record):
            record.splits, arrays = earlier.splits, _stored_arrays(folder, earlier) | arrays
        if chosen.name in record.splits:
            logger.warning("These replace the earlier predictions of %s on %s.", name, chosen.name)
        record.splits[chosen.name] = split
        folder.save(record, safetensors.numpy.save(arrays))
    return Finished(record, False, folder.path(record))


def stored_predictions(folder: Folder, record: Record, split: str) -> dict[str, Array]:
    arrays = {key.rpartition("/"): x for key, x in _stored_arrays(folder, record).items()}
    if not (found := {output: x for (own, _, output), x in arrays.items() if own == split}):
        raise InputError(f"{record.architecture} has no predictions for the split {split!r}")
    return found


def _stored_arrays(folder: Folder, record: Record) -> dict[str, Array]:
    return safetensors.numpy.load(content) if (content := folder.weights(record)) else {}


def _checked(predictions: Any, chosen: OneSplit) -> dict[str, Array]:
    data, inputs = chosen.data, dict[str, Any]()
    if isinstance(predictions, str | Path):
        inputs, outputs = read_answers(predictions)
        predictions = as_given(outputs)
    outputs = {name: _arrays(x) for name, x in by_name(_arrays(predictions), data.kinds).items()}
    arrays = *outputs.values(), *inputs.values()
    for count in {len(list(x)) if np.iterable(x) else 1 for x in arrays} - {len(data)}:
        raise InputError(
            f"there are {count:,}, but the split {chosen.name!r} has {len(data):,} problems. "
            f"Give the preset and recipe of the export, or --set {chosen.size_key}={count}."
        )
    _refuse_other_problems(inputs, data)
    kinds = {name: kind.as_prediction() for name, kind in data.kinds.items()}
    given = checked((data.problems, outputs), kinds)
    for name in kinds:
        for index in np.argwhere(data.scored(name) & ~given.scored(name))[:1]:
            raise InputError(f"problem {index[0]} has no prediction for one of its scored answers")
    return {name: np.ascontiguousarray(x) for name, x in given.outputs.items()}


def _arrays(value: Any) -> Any:
    """Tensors as arrays, also inside a list or a mapping."""
    if isinstance(value, Mapping):
        return {key: _arrays(x) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return [_arrays(x) if hasattr(x, "detach") else x for x in value]
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _refuse_other_problems(inputs: Mapping[str, Any], data: Labelled) -> None:
    """Each input that the file has must be that of the split, apart from any padding."""

    def same(theirs: Any, ours: Array) -> bool:
        flat = np.ravel(np.atleast_1d(theirs)[: len(ours)])
        return flat.size == ours.size and np.allclose(flat, ours.ravel(), 1e-4, 1e-6)

    for index, problem in enumerate(data.problems):
        both = ((inputs[key], x) for key, x in vars(problem).items() if key in inputs)
        if not all(x is None or same(each[index], x) for each, x in both):
            raise InputError(
                f"the file's problem {index} is not that of this split. Give the split, seed, "
                "preset and recipe of the export, and keep its order."
            )


def _record(planner: Planner, chosen: OneSplit, name: str, folder: Folder) -> Record:
    """It joins the table of the newest cell that was trained on such data, if there is one."""
    prepared, request = chosen.prepared, planner.request
    data = identity.of_data(prepared.task, chosen.ordinary)
    trained = [x for x in folder.records() if not x.elsewhere]
    if normal_name(name.partition(":")[0]) in {
        *planner.registry.architectures.entries,
        *(one.architecture_name for one in trained),
    }:
        raise InputError(f"{name!r} is the name of an architecture here; choose another")
    stand_in = ConfiguredPlugin(name, name, Architecture())
    pairing = Pairing(prepared, stand_in, prepared.recipe, True, reference=prepared.task.reference)
    record = Cell(replace(pairing, suite=planner.suite_of(prepared)), chosen.seed).record(data)
    peers = (
        x
        for x in trained
        if _task_and_sizes(x) == _task_and_sizes(record)
        if x.seed != record.seed or x.data == record.data
    )
    if peer := max(peers, key=lambda x: (x.seed == record.seed, recency(x)), default=None):
        record.reference = peer.reference
        if not request.recipe.keys() - {*SIZES, "harder_size"}:
            record.recipe = peer.recipe | {key: record.recipe[key] for key in ("lr", "harder_size")}
    if request.reference:
        record.reference = "" if planner.is_none(request.reference) else str(request.reference)
    variant = identity.of_predictions(prepared.configured, name)
    changes = {"variant": variant, "identity": identity.of_cell(variant, chosen.seed, data)}
    facts = {"status": "done", "elsewhere": True, "versions": {"reasoning-bench": VERSION}}
    return record.model_copy(update=changes | facts | provenance())


def _task_and_sizes(cell: Record) -> tuple[object, ...]:
    sizes = (cell.recipe.get(key) or None for key in (*SIZES, "overlap"))
    return cell.task_name, cell.task_version, cell.task_parameters, *sizes
