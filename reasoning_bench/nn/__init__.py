"""Blocks that architectures share. Public as `reasoning_bench.nn`."""

from reasoning_bench.contracts.batch import edge_list
from reasoning_bench.nn.blocks import MLP, Aggregation, Pooling, gather, pool, relax, sort_objects
from reasoning_bench.nn.message_passing import MessageLayer

__all__ = [
    "MLP",
    "Aggregation",
    "MessageLayer",
    "Pooling",
    "edge_list",
    "gather",
    "pool",
    "relax",
    "sort_objects",
]
