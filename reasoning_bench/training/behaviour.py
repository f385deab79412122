"""What a network does, in a few numbers. They show a change that its source does not show."""

import logging

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.errors import Unsupported
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.record import Behaviour
from reasoning_bench.training.network import build, shape_to_json
from reasoning_bench.training.outputs import outputs_of
from reasoning_bench.training.random_problems import random_split

logger = logging.getLogger(__name__)

PROBLEMS = 3


def observe(architecture: Architecture, shape: Shape) -> Behaviour:
    """On the CPU, from fixed seeds. The numbers are left out if there are none that repeat."""
    for low in (0, 1):  # inputs up to 2, since a network may look a raw column up in a table
        try:
            first, again = (_observe(architecture, shape, low) for _ in range(2))
            if first.matches(again):
                return first
        except Unsupported:
            raise
        except Exception:
            continue
    bare = _described(architecture, shape, build(architecture, shape), [])
    logger.warning(
        "Its outputs on random inputs fail or vary, so a stored cell is reused "
        "as long as its source and its tensors' sizes are the same."
    )
    return bare


def _observe(architecture: Architecture, shape: Shape, low: float) -> Behaviour:
    data = random_split(shape, [shape.objects] * PROBLEMS, low=low)
    model, rows = build(architecture, shape), torch.arange(PROBLEMS)
    with torch.no_grad():
        model.eval()(data.batch(rows, data.whole))  # gives lazy layers their sizes
        trained = [one for one in model.parameters() if one.requires_grad]
        for parameter in trained:  # a layer that starts at zero would hide what lies before it
            parameter.add_(torch.randn_like(parameter), alpha=0.05)
        outputs = outputs_of(model, data.batch(rows, data.whole), data.kinds)[0]
    scores = torch.cat([x.reshape(PROBLEMS, -1) for x in outputs.values()], dim=1)

    batch = data.batch(rows, data.whole)
    outputs, extra = outputs_of(model.train(), batch, data.kinds)
    loss = data.losses(outputs, batch, rows, data.whole).mean() + (0 if extra is None else extra)
    gradients = torch.autograd.grad(loss, trained, materialize_grads=True) if trained else [loss]
    parts = scores, scores.diff(dim=0), loss, torch.cat([x.flatten() for x in gradients])
    return _described(architecture, shape, model, list(map(_size, parts)))


def _described(
    architecture: Architecture, shape: Shape, model: nn.Module, numbers: list[float]
) -> Behaviour:
    optimiser = architecture.optimiser(model, 1.0) if list(model.parameters()) else None
    groups = [x | {"params": len(x["params"])} for x in getattr(optimiser, "param_groups", ())]
    tensors = *model.named_parameters(), *model.named_buffers()
    sizes = [(name, x.requires_grad, is_lazy(x) or x.shape) for name, x in tensors]
    structure = digest(sizes, type(optimiser), groups)
    return Behaviour(shape=shape_to_json(shape), structure=structure, numbers=numbers)


def _size(values: Tensor) -> float:
    """A mean magnitude. Nothing cancels in it, so rounding moves only its last digits."""
    values = values.detach().double().nan_to_num(0, 0, 0).flatten()
    weights = torch.rand(len(values), generator=torch.Generator().manual_seed(0)) ** 4
    return float((values.abs() * weights).mean())
