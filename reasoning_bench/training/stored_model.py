"""A stored cell's network, asked about problems that may be larger than those it trained on."""

from dataclasses import replace

import torch
from torch import nn

from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.contracts.task import Task
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.data.encoding import Encoding, has_parallel_edges
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import Unsupported
from reasoning_bench.store.evaluation import ORDINARY, Evaluation
from reasoning_bench.store.record import Training
from reasoning_bench.training.baselines import notes_on_constant_answers
from reasoning_bench.training.cell import Setup, TrainedCell
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.judge import metric_of
from reasoning_bench.training.network import WeightsDoNotFit, build, load_weights, shape_from_json
from reasoning_bench.training.scoring import Answers, score_answers
from reasoning_bench.training.traces import TaskTraces
from reasoning_bench.training.updates import Report, Update


class StoredModel:
    """Stored weights, with all that is needed to build their network and to encode its inputs."""

    def __init__(
        self, task: Task, architecture: Architecture, training: Training, weights: bytes
    ) -> None:
        self.task = task
        self.architecture = architecture
        self.weights = weights
        self.hints = task.hints()
        self.encoding = Encoding.from_json(training.encoding)
        self.shape = shape_from_json(training.shape, self.encoding.kinds)
        self.tracing = None if training.tracing is None else Tracing.from_json(training.tracing)

    def network(self, shape: Shape, device: torch.device) -> nn.Module:
        """Build the network for a shape, with the stored weights and in evaluation mode."""
        model = build(self.architecture, shape, tracing=self.tracing)
        load_weights(model, self.weights)
        return model.eval().to(device)

    def explanation(self) -> list[str]:
        """Ask the architecture what its weights compute."""
        model = self.network(self.shape, torch.device("cpu"))
        return list(self.architecture.explain_weights(model))

    def evaluate(
        self, split: Labelled, split_task: Task, device: torch.device
    ) -> tuple[Evaluation, Answers]:
        """Score it on a split of `split_task`, with as many steps as that task says it needs."""
        notes = self.encoding.unseen(split.problems, self.hints)
        spare, shape = self.network_for(split, split_task, device)
        needed = split_task.hints().steps
        if needed and needed != shape.steps:
            notes.append(f"{self.architecture.name} keeps its {shape.steps} steps, not {needed}.")

        traces = TaskTraces(split_task, self.tracing, device)
        evaluator = Evaluator(split, self.encoding, self.hints, spare, device, traces.in_testing)
        model = self.network(shape, device)  # as new, and seeded anew
        answers, _ = evaluator.evaluate(model)
        evaluation = score_answers(split, answers, split_task)
        evaluation.notes = notes
        traces.score(model, evaluator, evaluation)
        return evaluation, answers

    def network_for(
        self, split: Labelled, split_task: Task, device: torch.device
    ) -> tuple[nn.Module, Shape]:
        """Build the network for these problems, and give the shape that its weights allow."""
        shape = replace(
            self.shape,
            steps=split_task.hints().steps or self.shape.steps,
            parallel_edges=has_parallel_edges(split.problems),
        )
        try:
            return self.network(shape, device), shape
        except WeightsDoNotFit:  # it has weights for each step
            return self.network(self.shape, device), self.shape


def score_as_stored(setup: Setup, device: torch.device) -> TrainedCell:
    """Score stored weights on a cell's ordinary splits, in place of training any."""
    stored = setup.stored
    assert stored is not None
    source = stored.start.source
    if not stored.is_same_task:
        raise Unsupported(f"{source} has no weights for this task; --init {source} trains some")

    model = StoredModel(setup.task, setup.architecture, stored.training, stored.weights)
    scored = setup.scored_splits()
    evaluations = {}
    for name in ORDINARY:
        evaluations[name], _ = model.evaluate(scored[name], setup.task, device)
    training = Training(
        parameters=stored.training.parameters,
        shape=stored.training.shape,
        encoding=stored.training.encoding,
        tracing=stored.training.tracing,
        notes=[f"{source} is scored as it is stored, without any of this run's training."],
    )
    return TrainedCell(training, evaluations, stored.weights)


def evaluate_cell(
    task: Task,
    architecture: Architecture,
    training: Training,
    weights: bytes,
    split_task: Task,
    split: Labelled,
    device: torch.device,
    report: Report,
) -> Evaluation:
    """Score a cell that was trained on `task` on one more split."""
    model = StoredModel(task, architecture, training, weights)
    evaluation, _ = model.evaluate(split, split_task, device)

    notes = notes_on_constant_answers({f"{len(split):,} harder": split})
    if evaluation.metric != metric_of(task):
        notes.append(
            f"A split of {split_task.name} is scored by {_in_words(evaluation.metric)}, as that "
            f"task says, and those of {task.name} by {_in_words(metric_of(task))}."
        )
    for note in notes:
        evaluation.notes.append(note)
        report(Update(notice=note))
    return evaluation


def _in_words(metric: str | None) -> str:
    return "the labels" if metric is None else repr(metric)
