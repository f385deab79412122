"""The parameter types and checks that several architectures share."""

import math
from collections.abc import Callable
from typing import Annotated, Literal

import reasoning_bench as rb

Width = Annotated[int, rb.Range(1, 4_096)]
Layers = Annotated[int, rb.Range(1, 64)]
Growth = Annotated[float, rb.Range(0, 1_000)]
HeadLayers = Annotated[int, rb.Range(0, 16)]

# What `search` may try. They are shared, so that what is open to one architecture is open to all.
LAYERS, WIDTHS, HEADS, POOLINGS, EITHER = (
    [1, 2, 4, 6],
    [32, 64],
    [0, 2],
    ["max", "sum"],
    [True, False],
)


def need_a_set(shape: rb.Shape) -> None:
    if shape.graph:
        raise rb.Unsupported("it reads sets, and cannot see the edges of a graph")


def unlike(pooling: rb.nn.Pooling) -> Literal["max", "sum"]:
    """The kind of pooling that cannot stand in for this one."""
    return "max" if pooling in ("sum", "mean") else "sum"


def growing_rounds(
    shape: rb.Shape, extra: int, per_doubling: float, per_object: float
) -> Callable[[int], int]:
    """Rounds by size: a logarithm, and some for each object beyond the largest training problem."""
    return lambda size: (
        extra
        + math.ceil(per_doubling * math.log2(size) + per_object * max(0, size - shape.objects))
    )
