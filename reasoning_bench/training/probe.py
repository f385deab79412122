"""What must be known about a network before it trains, found out on a spare copy of it.

The network that is trained then sees nothing but its training, whatever it caches or counts.
"""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import torch
from torch import Tensor, nn

from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.errors import Unsupported
from reasoning_bench.training.capture import RECORDERS
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.memory import Watcher, footprints, is_out_of_memory
from reasoning_bench.training.network import lazy_names
from reasoning_bench.training.outputs import is_heuristic, outputs_of
from reasoning_bench.training.step import Step

CPU_STEP_BYTES = 2**32  # a CPU gives no warning before it runs out, so a larger step is split


@dataclass(frozen=True)
class Probed:
    parts: dict[Bucket, int]  # the training set's buckets, and the pieces that each batch needs
    step_bytes: int
    lazy: dict[str, Tensor]  # the first values of parameters that get their size from the input
    reads_positions: bool
    not_replayable: str | None = None  # why a CUDA graph would not do what the step does
    heuristic: bool = False  # it has no parameters, and is scored without training


def probe(make: Callable[[], nn.Module], data: DeviceSplit, recipe: Recipe) -> Probed:
    """Also declines or refuses a network that would give a meaningless score."""
    spare = make()
    lazy = lazy_names(spare)
    costs = footprints(spare, data, recipe.batch_size, mixed=bool(_batch_norms(spare)))
    first = next(iter(costs))
    _refuse_a_cache(spare, make, data, first)
    read = Watcher(spare, data.largest(first)).read
    if "context" in data.fields and "context" not in read:
        raise Unsupported("it does not read batch.context, which batch.inputs() includes")
    if is_heuristic(spare, data.largest(first), data.kinds):
        return Probed({}, 0, {}, "positions" in read, heuristic=True)
    if lazy_names(spare):  # some layers run only in training
        spare.train()(data.largest(first, 2))
    if unused := lazy_names(spare):
        raise ValueError(
            f"the lazy parameters {', '.join(unused)} never get a size, as their layer is not "
            "called on this task; build that layer only where `shape` calls for it"
        )
    values = {name: x.clone() for name, x in spare.state_dict().items() if name in lazy}

    needs = {bucket: cost.training * bucket.batch_size for bucket, cost in costs.items()}
    parts = dict.fromkeys(needs, 1)
    for bucket, need in needs.items() if data.device.type == "cpu" else ():
        parts[bucket] = max(1, min(bucket.batch_size // 2, math.ceil(need / CPU_STEP_BYTES)))
    step_bytes = max(need // parts[bucket] for bucket, need in needs.items())
    changed = _trial_steps(
        Step(spare, data, recipe), parts, recipe.capture and data.device.type in RECORDERS
    )
    return Probed(parts, step_bytes, values, "positions" in read, changed)


def set_training(model: nn.Module, freeze_norms: bool) -> None:
    """A norm that the model itself keeps in evaluation mode stays there."""
    model.train()
    for norm in _batch_norms(model) if freeze_norms else ():
        norm.eval()


def _batch_norms(model: nn.Module) -> list[nn.Module]:
    return [one for one in model.modules() if isinstance(one, nn.modules.batchnorm._BatchNorm)]


def _trial_steps(step: Step, parts: dict[Bucket, int], to_replay: bool) -> str | None:
    """Take a step in each bucket, which compiles the kernels before the clock starts.

    For a replay, take them again, and say what they change that only Python can see.
    """
    for again in (False, True)[: 1 + to_replay]:
        for step.bucket, step.parts in parts.items():
            set_training(step.model, not step.bucket.typical)
            step.rows.fill_(int(step.bucket.members[0]))
            before, step.moves_parameters = _python_state(step.model), False
            try:
                step()
            except RuntimeError as error:  # training will split the batch, so try a small one
                if not is_out_of_memory(error):
                    raise
                step.parts = max(1, step.bucket.batch_size // 2)
                step()
            after = _python_state(step.model)
            changed = [key for key in after if after[key][0] != before.get(key, [None])[0]]
            if again and (changed or step.moves_parameters):
                return (
                    f"it changes {changed[0] if changed else 'the place of a parameter'} in Python"
                )
    return None


def _python_state(model: nn.Module) -> dict[str, tuple[object, object]]:
    """What identifies each attribute's value, and the value, so that its address is not reused."""
    state: dict[str, tuple[object, object]] = {
        "the state of `random`": (random.getstate(), None),
        "the state of `numpy.random`": (repr(np.random.get_state(legacy=False)), None),
    }
    seen = set()

    def visit(name: str, value: object) -> None:
        if isinstance(value, Tensor):
            state[name] = (value.data_ptr(), value.shape), value.detach()
        elif isinstance(value, np.ndarray | np.random.Generator):
            state[name] = (
                repr(
                    value.tolist() if isinstance(value, np.ndarray) else value.bit_generator.state
                ),
                None,
            )
        elif isinstance(value, int | float | str | np.generic | None):
            state[name] = repr(value), None
        elif id(value) not in seen and not isinstance(value, type | ModuleType):
            seen.add(id(value))
            items = value if isinstance(value, dict) else getattr(value, "__dict__", {})
            for key, item in enumerate(value) if isinstance(value, list | tuple) else items.items():
                visit(
                    name if key in ("_modules", "_buffers", "_parameters") else f"{name}.{key}",
                    item,
                )

    visit("model", model)
    return state


def _refuse_a_cache(
    used: nn.Module, make: Callable[[], nn.Module], data: DeviceSplit, bucket: Bucket
) -> None:
    """Two copies of a problem get one answer, unless the model kept a graph that it saw before."""

    @torch.no_grad()
    def alike(model: nn.Module, batch: Batch) -> bool:
        outputs = outputs_of(model.eval(), batch, data.kinds)[0].values()
        return all(
            torch.allclose(x[0], x[1], rtol=1e-3, atol=1e-4, equal_nan=True) for x in outputs
        )

    if not alike(used, data.largest(bucket, 2)) and alike(make(), data.largest(bucket, 2)):
        raise ValueError(
            "its outputs depend on a batch that it saw before, as with PyG's cached=True; "
            "every batch here has other graphs, so turn the cache off"
        )
