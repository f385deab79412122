"""Blocks that architectures share. Public as `reasoning_bench.nn`."""

from reasoning_bench.contracts.batch import edge_list
from reasoning_bench.nn.blocks import (
    MLP,
    Aggregation,
    MessageLayer,
    Pooling,
    adjacency,
    best_paths,
    edge_mlp,
    gather,
    pool,
    relax,
    sort_objects,
    with_reverse_edges,
)
from reasoning_bench.nn.decoder import Decoder
from reasoning_bench.nn.gates import Gates
from reasoning_bench.nn.node_states import NodeDecoder, NodeEncoder
from reasoning_bench.nn.pair_states import PairDecoder, PairEncoder
from reasoning_bench.nn.recurrent import Encoded, EncodeProcessDecode, repeat
from reasoning_bench.nn.triples import TripleRound

__all__ = [
    "MLP",
    "Aggregation",
    "Decoder",
    "EncodeProcessDecode",
    "Encoded",
    "Gates",
    "MessageLayer",
    "NodeDecoder",
    "NodeEncoder",
    "PairDecoder",
    "PairEncoder",
    "Pooling",
    "TripleRound",
    "adjacency",
    "best_paths",
    "edge_list",
    "edge_mlp",
    "gather",
    "pool",
    "relax",
    "repeat",
    "sort_objects",
    "with_reverse_edges",
]
