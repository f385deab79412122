"""Scoring a model on every problem of a split, in batches sized by memory."""

from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import nn

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled, as_given, unpadded
from reasoning_bench.data.task_calls import defines
from reasoning_bench.store.record import UNSCORED, Outcomes, Split, exact_share, pack
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.memory import footprints, is_out_of_memory
from reasoning_bench.training.outputs import outputs_of

# Bytes and problems in a batch. Small batches stay in a CPU's cache; large ones fill a GPU.
CPU_BATCH = (2**26, 256)
ACCELERATOR_BATCH = (2**29, 4_096)
SMALLEST_BUCKET = 32


@dataclass(frozen=True, eq=False)
class Score:
    split: Labelled
    predicted: dict[str, Array]
    loss: float = 0.0

    @property
    def accuracy(self) -> float:
        return fmean(one.score() for one in self._outcomes().values())

    def stored(self, task: Task) -> Split:
        outcomes, split = self._outcomes(), self.split
        solved = np.all([np.equal(*one.counts()) for one in outcomes.values()], axis=0)
        if defines(task, "accepts"):
            solved = np.array([self._accepted(task, index) for index in range(len(split))])
        asked = [split.scored(name).reshape(len(split), -1).any(axis=1) for name in split.kinds]
        solved = np.where(np.any(asked, axis=0), solved, UNSCORED)
        return Split(
            accuracy=self.accuracy,
            baseline=split.baseline(),
            problems=len(split),
            sizes=(int(split.problems.sizes.min()), int(split.problems.sizes.max())),
            exact=exact_share(solved),
            solved=pack(solved),
            outputs={name: one.score() for name, one in outcomes.items()},
            outcomes=outcomes,
        )

    def _outcomes(self) -> dict[str, Outcomes]:
        split, outcomes = self.split, {}
        for name, kind in split.kinds.items():
            right, asked = kind.counts(
                self.predicted[name], split.outputs[name], split.scored(name)
            )
            outcomes[name] = Outcomes(right=pack(right), asked=pack(asked), pooled=kind.pooled)
        return outcomes

    def _accepted(self, task: Task, index: int) -> bool:
        problems = self.split.problems
        prediction = unpadded(self.predicted, self.split.kinds, problems, index)
        return bool(task.accepts(problems[index], as_given(prediction)))


class Evaluator:
    """One split on the device, ready to be scored again and again. Only `spare` is probed."""

    def __init__(
        self,
        split: Labelled,
        encoding: Encoding,
        hints: Hints,
        spare: nn.Module,
        device: torch.device,
    ) -> None:
        self.split, self.encoding = split, encoding
        self.data = on_device(split, encoding, hints, device)
        self.sizes = batch_sizes(spare, self.data)

    def score(self, model: nn.Module) -> Score:
        predicted, loss = predict(model, self.data, self.sizes)
        return Score(self.split, self.encoding.decode(predicted), loss)


def on_device(
    split: Labelled, encoding: Encoding, hints: Hints, device: torch.device
) -> DeviceSplit:
    inputs = encoding.inputs(split.problems, hints)
    return DeviceSplit(encoding.kinds, device, inputs, encoding.targets(split), split.masks)


def device_of(model: nn.Module) -> torch.device:
    return next(chain(model.parameters(), model.buffers()), torch.empty(0)).device


def batch_sizes(spare: nn.Module, data: DeviceSplit) -> dict[Bucket, int]:
    budget, most = CPU_BATCH if data.device.type == "cpu" else ACCELERATOR_BATCH
    costs = footprints(spare, data, SMALLEST_BUCKET).items()
    return {bucket: max(1, min(most, budget // cost.evaluation)) for bucket, cost in costs}


@torch.no_grad()
def predict(
    model: nn.Module, data: DeviceSplit, sizes: dict[Bucket, int], probabilities: bool = False
) -> tuple[dict[str, Array], float]:
    """Each output's answers, still encoded, and the mean loss if the data has targets."""
    model.eval()
    predicted: dict[str, torch.Tensor] = {}
    total = torch.zeros((), device=data.device)
    for bucket, size in sizes.items():
        left = torch.as_tensor(bucket.members, device=data.device)
        while len(rows := left[:size]):
            try:
                batch = data.batch(rows, bucket)
                outputs, _ = outputs_of(model, batch, data.kinds)
            except RuntimeError as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
                size //= 2
                continue
            if data.targets:
                total += data.losses(outputs, batch, rows, bucket).sum()
            for name, kind in data.kinds.items():
                read = kind.probabilities if probabilities else kind.decode
                answers = read(outputs[name], batch)
                if name not in predicted:
                    choices = [kind.width or data.whole.length("node")]
                    shape = [len(data), *map(data.whole.length, kind.axes), *choices]
                    predicted[name] = answers.new_zeros(shape[: answers.dim()])
                place: Any = rows, *map(slice, answers.shape[1:])
                predicted[name][place] = answers
            left = left[size:]
    return {name: x.cpu().numpy() for name, x in predicted.items()}, float(total) / len(data)
