"""Count the kernels that a GPU would launch in one training step. It needs no GPU.

The step runs on torch's `meta` device. Each operation that writes to a tensor counts as one launch,
though a few of torch's take two. Views and allocations count as none. Triton is replaced by a
stand-in that counts each launch and runs nothing.
"""

import sys
from collections import Counter
from dataclasses import replace
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import reasoning_bench as rb
from benchmarks.rivals import BaseWorkload, kernels
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.nn.ops import dispatch
from reasoning_bench.training import adamw
from reasoning_bench.training.batches import Minibatch
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.step import Step

# Without `paths`, settling and gates.
SIMPLEST_TRIPLES = (
    "triples:paths=false,settle=false,values=true,comparisons=true,"
    "indices=false,ranges=false,peaks=false,turns=false,diagonals=false"
)
STEPS = (
    ("triples", "clrs-sorting:sizes=16"),
    ("triples", "clrs-matrix-chain:sizes=16"),
    ("triples:paths=false", "clrs-bellman-ford:sizes=16"),
    ("triples:paths=false", "clrs-floyd-warshall:sizes=16"),
    ("triples", "clrs-bellman-ford:sizes=16"),
    ("triples", "clrs-floyd-warshall:sizes=16"),
    (SIMPLEST_TRIPLES, "clrs-bellman-ford:sizes=16"),
    (SIMPLEST_TRIPLES, "clrs-floyd-warshall:sizes=16"),
    ("gnn-max", "maxdiff"),
    ("gnn-max:layers=4,width=64,depth=3", "monster-trainer"),
)
BATCH_SIZE = 16

_aten = torch.ops.aten
WITHOUT_A_KERNEL = (
    *(_aten.empty, _aten.empty_like, _aten.empty_strided, _aten.new_empty, _aten.new_empty_strided),
    *(_aten._unsafe_view, _aten.lift_fresh),
)


class Launches(TorchDispatchMode):
    """Within it, operations on the `meta` device are counted by name."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        is_on_host = isinstance(result, torch.Tensor) and result.is_cpu
        is_empty = isinstance(result, torch.Tensor) and result.numel() == 0
        if not (func.is_view or func.overloadpacket in WITHOUT_A_KERNEL or is_on_host or is_empty):
            self.counts[func.overloadpacket.__name__] += 1
        return result


class CountedKernel:
    """Stands for a Triton kernel. Each launch is one operation, which `Launches` sees."""

    def __getitem__(self, grid):
        """Give the function that launches it."""
        return lambda *args, **options: torch.ones(1, device="meta")


def pretend_that_meta_is_a_gpu():
    """Have the `meta` device run what a card does once every kernel has passed its trial."""

    def jit(function=None, **options):
        return jit if function is None else CountedKernel()

    language = mock.Mock(constexpr=lambda value: mock.Mock(value=value))
    sys.modules["triton"] = mock.Mock(jit=jit, language=language, __spec__=mock.Mock())
    sys.modules["triton.language"] = language
    dispatch.TRITON_DEVICES = ("meta",)
    dispatch.TRIALS.choose = lambda plain, kernels, arguments: kernels
    adamw.AdamW._plain_update = lambda self, *_: self.weights.neg_()  # a card has one fused kernel


def launches(spec, task, with_triton):
    """Count the launches of one step. `triples` is trained with Muon, as on the CLRS tasks."""
    workload = BaseWorkload(rb.task(task), spec, BATCH_SIZE, "meta")
    model = workload.model.to("meta").train()
    recipe = Recipe(optimiser="muon" if spec.startswith("triples") else "adamw")
    step = Step(model, make_optimiser(model, recipe), BATCH_SIZE)
    bucket = replace(workload.data.whole, batch_size=BATCH_SIZE)
    minibatch = Minibatch(workload.data, bucket, workload.all_rows()[:BATCH_SIZE])
    lr = torch.zeros((), device="meta")
    with kernels(with_triton), Launches() as counter:
        step([minibatch], lr)
    return counter.counts.total()


def main():
    """Print the table."""
    pretend_that_meta_is_a_gpu()
    print("| launches of a step | on | plain torch | with Triton |\n|---|---|--:|--:|")
    for spec, task in STEPS:
        counts = [f"{launches(spec, task, with_triton):,}" for with_triton in (False, True)]
        print("|", " | ".join([spec, task, *counts]), "|")


if __name__ == "__main__":
    main()
