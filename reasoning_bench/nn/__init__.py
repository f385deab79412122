"""Blocks that architectures share. Public as `reasoning_bench.nn`."""

from reasoning_bench.contracts.batch import edge_list
from reasoning_bench.nn.blocks import (
    MLP,
    Aggregation,
    MessageLayer,
    Pooling,
    adjacency,
    gather,
    pool,
    relax,
    repeat,
    sort_objects,
)
from reasoning_bench.nn.decoder import Decoder
from reasoning_bench.nn.triples import TripleRound

__all__ = [
    "MLP",
    "Aggregation",
    "Decoder",
    "MessageLayer",
    "Pooling",
    "TripleRound",
    "adjacency",
    "edge_list",
    "gather",
    "pool",
    "relax",
    "repeat",
    "sort_objects",
]
