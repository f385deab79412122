"""The one training loop."""

import io
import json
import logging
import math
import time
from collections.abc import Callable, Iterator

import safetensors.torch
import torch
from torch import Tensor

from reasoning_bench.store.record import Point
from reasoning_bench.training.capture import RECORDERS, NotReplayable, captured
from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.memory import is_out_of_memory
from reasoning_bench.training.messages import Checkpoint, Send, Stepped, Validated
from reasoning_bench.training.network import to_bytes
from reasoning_bench.training.probe import Probed, set_training
from reasoning_bench.training.schedule import Batches, rates, validation_steps
from reasoning_bench.training.step import Step

logger = logging.getLogger(__name__)

BLOCK = 200  # steps whose batches and rates go to the device together
CHECKPOINT_SECONDS = 15.0
PROGRESS_SECONDS = 0.5
# Batch statistics help early on, but their noise caps the accuracy of a precise answer.
FREEZE_NORMS_AT = 0.6


class Training:
    """Trains a model, and leaves it with the weights that did best on validation."""

    def __init__(self, step: Step, probed: Probed, validation: Evaluator, seed: int) -> None:
        self.step, self.model, self.recipe, self.device = (
            step,
            step.model,
            step.recipe,
            step.data.device,
        )
        self.validation, self.batches = validation, Batches(list(probed.parts), seed)
        self.parts = list(probed.parts.values())  # for each bucket
        self.capture = self.recipe.capture and self.device.type in RECORDERS
        obstacle = "it has an optimiser of its own" if step.optimiser else probed.not_replayable
        if self.capture and obstacle:
            self._stop_capturing(obstacle)
        self.done = 0
        self.seconds = 0.0
        self.curve: list[Point] = []
        self.best: dict[str, Tensor] = {}
        self._freeze = round(FREEZE_NORMS_AT * self.recipe.steps)
        self._runs: dict[int, Callable[[], None]] = {}  # by bucket

    def run(self, send: Send) -> None:
        validations = validation_steps(self.recipe)
        clock = saved = shown = time.monotonic()
        while self.done < self.recipe.steps:
            stop = min(
                at for at in (*validations, self._freeze, self.done + BLOCK) if at > self.done
            )
            if self.done == self._freeze:
                self._runs.clear()  # a captured step would go on with batch statistics
            for _ in self.steps(self.done, stop):
                self.done += 1
                if self.done == stop and stop in validations:
                    send(Validated(self._validate()))
                now = time.monotonic()
                self.seconds, clock = self.seconds + now - clock, now
                if now - shown > PROGRESS_SECONDS:
                    send(Stepped(self.done))
                    shown = now
                if now - saved > CHECKPOINT_SECONDS:
                    send(Checkpoint(self.save()))
                    saved = now
        self.model.load_state_dict(self.best)

    def steps(self, start: int, stop: int) -> Iterator[None]:
        """Take these steps, and yield after each."""
        buckets, rows = self.batches.rows(start, stop)
        uploaded = (
            self._upload(torch.from_numpy(x)) for x in (rows, rates(self.recipe, start, stop))
        )
        mode = None
        for index, batch, lr in zip(buckets, *uploaded, strict=True):
            bucket = self.step.bucket = self.batches.buckets[index]
            frozen = start >= self._freeze or not bucket.typical
            if frozen != mode:
                set_training(self.model, frozen)
                mode = frozen
            self.step.rows.copy_(batch)
            self.step.lr.copy_(lr)
            self._take_step(index)
            yield

    def _upload(self, tensor: Tensor) -> Tensor:
        if self.device.type == "cuda":  # from pinned memory, a copy does not make the host wait
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def _take_step(self, index: int) -> None:
        while True:
            self.step.parts = self.parts[index]
            try:
                if self.capture and index not in self._runs:
                    self._runs[index] = captured(self.step)
                return self._runs.get(index, self.step)()
            except NotReplayable as reason:
                self._stop_capturing(str(reason))
                continue
            except RuntimeError as error:
                if not is_out_of_memory(error) or 4 * self.step.parts > self.step.bucket.batch_size:
                    raise
            self.parts[index] *= 2
            self._runs.clear()
            torch.cuda.empty_cache()
            logger.warning("Out of memory, so each batch is split in %d.", self.parts[index])

    def _stop_capturing(self, reason: str) -> None:
        self.capture, self._runs = False, {}
        logger.warning("The step is not captured, and runs eagerly: %s", reason)

    def _validate(self) -> Point:
        steps = self.done - (self.curve[-1].step if self.curve else 0)
        loss = float(self.step.loss_sum) / steps
        self.step.loss_sum.zero_()
        score = self.validation.score(self.model)
        if not math.isfinite(loss + score.loss):
            raise FloatingPointError(
                f"the loss reached NaN or infinity by step {self.done:,}; a lower lr may help"
            )
        point = Point(
            step=self.done,
            epoch=self.done / self.batches.steps_per_epoch,
            loss=loss,
            validation_loss=score.loss,
            validation_accuracy=score.accuracy,
        )
        self.curve.append(point)
        if point is self.best_point():
            self.best = {name: value.clone() for name, value in self.model.state_dict().items()}
        return point

    def best_point(self) -> Point:
        return max(self.curve, key=lambda at: (at.validation_accuracy, -at.validation_loss))

    def save(self) -> bytes:
        """All that `load` needs to go on as if nothing had happened."""
        curve = [point.model_dump() for point in self.curve]
        notes = json.dumps([self.done, self.seconds, curve, self.parts, self.step.has_extra_loss])
        tensors = {
            **self.step.state(),
            **{f"best.{name}": value for name, value in self.best.items()},
            "random": random_state(self.device),
            "notes": torch.frombuffer(bytearray(notes.encode()), dtype=torch.uint8),
        }
        if self.step.optimiser:
            torch.save(self.step.optimiser.state_dict(), buffer := io.BytesIO())
            tensors["optimiser"] = torch.frombuffer(buffer.getbuffer(), dtype=torch.uint8)
        return to_bytes(tensors)

    def load(self, state: bytes) -> None:
        tensors = safetensors.torch.load(state)
        notes = json.loads(tensors["notes"].numpy().tobytes())
        self.done, self.seconds, curve, self.parts, self.step.has_extra_loss = notes
        if self.step.optimiser:
            saved = io.BytesIO(tensors["optimiser"].numpy().tobytes())
            self.step.optimiser.load_state_dict(torch.load(saved, "cpu", weights_only=True))
        self.curve = [Point(**point) for point in curve]
        self.step.restore(tensors)
        self.best = {name[5:]: value for name, value in tensors.items() if name.startswith("best.")}
        if tensors["random"].shape == random_state(self.device).shape:  # the same kind of device
            set_random_state(self.device, tensors["random"])
