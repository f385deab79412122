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
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.tracing import fit_tracing
from reasoning_bench.nn.ops.trials import TRIALS
from reasoning_bench.store.evaluation import ORDINARY, Evaluation
from reasoning_bench.store.record import Training
from reasoning_bench.store.spec import Behaviour
from reasoning_bench.training.baselines import notes_on_constant_answers
from reasoning_bench.training.batches import FixedSet
from reasoning_bench.training.behaviour import has_changed
from reasoning_bench.training.capture import Replayed
from reasoning_bench.training.device_split import DeviceSplit, on_device
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.learner import Learner
from reasoning_bench.training.loop import train
from reasoning_bench.training.memory_guard import MemoryGuard
from reasoning_bench.training.network import build, shape_to_json, to_bytes
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.preflight import Preflight, preflight
from reasoning_bench.training.scoring import Scorer
from reasoning_bench.training.shared_weights import Sharing
from reasoning_bench.training.start import StoredWeights, encoding_to_use, start_from
from reasoning_bench.training.step import Step
from reasoning_bench.training.traces import TaskTraces
from reasoning_bench.training.updates import Report, Update
from reasoning_bench.training.validation import ValidationSplit

TRAINING_SCORED = 5_000  # training accuracy is that of this many of the first problems


@dataclass(frozen=True)
class Setup:
    """All that decides what comes of a cell."""

    task: Task
    architecture: Architecture
    recipe: Recipe
    seed: int
    dataset: Dataset
    behaviour: Behaviour | None = None  # of a user's network, under which its cell will be stored
    stored: StoredWeights | None = None  # to start from

    def scored_splits(self) -> dict[str, Labelled]:
        """Give the ordinary splits, with only the first problems of training."""
        splits = self.dataset.splits
        return {**splits, "train": splits["train"].take(slice(TRAINING_SCORED))}


@dataclass(frozen=True)
class TrainedCell:
    """What training gives, ready to be stored."""

    training: Training
    evaluations: dict[str, Evaluation]
    weights: bytes
    shared_weights: bytes | None = None  # the rest of them, which other cells have too


def train_cell(
    setup: Setup, device: torch.device, report: Report, checkpoint: bytes | None = None
) -> TrainedCell:
    """Train an architecture on a task, from a checkpoint if there is one, and score it."""
    cell = CellInTraining(setup, device, report)
    if cell.learner is not None:
        train([cell.learner], Sharing(), report, checkpoint)
    evaluations = cell.finish()
    return TrainedCell(cell.training, evaluations, to_bytes(cell.model.state_dict()))


