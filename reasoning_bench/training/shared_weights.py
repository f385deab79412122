"""The weights of one processor, which learn from several tasks.

Each task's network has a processor of its own, into which these are copied before its step. So it
keeps its own optimiser and captured step, and a task's step can move no weight of another task.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.training.learner import Learner
from reasoning_bench.training.network import processor_of
from reasoning_bench.training.optimiser import State, make_optimiser
from reasoning_bench.training.schedule import learning_rate


class Sharing:
    """What the learners of one loop have in common. For a cell that trains alone, it is nothing."""

    def lend(self, learner: Learner) -> None:
        """Copy the shared weights into a learner's network."""

    def learn_from(self, learner: Learner) -> None:
        """Learn from the step that a learner has just taken."""

    def state_dict(self) -> State:
        """Return all that training has changed, without copying it."""
        return {}

    def load_state_dict(self, state: State) -> None:
        """Put a state back."""


class SharedWeights(Sharing):
    """Those parameters of the learners' processors whose size does not depend on the task.

    They move in two ways. They follow each task's own step a little, which Adam and Muon make as
    large for a faint gradient as for any other. And after every n steps of the n tasks they take
    one along the mean gradient, in which the tasks with the most to learn weigh the most.

    Attributes:
        left_out: The names of the parameters whose size does, and which stay with each task.
    """

    def __init__(self, learners: Sequence[Learner], architecture: Architecture) -> None:
        self._learners = learners
        self._own = {learner: _processor_parameters(learner.model) for learner in learners}

        # The weights live in a copy of a whole network, as an architecture's optimiser expects one.
        fullest = max(learners, key=lambda learner: len(self._own[learner]))
        network = deepcopy(fullest.model)
        all_steps = sum(learner.recipe.steps for learner in learners)
        self._recipe = replace(fullest.recipe, steps=all_steps // len(learners))
        own_optimiser = architecture.optimiser(network, self._recipe.lr)
        self._optimiser = make_optimiser(network, self._recipe, own_optimiser)

        self._weights = _processor_parameters(network)
        self.left_out: set[str] = set()
        for parameters in self._own.values():
            for name, parameter in parameters.items():
                if name not in self._weights or self._weights[name].shape != parameter.shape:
                    self.left_out.add(name)

    @torch.no_grad()
    def lend(self, learner: Learner) -> None:
        """Copy the shared weights into a learner's network."""
        for shared, own in self._beside_own(learner):
            own.copy_(shared)

    @torch.no_grad()
    def learn_from(self, learner: Learner) -> None:
        """Follow a learner's last step, add its clipped gradient, and take a step if one is due."""
        tasks = len(self._learners)
        # Steps in different directions add up as their squares do, so each way gets half of that.
        share_of_own_step = 1 / (2 * tasks) ** 0.5
        mean = self._optimiser.flat.gradient_of
        last = learner.optimiser.flat.gradient_of
        for shared, own in self._beside_own(learner):
            if shared.requires_grad and own.requires_grad:
                mean[shared].add_(last[own], alpha=1 / tasks)
                shared.lerp_(own, share_of_own_step)

        gradients = sum(each.history.steps for each in self._learners)
        if gradients % tasks == 0:
            steps_taken = gradients // tasks - 1
            lr = learning_rate(self._recipe, steps_taken, self._optimiser.device)
            self._optimiser.step(lr / 2**0.5)
            self._optimiser.zero_grad()

    def state_dict(self) -> State:
        """Return the optimiser's state, which holds the weights, and the gradient so far."""
        return {
            "optimiser": self._optimiser.state_dict(),
            "gradient": self._optimiser.flat.gradient,
        }

    def load_state_dict(self, state: State) -> None:
        """Put a state back."""
        self._optimiser.load_state_dict(state["optimiser"])
        self._optimiser.flat.gradient.copy_(state["gradient"])

    def _beside_own(self, learner: Learner) -> list[tuple[Tensor, Tensor]]:
        own = self._own[learner]
        return [(self._weights[name], own[name]) for name in own if name not in self.left_out]


def _processor_parameters(model: nn.Module) -> dict[str, nn.Parameter]:
    return dict(processor_of(model).named_parameters(prefix="processor"))
