"""A split that lives on the device, so that a batch is a few `index_select`s and no transfer."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.problems import Array, real_entries
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.labelled import INPUT_AXES


class DeviceSplit:
    """Encoded problems, their targets if they have any, and where a task masked those."""

    def __init__(
        self,
        kinds: Kinds,
        device: torch.device,
        inputs: Mapping[str, Array],
        targets: Mapping[str, Array] = {},
        masks: Mapping[str, Array] = {},
    ) -> None:
        self.kinds, self.device = kinds, device
        self.fields, self.targets, self.masks = (
            {name: torch.as_tensor(x, device=device) for name, x in group.items()}
            for group in (inputs, targets, masks)
        )
        nodes = inputs["mask"]
        edges = inputs.get("edge_mask", nodes[:, :0])
        self.sizes, self.edge_counts = nodes.sum(axis=1), edges.sum(axis=1)
        self.whole = Bucket(np.arange(len(nodes)), nodes.shape[1], edges.shape[1], len(nodes))

    def __len__(self) -> int:
        return len(self.sizes)

    def largest(self, bucket: Bucket, copies: int = 1) -> Batch:
        """A batch of the bucket's problem that needs the most memory."""
        work = self.edge_counts if "edges" in self.fields else self.sizes
        row = int(bucket.members[work[bucket.members].argmax()])
        return self.batch(torch.tensor([row] * copies, device=self.device), bucket)

    def batch(self, rows: Tensor, bucket: Bucket) -> Batch:
        """A copy of the given rows, so that no model can spoil the data by working in place."""
        fields = {
            name: _taken(tensor, INPUT_AXES.get(name, ()), rows, bucket)
            for name, tensor in self.fields.items()
        }
        if "edges" in fields:
            fields["edges"] = fields["edges"].long()
        return Batch(**fields)

    def losses(
        self, outputs: Mapping[str, Tensor], batch: Batch, rows: Tensor, bucket: Bucket
    ) -> Tensor:
        """[batch]: the mean, over a problem's outputs, of the mean loss of its scored answers."""
        losses = []
        for name, kind in self.kinds.items():
            scores, targets = outputs[name], _taken(self.targets[name], kind.axes, rows, bucket)
            if name in self.masks:
                scored = _taken(self.masks[name], kind.axes, rows, bucket)
            elif kind.axes:
                scored = real_entries(kind.axes, batch.mask, batch.edge_mask)
            else:
                losses.append(kind.losses(scores, targets, batch))
                continue
            if scores.dim() > scored.dim():  # an infinity in the padding would make gradients NaN
                scores = torch.where(scored[..., None], scores, 0)
            each = torch.where(scored, kind.losses(scores, targets, batch), 0)
            total, count = (x[..., None].flatten(1).sum(1) for x in (each, scored))
            losses.append(total / count.clamp(min=1))
        return torch.stack(losses).mean(0) if losses[1:] else losses[0]


def _taken(tensor: Tensor, axes: Sequence[str], rows: Tensor, bucket: Bucket) -> Tensor:
    for dimension, axis in enumerate(axes, 1):
        if (length := bucket.length(axis)) < tensor.shape[dimension]:
            tensor = tensor.narrow(dimension, 0, length)
    return tensor.index_select(0, rows)
