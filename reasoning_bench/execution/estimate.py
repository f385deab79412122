"""What a cell will cost, from the time of a few steps and of a few problems of each split."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reasoning_bench.execution.jobs import Job, Outcome
from reasoning_bench.execution.local import WORKER_BYTES
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.training.timing import StepCost, time_steps

FORWARD_SHARE = 1 / 3  # of a training step's time
TIMED_OBJECTS = 1_000  # in all the timed problems of a harder split, unless one has more


@dataclass(frozen=True)
class Work:
    """What is left to do for a cell."""

    training: bool
    splits: list[str]  # the harder ones on which it has to be scored


@dataclass(frozen=True)
class Estimate:
    """The time and the memory that a cell's work takes."""

    training_seconds: float
    split_seconds: dict[str, float] = field(default_factory=dict)  # to draw and to score each
    bytes: int = 0  # without the data
    reason: str | None = None  # why the architecture declined or failed when it was timed

    @property
    def seconds(self) -> float:
        """Add up training and scoring."""
        return self.training_seconds + sum(self.split_seconds.values())

    def seconds_before(self, split: str) -> float:
        """Add up what is done by the time that a split's turn comes."""
        seconds = self.training_seconds
        for name, split_seconds in self.split_seconds.items():
            if name == split:
                break
            seconds += split_seconds
        return seconds


def timing_job(pairing: Pairing) -> Job[StepCost]:
    """Make the job that times a pairing on example problems."""
    harder_examples = {}
    for name, split in pairing.prepared.harder.items():
        count = max(1, TIMED_OBJECTS // int(split.examples.problems.sizes.max()))
        harder_examples[name] = split.examples.take(slice(count))
    arguments = {
        "task": pairing.prepared.configured.packed,
        "architecture": pairing.architecture.packed,
        "examples": pairing.prepared.examples.take(slice(pairing.prepared.task.problems_per_plan)),
        "harder_examples": harder_examples,
    }
    return Job(time_steps, pairing.recipe, arguments)


def estimates_of(
    work: Mapping[Cell, Work], timed: Mapping[Pairing, Outcome[StepCost]]
) -> dict[Cell, Estimate]:
    """Scale what was timed up to whole cells. The first to need a split pays for drawing it."""
    estimates = {}
    drawn = set()
    for cell, left in work.items():
        cost = timed[cell.pairing].result
        if cost is None:
            estimates[cell] = Estimate(0.0, bytes=WORKER_BYTES, reason=timed[cell.pairing].reason)
            continue
        split_seconds = {}
        for name in left.splits:
            split = cell.pairing.prepared.harder[name]
            split_seconds[name] = split.problems * cost.scoring_seconds[name]
            if (cell.data_key, name) not in drawn:
                drawn.add((cell.data_key, name))
                split_seconds[name] += split.problems * split.seconds_each
        steps = _steps_with_validation(cell.pairing) if left.training and cell.pairing.trains else 0
        estimates[cell] = Estimate(steps * cost.seconds, split_seconds, WORKER_BYTES + cost.bytes)
    return estimates


def _steps_with_validation(pairing: Pairing) -> float:
    """Count the steps that would take as long as training and the ordinary splits."""
    recipe = pairing.recipe
    scored_problems = recipe.validations * recipe.validation_size + 2 * recipe.test_size
    return recipe.steps + FORWARD_SHARE * scored_problems / recipe.batch_size