class CellInTraining:
    """What comes before the training loop, and what comes after it.

    Attributes:
        model: The network that is trained.
        learner: What the loop needs of it, or None if it has nothing to learn.
        training: What will be stored about its training.
    """

    def __init__(self, setup: Setup, device: torch.device, report: Report) -> None:
        self.setup = setup
        self.report = report
        task = setup.task
        architecture = setup.architecture
        splits = setup.dataset.splits
        if setup.behaviour and has_changed(architecture, setup.behaviour, splits["train"].kinds):
            raise RuntimeError("the network has changed since the command began; run it again")

        # Encode the data, and put it on the device.
        hints = task.hints()
        encoding = Encoding.fit(splits["train"], hints)
        if setup.stored is not None:
            encoding = encoding_to_use(setup.stored, encoding, splits["train"].problems, hints)
        shape = encoding.shape(splits, hints, setup.dataset.size_range)
        tracing = fit_tracing(task, splits["train"].problems, setup.recipe)
        self.traces = TaskTraces(task, tracing, device)
        data = on_device(splits["train"], encoding, hints, device, self.traces.in_training)
        self.notes_on_test = encoding.unseen(splits["test"].problems, hints)

        # Try a spare network out, so that the one which is trained sees nothing but its training.
        new_network = partial(build, architecture, shape, setup.seed, device, tracing)
        spare = new_network()
        tried = preflight(spare, new_network, data, setup.recipe)

        # An evaluator sizes its batches by the memory that the spare network takes.
        scored = setup.scored_splits()
        self.evaluator_of = partial(
            Evaluator,
            encoding=encoding,
            hints=hints,
            network=spare,
            device=device,
            trace_of=self.traces.in_testing,
        )
        self.evaluators = {name: self.evaluator_of(scored[name]) for name in ORDINARY}
        self.scorers = {name: Scorer(scored[name], task) for name in ORDINARY}

        TRIALS.used.clear()  # of earlier cells, and of the spare network

        # Building seeds torch, so training has the same random numbers whatever the spare drew.
        self.model = new_network()
        if tried.lazy_weights:  # layers that learn their size from the first batch
            self.model.load_state_dict(tried.lazy_weights, strict=False)
        self.training = Training(
            parameters=sum(parameter.numel() for parameter in self.model.parameters()),
            shape=shape_to_json(shape),
            encoding=encoding.to_json(),
            tracing=None if tracing is None else tracing.to_json(),
            tf32=setup.recipe.tf32 and device.type == "cuda",
        )
        if shape.ordered and architecture.order_invariant and not tried.reads_positions:
            blind = f"Order matters here, but {architecture.name} does not read batch.positions."
            self.training.notes.append(blind)
        for note in notes_on_constant_answers({name: splits[name] for name in ORDINARY}):
            self.announce(note)
        if setup.stored is not None:
            self.announce(start_from(setup.stored, self.model))

        self.learner = None
        if tried.is_heuristic:
            untrained = f"{architecture.name} has no parameters, so it is scored without training."
            self.training.notes.append(untrained)
        else:
            self.learner = self._new_learner(data, tried)

    def announce(self, note: str) -> None:
        """Store a note with the cell, and show it at once."""
        self.training.notes.append(note)
        self.report(Update(notice=note))

    def finish(self) -> dict[str, Evaluation]:
        """Round the trained weights, and score them on each split."""
        if self.learner is not None:
            self._note_training(self.learner)
            started = time.monotonic()
            split = self.setup.dataset.splits["validation"]
            validation = ValidationSplit(split, self.setup.task, self.evaluator_of)
            self.setup.architecture.round_weights(self.model, validation)
            self.training.seconds += time.monotonic() - started

        evaluations = {}
        for name, evaluator in self.evaluators.items():
            answers, _ = evaluator.evaluate(self.model)
            evaluations[name] = self.scorers[name].evaluation(answers)
            self.traces.score(self.model, evaluator, evaluations[name])
        evaluations["test"].notes += self.notes_on_test
        self.training.kernels = {name: sorted(used) for name, used in TRIALS.used.items()}
        return evaluations

    def _new_learner(self, data: DeviceSplit, tried: Preflight) -> Learner:
        model = self.model
        recipe = self.setup.recipe
        own_optimiser = self.setup.architecture.optimiser(model, recipe.lr)
        optimiser = make_optimiser(model, recipe, own_optimiser)
        step = Step(model, optimiser, recipe.batch_size)
        self.replayed = Replayed(step, recipe, tried.side_effect)
        guarded = MemoryGuard(self.replayed, tried.parts)
        buckets = list(tried.parts)  # groups of problems of like size
        source = FixedSet(data, buckets, self.setup.seed)
        validating = (self.evaluators["validation"], self.scorers["validation"])
        name = self.setup.task.name
        return Learner(name, model, optimiser, guarded, source, *validating, recipe, self.report)

    def _note_training(self, learner: Learner) -> None:
        training = self.training
        training.seconds = learner.history.seconds
        training.curve = learner.history.curve
        training.best_step = learner.history.best_step
        training.extra_loss = learner.history.extra_loss
        training.optimiser = learner.optimiser.plugin_name
        training.batch_parts = max(learner.step.parts.values())
        training.captured = self.replayed.is_on
