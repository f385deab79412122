"""A split that lives on the device, so that a batch is a few `index_select`s and no transfer."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.batch import Batch, Trace
from reasoning_bench.contracts.fields import BATCH_INPUTS, cut
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array, Problems, padded_to
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.training.outputs import Targets

TraceOf = Callable[[Problems], Trace]  # makes what some raw problems are told of their trace


class DeviceSplit:
    """Encoded problems, their answers if they have any, and where a task masked those."""

    def __init__(
        self,
        kinds: Kinds,
        device: torch.device,
        inputs: Mapping[str, Array],
        answers: Mapping[str, Array] = {},
        scored: Mapping[str, Array] = {},
        problems: Problems | None = None,
        trace_of: TraceOf | None = None,
    ) -> None:
        self.problems = problems
        self.trace_of = trace_of
        self.kinds = kinds
        self.device = device
        self.inputs = self._uploaded(inputs)
        self.answers = self._uploaded(answers)
        self.scored = self._uploaded(scored)

        mask = inputs["mask"]
        edge_mask = inputs.get("edge_mask", mask[:, :0])
        self.sizes = mask.sum(axis=1)
        self.edge_counts = edge_mask.sum(axis=1)
        count = len(mask)
        self.whole = Bucket(np.arange(count), mask.shape[1], edge_mask.shape[1], batch_size=count)

    def __len__(self) -> int:
        return len(self.sizes)

    def batch(self, rows: Tensor, bucket: Bucket) -> Batch:
        """Copy these rows, so that no model can spoil the data by working in place."""
        inputs = {}
        for name, tensor in self.inputs.items():
            inputs[name] = _gather(tensor, BATCH_INPUTS[name].axes, rows, bucket)
        if "edges" in inputs:
            inputs["edges"] = inputs["edges"].long()
        trace = None if self.trace_of is None else self.trace_of(self.raw(rows, bucket))
        return Batch(**inputs, trace=trace)

    def raw(self, rows: Tensor, bucket: Bucket) -> Problems:
        """Take these rows as the task gave them, padded as their batch is."""
        assert self.problems is not None
        return padded_to(self.problems[rows.tolist()], bucket.lengths)

    def targets(self, rows: Tensor, bucket: Bucket) -> Targets:
        """Gather the answers to these rows."""
        answers = {}
        scored = {}
        for name, kind in self.kinds.items():
            answers[name] = _gather(self.answers[name], kind.axes, rows, bucket)
            if name in self.scored:
                scored[name] = _gather(self.scored[name], kind.axes, rows, bucket)
        return Targets(self.kinds, answers, scored)

    def largest(self, bucket: Bucket, copies: int = 1) -> Batch:
        """Make a batch of the bucket's problem that needs the most memory."""
        work = self.edge_counts if "edges" in self.inputs else self.sizes
        row = int(bucket.members[work[bucket.members].argmax()])
        return self.batch(torch.tensor([row] * copies, device=self.device), bucket)

    def _uploaded(self, arrays: Mapping[str, Array]) -> dict[str, Tensor]:
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}


def on_device(
    split: Labelled | Problems,
    encoding: Encoding,
    hints: Hints,
    device: torch.device,
    trace_of: TraceOf | None = None,
) -> DeviceSplit:
    """Encode problems, with their answers if they have any, and move them to the device."""
    if isinstance(split, Problems):
        inputs = encoding.inputs(split, hints)
        return DeviceSplit(encoding.kinds, device, inputs, problems=split, trace_of=trace_of)
    inputs = encoding.inputs(split.problems, hints)
    targets = encoding.targets(split)
    return DeviceSplit(
        encoding.kinds, device, inputs, targets, split.masks, split.problems, trace_of
    )


def _gather(tensor: Tensor, axes: Sequence[str], rows: Tensor, bucket: Bucket) -> Tensor:
    """Take some rows of a field, padded only as far as their bucket needs."""
    return cut(tensor, axes, bucket.lengths).index_select(0, rows)
