"""What must be known about a network before it trains, found out on a spare copy of it.

The network that is trained then sees nothing but its training, whatever it caches or counts.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.errors import Unsupported
from reasoning_bench.nn.ops.trials import without_tf32
from reasoning_bench.training.batches import Minibatch
from reasoning_bench.training.capture import will_capture
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.memory import Watcher, footprints
from reasoning_bench.training.memory_guard import SMALLEST_PART, MemoryGuard
from reasoning_bench.training.network import lazy_names
from reasoning_bench.training.norms import TrainingMode, batch_norms
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.outputs import is_heuristic, outputs_of
from reasoning_bench.training.python_state import PythonState
from reasoning_bench.training.step import Step

CPU_STEP_BYTES = 2**32  # a CPU gives no warning before it runs out, so a larger step is split


@dataclass(frozen=True)
class Preflight:
    """What was found."""

    reads_positions: bool
    is_heuristic: bool = False  # it has no parameters, and is scored without training
    # The training set's buckets, and into how many parts the batches of each must be split.
    parts: dict[Bucket, int] = field(default_factory=dict)
    step_bytes: int = 0
    # The first values of parameters that get their size from the input.
    lazy_weights: dict[str, Tensor] = field(default_factory=dict)
    side_effect: str | None = None  # why a CUDA graph would not do what the step does


def preflight(
    spare: nn.Module, new_network: Callable[[], nn.Module], data: DeviceSplit, recipe: Recipe
) -> Preflight:
    """Try a network out. Decline or refuse one that would give a meaningless score."""
    lazy = lazy_names(spare)
    costs = footprints(spare, data, recipe.batch_size, mixed=bool(batch_norms(spare)))
    bucket = next(iter(costs))
    _refuse_a_cache(spare, new_network, data, bucket)
    if data.trace_of is not None:
        _refuse_a_loop_of_its_own(spare, data, bucket)

    fields_read = Watcher(spare, data.largest(bucket)).read
    reads_positions = "positions" in fields_read
    if "context" in data.inputs and "context" not in fields_read:
        raise Unsupported("it does not read batch.context, which batch.inputs() includes")
    if is_heuristic(spare, data.largest(bucket), data.kinds):
        return Preflight(reads_positions, is_heuristic=True)

    _give_lazy_layers_sizes(spare, data, bucket)
    lazy_weights = {name: x.clone() for name, x in spare.state_dict().items() if name in lazy}

    batch_bytes = {bucket: cost.training * bucket.batch_size for bucket, cost in costs.items()}
    parts = {bucket: _parts_needed(bucket, batch_bytes[bucket], data) for bucket in costs}
    optimiser = make_optimiser(spare, recipe)
    step = MemoryGuard(Step(spare, optimiser, recipe.batch_size), parts)
    _step_in_each_bucket(step, spare, data, list(parts))  # compiles the kernels before the clock

    side_effect = None
    if data.trace_of is not None:
        side_effect = "its rounds follow each batch's trace"
    elif will_capture(recipe, data.device):
        optimiser.flat.were_moved = False
        before = PythonState(spare, data.device)
        _step_in_each_bucket(step, spare, data, list(parts))
        changed = PythonState(spare, data.device).first_change_since(before)
        if changed is None and optimiser.flat.were_moved:
            changed = "the place of a parameter"
        if changed is not None:
            side_effect = f"it changes {changed} in Python"

    return Preflight(
        reads_positions,
        parts=step.parts,
        step_bytes=max(batch_bytes[bucket] // step.parts[bucket] for bucket in costs),
        lazy_weights=lazy_weights,
        side_effect=side_effect,
    )


def _refuse_a_cache(
    used: nn.Module, new_network: Callable[[], nn.Module], data: DeviceSplit, bucket: Bucket
) -> None:
    """Refuse a network that keeps a graph from one batch to the next.

    Such a network answers two copies of a problem alike when it is new, but not once it is used.
    """
    if _answers_copies_alike(used, data, bucket):
        return
    if _answers_copies_alike(new_network(), data, bucket):
        raise ValueError(
            "its outputs depend on a batch that it saw before, as with PyG's cached=True; "
            "every batch here has other graphs, so turn the cache off"
        )


@torch.no_grad()
def _refuse_a_loop_of_its_own(spare: nn.Module, data: DeviceSplit, bucket: Bucket) -> None:
    """Decline a subclass of the shell whose `forward` would ignore the traces."""
    calls = []
    with spare.get_submodule("tracer").register_forward_hook(lambda *_: calls.append(True)):
        spare.eval()(data.largest(bucket))
    if not calls:
        raise Unsupported("it cannot take traces, as its forward() does not call the shell's")


@torch.no_grad()
def _answers_copies_alike(model: nn.Module, data: DeviceSplit, bucket: Bucket) -> bool:
    batch = data.largest(bucket, copies=2)
    # The rounding of TF32 would blow the noise of a GPU's atomic additions up.
    with nullcontext() if batch.nodes.is_cpu else without_tf32():
        scores = outputs_of(model.eval(), batch, data.kinds).scores
    for first, second in scores.values():
        if not torch.allclose(first, second, rtol=1e-3, atol=1e-4, equal_nan=True):
            return False
    return True


def _give_lazy_layers_sizes(spare: nn.Module, data: DeviceSplit, bucket: Bucket) -> None:
    if lazy_names(spare):  # some layers run only in training
        spare.train()
        spare(data.largest(bucket, copies=2))
    unused = lazy_names(spare)
    if unused:
        raise ValueError(
            f"the lazy parameters {', '.join(unused)} never get a size, as their layer is not "
            "called on this task; build that layer only where `shape` calls for it"
        )


def _parts_needed(bucket: Bucket, batch_bytes: int, data: DeviceSplit) -> int:
    if data.device.type != "cpu":  # it raises when it runs out, and the guard splits the batch then
        return 1
    wanted = math.ceil(batch_bytes / CPU_STEP_BYTES)
    return max(1, min(wanted, bucket.batch_size // SMALLEST_PART))


def _step_in_each_bucket(
    step: MemoryGuard, spare: nn.Module, data: DeviceSplit, buckets: list[Bucket]
) -> None:
    """Take one step in each bucket, at a rate of zero."""
    mode = TrainingMode(spare)
    lr = torch.zeros((), device=data.device)
    for bucket in buckets:
        mode.set(freeze_norms=not bucket.typical)
        rows = torch.full([bucket.batch_size], int(bucket.members[0]), device=data.device)
        step(Minibatch(data, bucket, rows), lr)
