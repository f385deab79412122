"""Replaying the training step as a CUDA graph, once it has been seen to match the eager step.

A small model's step is a hundred tiny kernels, and launching them takes longer than running them.
"""

import copy
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.nn.ops.trials import TRIALS
from reasoning_bench.training.batches import Minibatch
from reasoning_bench.training.cuda_graph import CaptureFailed, NotReplayable, Run, record_cuda_graph
from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.norms import batch_norms
from reasoning_bench.training.step import Step, StepLoss

logger = logging.getLogger(__name__)

TOLERANCE = 1e-2  # of the gradient's norm; TF32 and atomic additions differ by far less
NOISE = 1e-3  # a difference that is allowed on top, as a solved task has almost no gradient
RECORDERS: dict[str, Callable[[Run], Run]] = {"cuda": record_cuda_graph}  # by type of device


def will_capture(recipe: Recipe, device: torch.device) -> bool:
    """Tell whether the recipe asks for a replay, and the device has one."""
    return recipe.capture and device.type in RECORDERS


class Conditions(NamedTuple):
    """What a recording fixes, beside its bucket. If they change, the step is recorded again."""

    parts: int
    norms_in_training: list[bool]
    kernels_ruled_out: list[str]


class Replayed:
    """Wraps a step, and replays a recording of it for each bucket. Where it cannot, it calls it."""

    def __init__(self, step: Step, recipe: Recipe, side_effect: str | None = None) -> None:
        """`side_effect` says what the step changes in Python, which a replay would not."""
        self.step = step
        self.is_on = will_capture(recipe, step.optimiser.device)
        self._norms = batch_norms(step.model)
        self._recordings: dict[Bucket, Recording] = {}
        if self.is_on and step.optimiser.plugin_name:
            self._turn_off("it has an optimiser of its own")
        if self.is_on and side_effect:
            self._turn_off(side_effect)

    def __call__(self, parts: Sequence[Minibatch], lr: Tensor) -> StepLoss:
        """Take a step."""
        if self.is_on:
            try:
                recording = self._recording_for(parts, lr)
                return recording(parts, lr)
            except NotReplayable as reason:
                self._turn_off(str(reason))
            except torch.OutOfMemoryError:
                self._recordings.clear()  # their memory is needed for the next try
                raise
        return self.step(parts, lr)

    def _recording_for(self, parts: Sequence[Minibatch], lr: Tensor) -> "Recording":
        bucket = parts[0].bucket
        norms_in_training = [norm.training for norm in self._norms]
        conditions = Conditions(len(parts), norms_in_training, list(TRIALS.faults))
        if bucket in self._recordings and self._recordings[bucket].conditions != conditions:
            # All go together: destroying one CUDA graph can corrupt others (pytorch issue 193402).
            self._recordings.clear()
        if bucket not in self._recordings:
            self._recordings[bucket] = Recording(self.step, parts, lr, conditions)
        return self._recordings[bucket]

    def _turn_off(self, reason: str) -> None:
        self.is_on = False
        self._recordings.clear()
        logger.warning("The step is not captured, and runs eagerly: %s", reason)


class Recording:
    """A step on one bucket. It reads its rows and its rate from tensors at fixed addresses."""

    def __init__(
        self,
        step: Step,
        parts: Sequence[Minibatch],
        lr: Tensor,
        conditions: Conditions | None = None,
    ) -> None:
        """Record the step, or raise `NotReplayable`. Either way, training is left as it was."""
        self.step = step
        self.conditions = conditions
        self.parts = [replace(part, rows=part.rows.clone()) for part in parts]
        self.lr = lr.clone()
        self.loss = torch.zeros_like(lr)
        self.has_extra_loss = False

        rewind = _bookmark(step)
        try:
            # The eager step goes first, so that it never needs memory beside the graph's own.
            eager_gradients, _ = self._try_out(self._run_eagerly)
            self.replay = RECORDERS[lr.device.type](self._run_eagerly)
            rewind()
            gradients, has_moved = self._try_out(self.replay)
        except CaptureFailed:  # the device may not take another operation
            raise
        except BaseException:
            rewind()
            raise
        rewind()
        error = (gradients - eager_gradients).norm()
        if not (has_moved and error <= TOLERANCE * eager_gradients.norm() + NOISE):
            raise NotReplayable("its replay differs from the eager step")

    def __call__(self, parts: Sequence[Minibatch], lr: Tensor) -> StepLoss:
        """Replay the step on other rows, at another rate."""
        for fixed, part in zip(self.parts, parts, strict=True):
            fixed.rows.copy_(part.rows)
        self.lr.copy_(lr)
        self.replay()
        return StepLoss(self.loss, self.has_extra_loss)

    def _run_eagerly(self) -> None:
        loss = self.step(self.parts, self.lr)
        self.loss.copy_(loss.of_answers)
        self.has_extra_loss = loss.has_extra

    def _try_out(self, run: Run) -> tuple[Tensor, bool]:
        """Return the gradients on two other batches, and whether the optimiser took its steps.

        Batches that the recording never saw expose whatever it froze by mistake.
        """
        optimiser = self.step.optimiser
        weights = optimiser.flat.weights.clone()
        count = optimiser.count.clone()
        own_rows = [part.rows.clone() for part in self.parts]
        bucket = self.parts[0].bucket
        gradients = []
        for shift in (1, 2):
            others = np.roll(bucket.members, shift * (bucket.batch_size + 1))
            rows = torch.from_numpy(np.resize(others, bucket.batch_size))
            self._set_rows(rows.tensor_split(len(self.parts)))
            run()
            gradients.append(optimiser.flat.gradient.clone())
            optimiser.flat.weights.copy_(weights)
        self._set_rows(own_rows)
        return torch.cat(gradients), bool(optimiser.count == count + 2)

    def _set_rows(self, rows_by_part: Sequence[Tensor]) -> None:
        for part, rows in zip(self.parts, rows_by_part, strict=True):
            part.rows.copy_(rows)


def _bookmark(step: Step) -> Run:
    """Return a function that puts the model, the optimiser and the random state back."""
    device = step.optimiser.device
    optimiser_state = copy.deepcopy(step.optimiser.state_dict())
    buffers = [buffer.clone() for buffer in step.model.buffers()]
    randomness = random_state(device)

    def rewind() -> None:
        step.optimiser.load_state_dict(optimiser_state)
        for buffer, saved in zip(step.model.buffers(), buffers, strict=True):
            buffer.copy_(saved)
        set_random_state(device, randomness)

    return rewind
