"""Watching a stored network's rounds on one problem."""

import logging

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.traces import trace_kinds_of, traces_of
from reasoning_bench.errors import InputError
from reasoning_bench.nn.recurrent import Encoded, EncodeProcessDecode
from reasoning_bench.reporting.inspecting.rounds import Round, Rounds
from reasoning_bench.training.device_split import on_device
from reasoning_bench.training.outputs import checked_outputs
from reasoning_bench.training.stored_model import StoredModel
from reasoning_bench.training.traces import TaskTraces, predicted_state

logger = logging.getLogger(__name__)

CPU = torch.device("cpu")
TINY = 1e-12


@torch.no_grad()
def watch(stored: StoredModel, task: Task, one: Labelled, name: str) -> Rounds | None:
    """Decode the state after each round on one problem of a task, if the network has rounds."""
    model, _ = stored.network_for(one, task, CPU)
    if not isinstance(model, EncodeProcessDecode):
        return None
    told = TaskTraces(task, stored.tracing, CPU).in_testing
    data = on_device(one, stored.encoding, stored.hints, CPU, told)
    watcher = _Watcher(model, stored, data.largest(data.whole))
    with model.processor.register_forward_hook(watcher.after_round):
        model(watcher.batch)
    if not watcher.rounds:
        return None

    kinds, states = _trace_of(task, one.problems)
    return Rounds(name, one.problems[0], one.kinds, one.answer(0), watcher.rounds, kinds, states)


def _trace_of(task: Task, one: Problems) -> tuple[Kinds, list[dict[str, Array]]]:
    """Give the kinds and the states of a problem's trace, if its task has a sound one."""
    try:
        if trace_kinds_of(task):
            trace = traces_of(task, one)
            return trace.kinds, trace.states(0)
    except InputError as error:
        logger.warning("The rounds are shown without a trace, because of %s", error)
    return {}, []


class _Watcher:
    """Collects what a network's decoders make of each state that its processor returns."""

    def __init__(self, model: EncodeProcessDecode, stored: StoredModel, batch: Batch) -> None:
        self.model = model
        self.encoding = stored.encoding
        self.batch = batch
        self.rounds: list[Round] = []
        self.before: Tensor | None = None

    def after_round(self, _: nn.Module, arguments: tuple[Tensor, Encoded], state: Tensor) -> None:
        """Note one round, as a hook of the processor."""
        encoded = arguments[1]
        before = encoded.initial_state if self.before is None else self.before
        larger = max(float(before.norm()), float(state.norm()), TINY)
        change = float((state - before).norm()) / larger
        self.rounds.append(Round(self._answer(state, encoded), self._variables(state), change))
        self.before = state

    def _answer(self, state: Tensor, encoded: Encoded) -> dict[str, Array]:
        batch = self.batch
        kinds = self.encoding.kinds
        scores = checked_outputs(self.model.decoder(state, encoded, batch), batch, kinds).scores
        answers = {name: kind.decode(scores[name], batch).numpy() for name, kind in kinds.items()}
        return _of_the_problem(self.encoding.decode(answers))

    def _variables(self, state: Tensor) -> dict[str, Array]:
        tracer = self.model.tracer
        if tracer is None:
            return {}
        scores = tracer.decode(state, self.batch)
        return _of_the_problem(predicted_state(scores, self.batch, tracer.tracing))


def _of_the_problem(arrays: dict[str, Array]) -> dict[str, Array]:
    """Take the one problem out of a batch."""
    return {name: array[0, ...] for name, array in arrays.items()}
