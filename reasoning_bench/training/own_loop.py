"""A split as a torch `Dataset`, for a training loop of the user's own."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled, array_name, as_given
from reasoning_bench.training.evaluate import batch_sizes, device_of, on_device, predict
from reasoning_bench.training.outputs import checked_outputs, losses_of

Tensors = Mapping[str, Tensor]


class EncodedSplit(Dataset[tuple[Tensors, Tensors]]):
    """Each item is a pair of mappings: the fields of a `Batch`, and the targets.

    All are padded to the split's largest problem, so a `DataLoader` needs no `collate_fn`.
    """

    def __init__(self, split: Labelled, ordinary: Mapping[str, Labelled], hints: Hints) -> None:
        self._split, self._hints = split, hints
        self._encoding = Encoding.fit(ordinary["train"], hints)
        self._data = on_device(split, self._encoding, hints, torch.device("cpu"))
        self.shape = self._encoding.shape(ordinary, hints)
        self.problems, self.answers = split.problems, split.answers

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, index: int) -> tuple[Tensors, Tensors]:
        inputs = {name: x[index].clone() for name, x in self._data.fields.items()}
        if "edges" in inputs:
            inputs["edges"] = inputs["edges"].long()
        targets = {
            array_name("answers", name): x[index] if x.is_floating_point() else x[index].long()
            for name, x in self._data.targets.items()
        }
        masks = {array_name("scored", name): x[index] for name, x in self._data.masks.items()}
        return inputs, targets | masks

    def loss(self, scores: Any, batch: Batch, targets: Tensors) -> Tensor:
        """The mean loss of a batch, as the built-ins are trained on it."""
        kinds = self._data.kinds
        outputs, extra = checked_outputs(scores, batch, kinds)
        answers = {name: targets[array_name("answers", name)] for name in kinds}
        masks = {name: targets[array_name("scored", name)] for name in self._data.masks}
        loss = losses_of(kinds, outputs, batch, answers, masks).mean()
        return loss if extra is None else loss + extra

    def decode(self, scores: Any, batch: Batch) -> Any:
        """A batch's answers in the task's own units: an array, or one for each named output."""
        kinds = self._data.kinds
        outputs = checked_outputs(scores, batch, kinds)[0]
        chosen = {x: kinds[x].decode(outputs[x].detach(), batch).cpu().numpy() for x in kinds}
        return as_given(self._encoding.decode(chosen))

    def predict(self, model: nn.Module) -> Any:
        """The answers of a model, which takes a `Batch`, to all the problems, ready for `score`."""
        data = on_device(self._split, self._encoding, self._hints, device_of(model))
        modes = {module: module.training for module in model.modules()}
        predicted, _ = predict(model, data, batch_sizes(model, data))
        for module, mode in modes.items():
            module.training = mode
        return as_given(self._encoding.decode(predicted))
