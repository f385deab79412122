"""The last stage that most architectures share: from the objects' states to the answer."""

from typing import Annotated

from torch import Tensor, nn

import reasoning_bench as rb

Width = Annotated[int, rb.Range(1, 4_096)]
Layers = Annotated[int, rb.Range(1, 64)]
HeadLayers = Annotated[int, rb.Range(0, 16)]

HEAD_WIDTH = 128


class Head(nn.Module):
    """Pools the objects, unless each has its own answer, and applies `layers` hidden layers."""

    def __init__(
        self, shape: rb.Shape, width: int, pooling: rb.nn.Pooling, layers: int, norm: bool
    ) -> None:
        super().__init__()
        self.pooling = None if shape.per_node else pooling
        # Dividing by a constant, unlike taking the mean, keeps a sum a sum on larger problems.
        self.scale = 1 / shape.objects if pooling == "sum" else 1.0
        # Pooled states differ little between problems; the norm magnifies what difference there is.
        self.norm = nn.BatchNorm1d(width) if norm and self.pooling else nn.Identity()
        self.mlp = rb.nn.MLP(width, *[HEAD_WIDTH] * layers, shape.outputs)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        if self.pooling:
            h = self.norm(rb.nn.pool(h, mask, self.pooling) * self.scale)
        out: Tensor = self.mlp(h)
        return out


def need_a_set(shape: rb.Shape) -> None:
    if shape.graph:
        raise rb.Unsupported("it reads sets, and cannot see the edges of a graph")
