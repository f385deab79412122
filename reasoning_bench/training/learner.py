"""One network as it learns one task: a step at a time, with a validation now and then."""

import math
from itertools import islice
from typing import Any

import torch
from torch import nn

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.store.record import Point
from reasoning_bench.training.batches import FixedSet
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.history import History
from reasoning_bench.training.memory_guard import MemoryGuard
from reasoning_bench.training.norms import TrainingMode
from reasoning_bench.training.optimiser import Optimiser
from reasoning_bench.training.schedule import learning_rate
from reasoning_bench.training.scoring import Scorer
from reasoning_bench.training.updates import Report, Update

# Batch statistics help early on, but their noise caps the accuracy of a precise answer.
FREEZE_NORMS_AT = 0.6


class Learner:
    """A model with its optimiser, its batches and its validation split."""

    def __init__(
        self,
        task_name: str,
        model: nn.Module,
        optimiser: Optimiser,
        step: MemoryGuard,
        source: FixedSet,
        evaluator: Evaluator,
        scorer: Scorer,
        recipe: Recipe,
        report: Report,
    ) -> None:
        self.task_name = task_name
        self.model = model
        self.optimiser = optimiser
        self.step = step
        self.source = source
        self.evaluator = evaluator
        self.scorer = scorer
        self.recipe = recipe
        self.report = report
        self.history = History(loss_sum=torch.zeros((), device=optimiser.device))
        self._mode = TrainingMode(model)
        self._minibatches = source.minibatches()

    def progress(self) -> float:
        """Give the share of its steps that it has taken."""
        return self.history.steps / self.recipe.steps

    def take_step(self) -> None:
        """Train on the next batch."""
        steps = self.history.steps
        minibatch = next(self._minibatches)
        is_late = steps >= round(FREEZE_NORMS_AT * self.recipe.steps)
        is_biased = not minibatch.bucket.typical  # such as a batch of the smallest problems only
        self._mode.set(freeze_norms=is_late or is_biased)
        loss = self.step(minibatch, learning_rate(self.recipe, steps, self.optimiser.device))
        self.history.add_step(loss)

    def validate(self) -> None:
        """Add a point to its curve."""
        steps = self.history.steps
        training_loss = self.history.mean_loss()
        answers, validation_loss = self.evaluator.evaluate(self.model)
        if not math.isfinite(training_loss + validation_loss):
            raise FloatingPointError(
                f"the loss reached NaN or infinity by step {steps:,} of {self.task_name}; "
                "a lower lr may help"
            )
        point = Point(
            step=steps,
            epoch=steps / self.source.steps_per_epoch,
            loss=training_loss,
            validation_loss=validation_loss,
            validation_accuracy=self.scorer.accuracy(answers),
        )
        self.history.add_validation(point)
        self.report(Update(validation=point))

    def state_dict(self) -> dict[str, Any]:
        """Return all that training has changed, without copying it."""
        return {
            "history": self.history.state_dict(),
            "buffers": dict(self.model.named_buffers()),
            "optimiser": self.optimiser.state_dict(),  # it holds the weights
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Put a state back, and pass over the batches that it had used."""
        self.optimiser.load_state_dict(state["optimiser"])
        for name, buffer in self.model.named_buffers():
            buffer.copy_(state["buffers"][name])
        self.history = History.from_state_dict(state["history"], self.optimiser.device)
        self._minibatches = islice(self.source.minibatches(), self.history.steps, None)
