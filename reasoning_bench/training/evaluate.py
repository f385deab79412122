"""Scoring a model on every problem of a split, in batches sized by memory."""

from dataclasses import dataclass

import torch

from reasoning_bench.contracts.answers import Array, Classes, is_correct
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.training.device_split import DeviceSplit, losses, outputs_of
from reasoning_bench.training.memory import footprint

# Bytes and problems in a batch. Small batches stay in a CPU's cache; large ones fill a GPU.
CPU_BATCH = (2**26, 256)
ACCELERATOR_BATCH = (2**29, 4_096)


@dataclass(frozen=True, eq=False)
class Score:
    right: Array  # [problems]: how many of a problem's answers were right
    asked: Array  # [problems]: how many it has
    loss: float

    @property
    def accuracy(self) -> float:
        return float((self.right / self.asked).mean())


class Evaluator:
    """One split on the device, ready to be scored again and again."""

    def __init__(self, split: Labelled, encoding: Encoding, hints: Hints, device: torch.device):
        self.split, self.encoding = split, encoding
        inputs = encoding.inputs(split.problems, hints)
        self.data = DeviceSplit(inputs, encoding.targets(split.answers), device)

    def score(self, model: torch.nn.Module) -> Score:
        kind, problems = self.encoding.kind, self.split.problems
        predicted, loss = predict(model, self.data, self.encoding)
        right = is_correct(kind, predicted, self.split.answers)
        if kind.per_node:
            return Score((right & problems.mask).sum(axis=1), problems.sizes, loss)
        return Score(right.astype(int), (problems.sizes > 0).astype(int), loss)


@torch.no_grad()
def predict(model: torch.nn.Module, data: DeviceSplit, encoding: Encoding) -> tuple[Array, float]:
    """Answers in the task's own units, with -1 for a class that is NaN, and the mean loss."""
    budget, most = CPU_BATCH if data.device.type == "cpu" else ACCELERATOR_BATCH
    size = max(1, min(most, budget // footprint(model, data).evaluation))
    kind, parts = encoding.kind, []
    total, start = torch.zeros((), device=data.device), 0
    while start < len(data):
        rows = torch.arange(start, min(start + size, len(data)), device=data.device)
        try:
            batch = data.batch(rows)
            outputs = outputs_of(model, batch, kind)
        except torch.OutOfMemoryError:
            if size == 1:
                raise
            size //= 2
            continue
        if data.targets is not None:
            total += losses(outputs, data.targets[rows], batch.mask, kind).sum()
        if isinstance(kind, Classes):
            best = outputs.max(-1)
            parts.append(torch.where(best.values.isnan(), -1, best.indices))
        else:
            parts.append(outputs.squeeze(-1))
        start += len(rows)
    return encoding.decode(torch.cat(parts).cpu().numpy()), float(total) / len(data)
