"""A split that lives on the device, so that a batch is a few `index_select`s and no transfer."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.problems import Array
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.labelled import INPUT_AXES
from reasoning_bench.training.outputs import losses_of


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
        """[batch]: the loss of each of these rows."""
        targets, masks = (
            {name: _taken(x, self.kinds[name].axes, rows, bucket) for name, x in group.items()}
            for group in (self.targets, self.masks)
        )
        return losses_of(self.kinds, outputs, batch, targets, masks)


def _taken(tensor: Tensor, axes: Sequence[str], rows: Tensor, bucket: Bucket) -> Tensor:
    for dimension, axis in enumerate(axes, 1):
        if (length := bucket.length(axis)) < tensor.shape[dimension]:
            tensor = tensor.narrow(dimension, 0, length)
    return tensor.index_select(0, rows)
