"""Several cells that share one processor, from their data to their scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from reasoning_bench.errors import Unsupported
from reasoning_bench.training.cell import CellInTraining, Setup, TrainedCell
from reasoning_bench.training.loop import train
from reasoning_bench.training.network import processor_of, to_bytes
from reasoning_bench.training.shared_weights import SharedWeights
from reasoning_bench.training.updates import Report, Update


def train_mixture(
    setups: Sequence[Setup], device: torch.device, report: Report, checkpoint: bytes | None = None
) -> list[TrainedCell | str]:
    """Train one processor on several tasks, and score it on each.

    Returns:
        For each setup its cell, or the reason for which the architecture declines that task.
    """
    results: dict[int, TrainedCell | str] = {}
    cells = {}
    for member, setup in enumerate(setups):
        try:
            cell = CellInTraining(setup, device, partial(_report_on, member, report))
            processor_of(cell.model)
            cells[member] = cell
        except Unsupported as reason:
            results[member] = str(reason) or "it gave no reason"

    shared = SharedWeights([cell.model for cell in cells.values()])
    learners = [cell.learner for cell in cells.values() if cell.learner is not None]
    if shared.left_out:
        names = ", ".join(sorted(shared.left_out))
        note = f"The size of these weights depends on the task, so they are not shared: {names}."
        report(Update(notice=note))
        for cell in cells.values():
            cell.training.notes.append(note)
    if learners:
        train(learners, shared, report, checkpoint)

    evaluations = {member: cell.finish() for member, cell in cells.items()}
    states = {member: cell.model.state_dict() for member, cell in cells.items()}
    common = _the_same_in_all(list(shared.tensors), list(states.values()))
    common_bytes = to_bytes(common)
    for member, cell in cells.items():
        own = {name: x for name, x in states[member].items() if name not in common}
        results[member] = TrainedCell(
            cell.training, evaluations[member], to_bytes(own), common_bytes
        )
    return [results[member] for member in range(len(setups))]


def _report_on(member: int, report: Report, update: Update) -> None:
    report(replace(update, member=member))


def _the_same_in_all(names: list[str], states: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Select the named tensors that every task has, and that rounding has left equal."""
    common = {}
    for name in names:
        if all(name in state and torch.equal(state[name], states[0][name]) for state in states):
            common[name] = states[0][name]
    return common
