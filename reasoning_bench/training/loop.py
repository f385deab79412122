"""The one training loop."""

import json
import logging
import math
import time
from collections.abc import Callable

import safetensors.torch
import torch
from torch import Tensor, nn

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.store.record import Point
from reasoning_bench.training.capture import captured
from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.memory import footprint
from reasoning_bench.training.messages import Checkpoint, Send, Stepped, Validated
from reasoning_bench.training.schedule import Batches, rates, validation_steps
from reasoning_bench.training.step import Step

logger = logging.getLogger(__name__)

BLOCK = 200  # steps whose batches and rates go to the device together
CHECKPOINT_SECONDS = 15.0
PROGRESS_SECONDS = 0.5
CPU_STEP_BYTES = 2**32  # a CPU gives no warning before it runs out, so a larger step is split
# Batch statistics help early on, but their noise caps the accuracy of a precise answer.
FREEZE_NORMS_AT = 0.6


class Training:
    """Trains a model, and leaves it with the weights that did best on validation."""

    def __init__(
        self, model: nn.Module, train: DeviceSplit, validation: Evaluator, recipe: Recipe, seed: int
    ) -> None:
        self.model, self.validation, self.recipe = model, validation, recipe
        self.device = train.device
        need = footprint(model, train).training * recipe.batch_size
        self.step = Step(model, train, validation.encoding.kind, recipe)
        if self.device.type == "cpu":
            self.step.parts = min(recipe.batch_size // 2, math.ceil(need / CPU_STEP_BYTES))
        self.batches = Batches(len(train), recipe.batch_size, seed)
        self.norms = [m for m in model.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
        self.done = 0
        self.seconds = 0.0
        self.curve: list[Point] = []
        self.best: dict[str, Tensor] = {}
        self._run: Callable[[], None] | None = None

    def run(self, send: Send) -> None:
        validations = validation_steps(self.recipe)
        freeze = round(FREEZE_NORMS_AT * self.recipe.steps)
        clock = saved = shown = time.monotonic()
        while self.done < self.recipe.steps:
            stop = min(at for at in (*validations, freeze, self.done + BLOCK) if at > self.done)
            self.model.train()
            for norm in self.norms:
                norm.train(self.done < freeze)
            if self.done == freeze and self.norms:
                self._run = None  # a captured step would go on with batch statistics
            rows = self._upload(torch.from_numpy(self.batches.rows(self.done, stop)))
            lrs = self._upload(torch.from_numpy(rates(self.recipe, self.done, stop)))
            for batch, lr in zip(rows, lrs, strict=True):
                self.step.rows.copy_(batch)
                self.step.lr.copy_(lr)
                self._take_step()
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

    def _upload(self, tensor: Tensor) -> Tensor:
        if self.device.type == "cuda":  # from pinned memory, a copy does not make the host wait
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def _take_step(self) -> None:
        while True:
            try:
                if self._run is None:
                    self._run = captured(self.step) if self.device.type == "cuda" else self.step
                return self._run()
            except torch.OutOfMemoryError:
                if 4 * self.step.parts > self.recipe.batch_size:
                    raise
            self.step.parts, self._run = 2 * self.step.parts, None
            torch.cuda.empty_cache()
            logger.warning("Out of memory, so each batch is split in %d.", self.step.parts)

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
            epoch=self.done * self.recipe.batch_size / self.batches.problems,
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
        notes = json.dumps([self.done, self.seconds, curve, self.step.parts]).encode()
        tensors = {
            **self.step.state(),
            **{f"best.{name}": value for name, value in self.best.items()},
            "random": random_state(self.device),
            "notes": torch.frombuffer(bytearray(notes), dtype=torch.uint8),
        }
        return to_bytes(tensors)

    def load(self, state: bytes) -> None:
        tensors = safetensors.torch.load(state)
        notes = json.loads(tensors["notes"].numpy().tobytes())
        self.done, self.seconds, curve, self.step.parts = notes
        self.curve = [Point(**point) for point in curve]
        self.step.restore(tensors)
        self.best = {name[5:]: value for name, value in tensors.items() if name.startswith("best.")}
        if tensors["random"].shape == random_state(self.device).shape:  # the same kind of device
            set_random_state(self.device, tensors["random"])


def to_bytes(tensors: dict[str, Tensor]) -> bytes:
    """Tensors as safetensors, which refuses views that share their memory."""
    own = torch.contiguous_format
    return safetensors.torch.save(
        {name: x.detach().to("cpu", copy=True, memory_format=own) for name, x in tensors.items()}
    )
