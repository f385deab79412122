"""A task's traces as a network meets them: encoded for each batch, and scored on a split."""

import math
from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np
import torch
from torch import Tensor, nn

from reasoning_bench.contracts.batch import Batch, Trace
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.data.traces import Traces, count_steps, trace_kinds_of, traces_of
from reasoning_bench.data.tracing import standardised
from reasoning_bench.errors import InputError
from reasoning_bench.nn.recurrent import EncodeProcessDecode, round_of
from reasoning_bench.store.evaluation import Evaluation, Outcomes, pack
from reasoning_bench.training.device_split import TraceOf
from reasoning_bench.training.evaluate import Evaluator

# A split's traces are scored on its first problems, until either of these is reached.
PROBLEMS_SCORED = 1_000
VALUES_SCORED = 2**26  # a message counts too, as the network takes its rounds once more
MOST_VALUES = 2**22  # in the traces that are scored at one time, unless one problem has more


class TaskTraces:
    """Makes a task's traces whenever a batch needs them. Without `tracing` it makes none."""

    def __init__(self, task: Task, tracing: Tracing | None, device: torch.device) -> None:
        self.task = task
        self.tracing = tracing
        self.device = device

    @property
    def in_training(self) -> TraceOf | None:
        """What a training batch is told of its trace: all of it."""
        return None if self.tracing is None else self._whole

    @property
    def in_testing(self) -> TraceOf | None:
        """What any other batch is told: nothing, or if the recipe asks, the number of steps."""
        return self._steps if self.tracing and self.tracing.true_steps else None

    def score(self, model: nn.Module, evaluator: Evaluator, evaluation: Evaluation) -> None:
        """Add each variable's score to an evaluation, or else a note on why it has none."""
        if self.tracing is None:
            return
        assert isinstance(model, EncodeProcessDecode)
        try:
            if trace_kinds_of(self.task) != self.tracing.kinds:
                raise InputError("its traces are not of the kinds that the network was trained on")
            evaluation.traces = _scores(model, evaluator, self.task, self.tracing)
        except InputError as error:  # traces never decide whether a split has a score
            evaluation.notes.append(f"A split of {self.task.name} has no trace scores: {error}")

    def _whole(self, problems: Problems) -> Trace:
        assert self.tracing is not None
        traces = traces_of(self.task, problems)
        states = standardised(traces, self.tracing.units)
        steps = torch.as_tensor(traces.steps, device=self.device)
        return Trace(steps, self._uploaded(states), self._uploaded(traces.scored))

    def _steps(self, problems: Problems) -> Trace:
        return Trace(torch.as_tensor(count_steps(self.task, problems), device=self.device), {}, {})

    def _uploaded(self, arrays: Mapping[str, Array]) -> dict[str, Tensor]:
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}


def predicted_state(
    scores: Mapping[str, Tensor], batch: Batch, tracing: Tracing
) -> dict[str, Array]:
    """Turn the scores of a trace's variables into values in the task's units."""
    state = {}
    for name, kind in tracing.kinds.items():
        values = kind.decode(scores[name], batch)
        if name in tracing.units:
            values = tracing.units[name].decode(values.double())
        state[name] = values.cpu().numpy()
    return state


@torch.no_grad()
def _scores(
    model: EncodeProcessDecode, evaluator: Evaluator, task: Task, tracing: Tracing
) -> dict[str, float]:
    """Score each variable as its kind would score an answer that held all the steps."""
    model.eval()
    counts: dict[str, list[Array]] = {name: [] for name in tracing.kinds}
    values = 0
    for batch, problems in _batches(evaluator, tracing):
        traces = traces_of(task, problems)
        found = _counts(_predictions(model, batch, tracing), traces)
        for name in counts:
            counts[name].append(found[name])
            values += int(traces.scored[name].sum())
        values += int(traces.steps.sum()) * _messages_in_a_round(batch)
        if values > VALUES_SCORED:
            break

    scores = {}
    for name, kind in tracing.kinds.items():
        right, asked = np.concatenate(counts[name], axis=1)
        scores[name] = Outcomes(right=pack(right), asked=pack(asked), pooled=kind.pooled).score()
    return scores


def _messages_in_a_round(batch: Batch) -> int:
    """Count a problem's edges, or for a set its pairs, with any padding."""
    if batch.edges is None:
        return batch.mask.shape[1] ** 2
    return batch.edges.shape[1]


def _batches(evaluator: Evaluator, tracing: Tracing) -> Iterator[tuple[Batch, Problems]]:
    """Yield the first problems, encoded and raw, in batches whose traces fit in memory."""
    data = evaluator.data
    for bucket, batch_size in evaluator.batch_sizes.items():
        per_step = sum(math.prod(map(bucket.length, kind.axes)) for kind in tracing.kinds.values())
        per_problem = tracing.most_rounds(bucket.objects) * (per_step + bucket.slots)
        size = max(1, min(batch_size, MOST_VALUES // max(1, per_problem)))
        members = bucket.members[bucket.members < PROBLEMS_SCORED]
        for first in range(0, len(members), size):
            rows = torch.as_tensor(members[first : first + size], device=data.device)
            yield data.batch(rows, bucket), data.raw(rows, bucket)


def _predictions(
    model: EncodeProcessDecode, batch: Batch, tracing: Tracing
) -> Iterator[dict[str, Array]]:
    """Yield the state that each round predicts, and after the last round that state for ever."""
    assert model.tracer is not None
    encoded = model.encoder(batch)
    one_round = round_of(model.processor, encoded)
    for after in model.tracer.rounds(one_round, encoded.initial_state, batch, needs_scores=True):
        state = predicted_state(after.scores, batch, tracing)
        yield state
    yield from repeat(state)


def _counts(predictions: Iterator[dict[str, Array]], traces: Traces) -> dict[str, Array]:
    """Add up each problem's numerator and denominator over the steps: [2, problems]."""
    counts = {name: np.zeros((2, len(traces.steps)), int) for name in traces.kinds}
    for step, predicted in zip(range(traces.steps.max()), predictions, strict=False):
        for name, kind in traces.kinds.items():
            truth = traces.values[name][:, step]
            counts[name] += kind.counts(predicted[name], truth, traces.scored[name][:, step])
    return counts
