"""Several cells that share one processor, from their data to their scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from reasoning_bench.errors import Unsupported, describe
from reasoning_bench.store.evaluation import Status
from reasoning_bench.training.cell import CellInTraining, Setup, TrainedCell
from reasoning_bench.training.loop import train
from reasoning_bench.training.network import processor_of, to_bytes
from reasoning_bench.training.shared_weights import SharedWeights, Sharing
from reasoning_bench.training.updates import Report, Update


class NoResult(NamedTuple):
    """Why one task of a mixture has no score."""

    status: Status
    reason: str


def train_mixture(
    setups: Sequence[Setup], device: torch.device, report: Report, checkpoint: bytes | None = None
) -> list[TrainedCell | NoResult]:
    """Train one processor on all the tasks that the architecture takes, and score it on each."""
    results: dict[int, TrainedCell | NoResult] = {}
    cells = {}
    for member, setup in enumerate(setups):
        try:
            cell = CellInTraining(setup, device, partial(_report_on, member, report))
            processor_of(cell.model)
            cells[member] = cell
        except Unsupported as error:
            results[member] = _no_result(error)
        except Exception as error:  # without this task it would be another mixture
            raise RuntimeError(f"on {setup.task.name}, {describe(error)}") from None

    _train_together(list(cells.values()), report, checkpoint)

    evaluations = {}
    for member, cell in cells.items():
        try:
            evaluations[member] = cell.finish()
        except Exception as error:  # the other tasks keep what has been trained
            results[member] = _no_result(error)

    states = {member: cells[member].model.state_dict() for member in evaluations}
    common = _common_processor(list(states.values()))
    for member, state in states.items():
        own = {name: x for name, x in state.items() if name not in common}
        training = cells[member].training
        results[member] = TrainedCell(
            training, evaluations[member], to_bytes(own), to_bytes(common)
        )
    return [results[member] for member in range(len(setups))]


def _train_together(
    cells: Sequence[CellInTraining], report: Report, checkpoint: bytes | None
) -> None:
    learners = [cell.learner for cell in cells if cell.learner is not None]
    if not learners:
        return
    if len(learners) == 1:  # it has nobody to share with
        train(learners, Sharing(), report, checkpoint)
        return
    shared = SharedWeights(learners, cells[0].setup.architecture)
    if shared.left_out:
        names = ", ".join(sorted(shared.left_out))
        note = f"The size of these weights depends on the task, so they are not shared: {names}."
        report(Update(notice=note))
        for cell in cells:
            cell.training.notes.append(note)
    train(learners, shared, report, checkpoint)


def _no_result(error: Exception) -> NoResult:
    if isinstance(error, Unsupported):
        return NoResult("unsupported", str(error) or "it gave no reason")
    return NoResult("failed", describe(error))


def _report_on(member: int, report: Report, update: Update) -> None:
    report(replace(update, member=member))


def _common_processor(states: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Select the processor's tensors that every task has, and that rounding has left equal."""
    if not states:
        return {}
    common = {}
    for name, tensor in states[0].items():
        is_in_all = all(name in state and torch.equal(state[name], tensor) for state in states)
        if name.startswith("processor.") and is_in_all:
            common[name] = tensor
    return common
