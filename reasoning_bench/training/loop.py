"""The one training loop. It trains one network, or those of several tasks in turn."""

from collections.abc import Sequence

from reasoning_bench.training.checkpoint import load_checkpoint, save_checkpoint
from reasoning_bench.training.clock import Clock
from reasoning_bench.training.learner import Learner
from reasoning_bench.training.shared_weights import Sharing
from reasoning_bench.training.updates import Report, Update


def train(
    learners: Sequence[Learner], shared: Sharing, report: Report, checkpoint: bytes | None
) -> None:
    """Train the learners, and leave them with the weights of their best joint validation."""
    first = learners[0]
    if checkpoint is not None:
        load_checkpoint(checkpoint, learners, shared)
        report(Update(notice=f"resumes from step {first.history.steps:,}"))
    clock = Clock(report, lambda: save_checkpoint(learners, shared))

    # Training has stages of equal length, each of which ends with a validation.
    stages = min(min(learner.recipe.validations, learner.recipe.steps) for learner in learners)
    for stage in range(len(first.history.curve) + 1, stages + 1):
        while behind := _with_steps_left(learners, stage, stages):
            learner = min(behind, key=Learner.progress)
            shared.lend(learner)
            learner.take_step()
            shared.learn_from(learner)
            clock.count(learner)
            clock.save_if_due()

        for learner in learners:
            shared.lend(learner)
            learner.validate()
            clock.count(learner)
        if _best_stage(learners) == stage:
            for learner in learners:
                learner.history.keep_as_best(learner.model)

    for learner in learners:
        learner.model.load_state_dict(learner.history.best_weights)


def _with_steps_left(learners: Sequence[Learner], stage: int, stages: int) -> list[Learner]:
    """Select the learners that have not reached the end of a stage."""
    return [
        learner
        for learner in learners
        if learner.history.steps < learner.recipe.steps * stage // stages
    ]


def _best_stage(learners: Sequence[Learner]) -> int:
    """Find the highest validation accuracy over all the tasks. A tie goes to the lower loss."""
    merits = []
    for points in zip(*(learner.history.curve for learner in learners), strict=True):
        accuracy = sum(point.validation_accuracy for point in points)
        loss = sum(point.validation_loss for point in points)
        merits.append((accuracy, -loss))
    return 1 + merits.index(max(merits))
