"""A split as a torch `Dataset`, for a training loop of the user's own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import Dataset
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled, array_name, as_given
from reasoning_bench.data.trace_files import STEPS, by_array_name
from reasoning_bench.data.traces import count_steps, required_trace_kinds, traces_of
from reasoning_bench.data.tracing import standardised
from reasoning_bench.training.device_split import on_device
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.network import device_of
from reasoning_bench.training.outputs import Targets, checked_outputs

Tensors = Mapping[str, Tensor]


class EncodedSplit(torch.utils.data.Dataset[tuple[Tensors, Tensors]]):
    """A split, encoded as it is for the built-in architectures. `rb.dataset` returns one.

    Each item is a pair of mappings: the fields of a `Batch`, and the targets. All are padded to the
    split's largest problem, so a `DataLoader` needs no `collate_fn`.

    Args:
        split: The problems and their answers.
        ordinary: The training, validation and test splits, which decide the encoding and the shape.
        hints: The task's hints.
        traced: The split's task, if the targets are to hold its traces. They are made when an item
            is asked for, as `trace_steps`, and for each variable `trace.NAME` [steps, ...] and
            `trace_scored.NAME`.
        units: How the numbers in those traces are standardised.

    Attributes:
        shape: The `Shape` with which to build a network and its `rb.nn.Decoder`.
        problems: The raw problems.
        answers: Their raw answers.
        trace_kinds: The kind of each variable of the traces, if the targets hold any.

    Example:
        >>> data = rb.dataset("maxdiff:objects=5", "test", preset="smoke")
        >>> inputs, targets = next(iter(torch.utils.data.DataLoader(data, batch_size=8)))
        >>> batch = rb.Batch(**inputs)
        >>> decoder = rb.nn.Decoder(data.shape, data.shape.inputs)
        >>> scores = decoder(batch.inputs(), batch)
        >>> data.loss(scores, batch, targets).backward()
        >>> data.decode(scores, batch).shape
        (8,)
    """

    def __init__(
        self,
        split: Labelled,
        ordinary: Dataset,
        hints: Hints,
        traced: Task | None = None,
        units: Mapping[str, Feature] = {},
    ) -> None:
        self._split = split
        self._hints = hints
        self._encoding = Encoding.fit(ordinary.splits["train"], hints)
        self._data = on_device(split, self._encoding, hints, torch.device("cpu"))
        self.shape = self._encoding.shape(ordinary.splits, hints, ordinary.size_range)
        self.problems = split.problems
        self.answers = split.answers
        self.trace_kinds: Kinds = {}
        self._traced = traced
        self._units = units
        if traced is not None:
            self.trace_kinds = required_trace_kinds(traced)
            self._longest = int(count_steps(traced, split.problems).max(initial=1))

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.notebook import split_html

        return split_html(self._split, self._hints)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: int) -> tuple[Tensors, Tensors]:
        inputs = {name: x[index].clone() for name, x in self._data.inputs.items()}
        if "edges" in inputs:
            inputs["edges"] = inputs["edges"].long()
        targets = {}
        for name, answers in self._data.answers.items():
            answer = answers[index]
            targets[array_name("answers", name)] = (
                answer if answer.is_floating_point() else answer.long()
            )
        for name, scored in self._data.scored.items():
            targets[array_name("scored", name)] = scored[index]
        if self._traced is not None:
            targets |= self._trace(self._traced, index)
        return inputs, targets

    def _trace(self, task: Task, index: int) -> dict[str, Tensor]:
        traces = traces_of(task, self.problems[[index]], self._longest)
        arrays = by_array_name(replace(traces, values=standardised(traces, self._units)))
        targets = {STEPS: torch.tensor(traces.steps[0])}
        for name, array in arrays.items():
            dtype = torch.long if array.dtype.kind == "i" else None
            targets[name] = torch.as_tensor(array[0], dtype=dtype)
        return targets

    def loss(self, scores: object, batch: Batch, targets: Tensors) -> Tensor:
        """Compute the mean loss of a batch, as the built-ins are trained on it.

        Args:
            scores: What the network returned.
            batch: The batch that it was given.
            targets: The batch's targets, as a `DataLoader` yields them.
        """
        kinds = self._data.kinds
        outputs = checked_outputs(scores, batch, kinds)
        answers = {name: targets[array_name("answers", name)] for name in kinds}
        scored = {name: targets[array_name("scored", name)] for name in self._data.scored}
        return outputs.total_loss(batch, Targets(kinds, answers, scored))

    def decode(self, scores: object, batch: Batch) -> Any:
        """Turn scores into answers in the task's own units.

        Args:
            scores: What the network returned.
            batch: The batch that it was given.

        Returns:
            An array, or a mapping of arrays where the task's outputs have names.
        """
        by_name = checked_outputs(scores, batch, self._data.kinds).scores
        answers = {}
        for name, kind in self._data.kinds.items():
            answers[name] = kind.decode(by_name[name].detach(), batch).cpu().numpy()
        return as_given(self._encoding.decode(answers))

    def predict(self, model: nn.Module) -> Any:
        """Answer all the problems, in the form that `rb.score` takes.

        Args:
            model: A network that takes a `Batch`. It is left in the mode in which it came.
        """
        modes = {module: module.training for module in model.modules()}
        evaluator = Evaluator(self.problems, self._encoding, self._hints, model, device_of(model))
        answers, _ = evaluator.evaluate(model)
        for module, was_training in modes.items():
            module.training = was_training
        return as_given(answers)
