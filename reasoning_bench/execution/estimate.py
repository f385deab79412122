"""What a cell will cost, from the time of a few steps."""

from dataclasses import dataclass

from reasoning_bench.data.draw import SPLITS
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.task_calls import PROBE_PROBLEMS
from reasoning_bench.execution.local import WORKER_BYTES
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.training.messages import Declined, Failed, Message, Timed

FORWARD_SHARE = 1 / 3  # of a training step's time


@dataclass(frozen=True)
class Estimate:
    seconds: float
    bytes: int  # without the data
    problem: str | None  # why the architecture declined or failed when it was timed


def example_splits(cell: Cell) -> dict[str, Labelled]:
    return dict.fromkeys(SPLITS, cell.pairing.prepared.example.take(slice(PROBE_PROBLEMS)))


def estimate_of(pairing: Pairing, timed: Message) -> Estimate:
    recipe, prepared = pairing.recipe, pairing.prepared
    scored = recipe.validations * recipe.validation_size + 2 * recipe.test_size
    scored += len(prepared.harder) * recipe.harder_size
    steps = recipe.steps + FORWARD_SHARE * scored / recipe.batch_size
    if isinstance(timed, Timed):
        return Estimate(steps * timed.step_seconds, WORKER_BYTES + timed.step_bytes, None)
    assert isinstance(timed, Declined | Failed)
    return Estimate(0.0, WORKER_BYTES, timed.reason)
