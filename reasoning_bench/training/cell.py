"""One cell, from its data to its scores."""

import time
from dataclasses import dataclass
from functools import partial

import torch

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import Dataset
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.tracing import fit_tracing
from reasoning_bench.store.evaluation import ORDINARY, Evaluation
from reasoning_bench.store.record import Training
from reasoning_bench.store.spec import Behaviour
from reasoning_bench.training.baselines import notes_on_constant_answers
from reasoning_bench.training.batches import FixedSet
from reasoning_bench.training.behaviour import has_changed
from reasoning_bench.training.capture import Replayed
from reasoning_bench.training.device_split import on_device
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.loop import train
from reasoning_bench.training.memory_guard import MemoryGuard
from reasoning_bench.training.network import build, shape_to_json, to_bytes
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.preflight import preflight
from reasoning_bench.training.scoring import Scorer
from reasoning_bench.training.step import Step
from reasoning_bench.training.traces import TaskTraces
from reasoning_bench.training.updates import Report, Update
from reasoning_bench.training.validation import ValidationSplit

TRAINING_SCORED = 5_000  # training accuracy is that of this many of the first problems


@dataclass(frozen=True)
class TrainedCell:
    """What training gives, ready to be stored."""

    training: Training
    evaluations: dict[str, Evaluation]
    weights: bytes


def train_cell(
    task: Task,
    architecture: Architecture,
    recipe: Recipe,
    seed: int,
    dataset: Dataset,
    device: torch.device,
    report: Report,
    checkpoint: bytes | None = None,
    behaviour: Behaviour | None = None,
) -> TrainedCell:
    """Train an architecture on a task's splits, and score it on each of them.

    Training goes on from `checkpoint` if there is one. A user's network must still have the
    `behaviour` under which its cell will be stored.
    """
    splits = dataset.splits
    if behaviour and has_changed(architecture, behaviour, splits["train"].kinds):
        raise RuntimeError("the network has changed since the command began; run it again")

    # Encode the data, and put it on the device.
    hints = task.hints()
    encoding = Encoding.fit(splits["train"], hints)
    shape = encoding.shape(splits, hints, dataset.size_range)
    tracing = fit_tracing(task, splits["train"].problems, recipe)
    traces = TaskTraces(task, tracing, device)
    data = on_device(splits["train"], encoding, hints, device, traces.in_training)

    # Try a spare network out, so that the one which is trained sees nothing but its training.
    new_network = partial(build, architecture, shape, seed, device, tracing)
    spare = new_network()
    tried = preflight(spare, new_network, data, recipe)

    # An evaluator sizes its batches by the memory that the spare network takes.
    scored = {**splits, "train": splits["train"].take(slice(TRAINING_SCORED))}
    evaluator_of = partial(
        Evaluator,
        encoding=encoding,
        hints=hints,
        network=spare,
        device=device,
        trace_of=traces.in_testing,
    )
    evaluators = {}
    scorers = {}
    for name in ORDINARY:
        evaluators[name] = evaluator_of(scored[name])
        scorers[name] = Scorer(scored[name], task)

    # Building seeds torch, so training gets the same random numbers whatever the spare one drew.
    model = new_network()
    if tried.lazy_weights:  # layers that learn their size from the first batch
        model.load_state_dict(tried.lazy_weights, strict=False)
    training = Training(
        parameters=sum(parameter.numel() for parameter in model.parameters()),
        shape=shape_to_json(shape),
        encoding=encoding.to_json(),
        tracing=None if tracing is None else tracing.to_json(),
        tf32=recipe.tf32 and device.type == "cuda",
    )
    if shape.ordered and architecture.order_invariant and not tried.reads_positions:
        blind = f"Order matters here, but {architecture.name} does not read batch.positions."
        training.notes.append(blind)
    for note in notes_on_constant_answers({name: splits[name] for name in ORDINARY}):
        training.notes.append(note)
        report(Update(notice=note))

    # Train.
    if tried.is_heuristic:
        untrained = f"{architecture.name} has no parameters, so it is scored without training."
        training.notes.append(untrained)
    else:
        optimiser = make_optimiser(model, recipe, architecture.optimiser(model, recipe.lr))
        replayed = Replayed(Step(model, optimiser, recipe.batch_size), recipe, tried.side_effect)
        step = MemoryGuard(replayed, tried.parts)
        buckets = list(tried.parts)  # groups of problems of like size
        source = FixedSet(data, buckets, seed)
        validating = (evaluators["validation"], scorers["validation"])
        history = train(model, optimiser, step, source, *validating, recipe, report, checkpoint)

        started = time.monotonic()
        validation = ValidationSplit(splits["validation"], task, evaluator_of)
        architecture.round_weights(model, validation)

        training.seconds = history.seconds + time.monotonic() - started
        training.curve = history.curve
        training.best_step = history.best_point().step
        training.extra_loss = history.extra_loss
        training.optimiser = optimiser.plugin_name
        training.batch_parts = max(step.parts.values())
        training.captured = replayed.is_on

    # Score.
    evaluations = {}
    for name, evaluator in evaluators.items():
        answers, _ = evaluator.evaluate(model)
        evaluations[name] = scorers[name].evaluation(answers)
        traces.score(model, evaluator, evaluations[name])
    evaluations["test"].notes += encoding.unseen(splits["test"].problems, hints)
    return TrainedCell(training, evaluations, to_bytes(model.state_dict()))
