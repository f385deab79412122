"""The parameter types and checks that several architectures share."""

from typing import Annotated

import reasoning_bench as rb

Width = Annotated[int, rb.Range(1, 4_096)]
Layers = Annotated[int, rb.Range(1, 64)]
HeadLayers = Annotated[int, rb.Range(0, 16)]


def need_a_set(shape: rb.Shape) -> None:
    if shape.graph:
        raise rb.Unsupported("it reads sets, and cannot see the edges of a graph")
