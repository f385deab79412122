"""A split that lives on the device, so that a batch is a few `index_select`s and no transfer."""

from collections.abc import Mapping

import torch
from torch import Tensor

from reasoning_bench.contracts.answers import Answer, Array, Classes
from reasoning_bench.contracts.batch import Batch


class DeviceSplit:
    """Encoded problems, and their targets if they have any."""

    def __init__(self, inputs: Mapping[str, Array], targets: Array | None, device: torch.device):
        self.device = device
        self.fields = {name: torch.as_tensor(x, device=device) for name, x in inputs.items()}
        self.targets = None if targets is None else torch.as_tensor(targets, device=device)
        work = inputs["edge_mask"] if "edge_mask" in inputs else inputs["mask"]
        self.largest = int(work.sum(axis=1).argmax())  # the problem that needs the most memory

    def __len__(self) -> int:
        return len(self.fields["nodes"])

    def batch(self, rows: Tensor) -> Batch:
        """A copy of the given rows, so that no model can spoil the data by working in place."""
        fields = {name: tensor.index_select(0, rows) for name, tensor in self.fields.items()}
        if "edges" in fields:
            fields["edges"] = fields["edges"].long()
        return Batch(**fields)


def outputs_of(model: torch.nn.Module, batch: Batch, kind: Answer) -> Tensor:
    """Run the model, and refuse a result that would broadcast into a meaningless loss."""
    outputs: object = model(batch)
    leading = batch.mask.shape if kind.per_node else batch.mask.shape[:1]
    wanted = [*leading, kind.count if isinstance(kind, Classes) else 1]
    if not isinstance(outputs, Tensor) or list(outputs.shape) != wanted:
        got = list(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
        axes = "[batch, objects, outputs]" if kind.per_node else "[batch, outputs]"
        raise ValueError(f"the model must return {axes} = {wanted}, not {got}")
    return outputs


def losses(outputs: Tensor, targets: Tensor, mask: Tensor, kind: Answer) -> Tensor:
    """The loss of each problem. Per node it is the mean over the problem's real nodes."""
    if kind.per_node:
        outputs = torch.where(mask[..., None], outputs, 0)
    if isinstance(kind, Classes):
        flat = outputs.flatten(0, -2), targets.flatten()
        each = torch.nn.functional.cross_entropy(*flat, reduction="none").view_as(targets)
    else:
        each = (outputs.squeeze(-1) - targets).abs()
    return (each * mask).sum(1) / mask.sum(1) if kind.per_node else each
