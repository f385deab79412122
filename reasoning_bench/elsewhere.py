"""Predictions that were made elsewhere, scored and stored as a cell."""

import logging
from dataclasses import asdict
from typing import Literal

import numpy as np
import safetensors.numpy

from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.recipe import TRACE_KEYS
from reasoning_bench.data.predictions import read_predictions
from reasoning_bench.errors import InputError, blamed_on, unknown
from reasoning_bench.planning import hashes
from reasoning_bench.planning.keeping import keep_sources
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.planner import Planner
from reasoning_bench.specs.syntax import normal_name
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.labels import MADE_ELSEWHERE
from reasoning_bench.store.manifest import Manifest, now
from reasoning_bench.store.record import Machine, Record
from reasoning_bench.store.spec import CellSpec, PluginSpec
from reasoning_bench.training.baselines import notes_on_constant_answers
from reasoning_bench.training.scoring import Answers, score_answers
from reasoning_bench.version import VERSION

logger = logging.getLogger(__name__)

SIZES = ("train_size", "validation_size", "test_size")
UNUSABLE = ".unusable"  # stored beside a split's outputs, whose names have no dot

Missing = Literal["refuse", "wrong"]
POLICIES: tuple[Missing, ...] = ("refuse", "wrong")


def store_predictions(
    planner: Planner, chosen: OneSplit, predictions: object, name: str, missing: str = "refuse"
) -> Record:
    """Score and store answers to a split. The cell keeps the other splits that it has."""
    if not name.strip() or not name.isprintable():
        raise InputError(f"the name must be one line of text, not {name!r}")
    advice = f"Give the preset and recipe of the export, or --set {chosen.size_key}={{count}}."
    policy = _policy(missing)
    with blamed_on("the predictions"):
        answers, unusable = read_predictions(
            predictions, chosen.data, advice=advice, split=chosen.name, missing=policy
        )
    evaluation = score_answers(chosen.data, _masked(answers, unusable), chosen.task)
    evaluation.notes = notes_on_constant_answers({chosen.name: chosen.data})
    if evaluation.unusable:
        evaluation.notes.append(
            f"Missing or malformed, and counted as wrong: {evaluation.unusable:,} of the "
            f"{evaluation.problems:,} predictions of {name.strip()}."
        )
    for note in evaluation.notes:
        logger.warning("%s", note)
    if chosen.harder or chosen.name == "test":
        evaluation.pool = chosen.drawn.pool
    if chosen.harder:
        evaluation.task = chosen.harder.spec
        evaluation.shift = chosen.harder.is_shift
        evaluation.data = chosen.data.digest()

    folder = Folder(planner.request.out)
    manifest = Manifest()
    record = _new_record(planner, chosen, name.strip(), folder, manifest)
    folder.create()
    with folder.claim(record.spec) as is_mine:
        if not is_mine:
            raise InputError(f"another command is scoring {name!r} for this seed; try again")
        arrays = {}
        earlier = folder.find(record.spec)
        if earlier is not None:
            record.evaluations = earlier.evaluations
            record.splits_to_pass = earlier.splits_to_pass
            arrays = _stored_arrays(folder, earlier)
        if chosen.name in record.evaluations:
            logger.warning("These replace the earlier predictions of %s on %s.", name, chosen.name)
        record.evaluations[chosen.name] = evaluation
        if evaluation.shift:
            record.splits_to_pass = chosen.prepared.splits_to_pass
        for output, array in answers.items():
            arrays[f"{chosen.name}/{output}"] = array
        arrays[f"{chosen.name}/{UNUSABLE}"] = unusable
        folder.save(record, safetensors.numpy.save(arrays))
    manifest.add([record])
    config = planner.request.config
    manifest.sources = keep_sources(folder, planner.registry, config, chosen.prepared.tasks)
    folder.save_manifest(manifest)
    return record


def stored_predictions(folder: Folder, record: Record, split: str) -> dict[str, Array]:
    """Read the answers that were handed in for one split, masked where they were unusable."""
    answers = {}
    for key, array in _stored_arrays(folder, record).items():
        own_split, _, output = key.rpartition("/")
        if own_split == split:
            answers[output] = array
    if not answers:
        name = record.labels.architecture
        raise InputError(f"{name} has no predictions for the split {split!r}")
    unusable = answers.pop(UNUSABLE, None)  # an earlier release stored none
    if unusable is None:
        return answers
    return _masked(answers, unusable)


def _policy(missing: str) -> Missing:
    """Check what is to be done about a missing prediction."""
    for policy in POLICIES:
        if missing == policy:
            return policy
    raise unknown("value of missing", missing, POLICIES)


def _masked(answers: Answers, unusable: Array) -> dict[str, Array]:
    """Mask all the answers to each problem that has no usable prediction."""
    masked = dict(answers)
    if unusable.any():
        for output, values in answers.items():
            mask = np.zeros(values.shape, bool)
            mask[unusable] = True
            masked[output] = np.ma.array(values, mask=mask)
    return masked


def _stored_arrays(folder: Folder, record: Record) -> dict[str, Array]:
    content = folder.weights(record)
    return safetensors.numpy.load(content) if content else {}


def _new_record(
    planner: Planner, chosen: OneSplit, name: str, folder: Folder, manifest: Manifest
) -> Record:
    """Make a cell that joins the table of the newest one trained on such data, if there is any."""
    prepared = chosen.prepared
    request = planner.request
    trained = [record for record in folder.records() if not record.elsewhere]
    architectures = set(planner.registry.architectures.entries)
    architectures |= {record.spec.architecture.name for record in trained}
    if normal_name(name.partition(":")[0]) in architectures:
        raise InputError(f"{name!r} is the name of an architecture here; choose another")

    data = hashes.of_data(prepared.task, chosen.ordinary)
    spec = CellSpec(
        task=prepared.spec,
        architecture=PluginSpec(name=name),
        recipe=asdict(prepared.recipe),
        training_version=None,
        seed=chosen.seed,
        data=data.data,
        inputs=data.inputs,
    )
    labels = planner.pairer.labels(prepared, name)
    labels.reference = prepared.task.reference
    labels.division_note = MADE_ELSEWHERE

    peer = _newest_peer(spec, trained)
    if peer is not None:
        labels.reference = peer.labels.reference
        only_sizes_given = request.recipe.keys() <= {*SIZES, "harder_size"}
        if only_sizes_given:
            own = {key: spec.recipe[key] for key in ("lr", "harder_size", *TRACE_KEYS)}
            spec.recipe = peer.spec.recipe | own
            labels.overrides = peer.labels.overrides
    if request.reference:
        labels.reference = "" if planner.is_none(request.reference) else str(request.reference)

    return Record(
        identity=spec.key,
        spec=spec,
        status="done",
        command=manifest.command,
        finished=now(),
        machine=Machine(versions={"reasoning-bench": VERSION}),
        labels=labels,
        asked=manifest.started,
    )


def _newest_peer(spec: CellSpec, trained: list[Record]) -> Record | None:
    """Find a cell that was trained on the same data, or else on another seed's of its like."""
    alike = [record for record in trained if _task_and_sizes(record.spec) == _task_and_sizes(spec)]
    same_data = [record for record in alike if record.spec.data == spec.data]
    same_seed = [record for record in same_data if record.spec.seed == spec.seed]
    other_seeds = [record for record in alike if record.spec.seed != spec.seed]
    return max(same_seed or other_seeds, key=lambda record: record.asked, default=None)


def _task_and_sizes(spec: CellSpec) -> tuple[str, list[object]]:
    return spec.task.key(), [spec.recipe.get(key) or None for key in (*SIZES, "overlap")]
