"""What a network does, in a few numbers. They show a change that its source does not show."""

import torch
from torch import Tensor

from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.record import Behaviour
from reasoning_bench.training.network import build, shape_to_json
from reasoning_bench.training.outputs import outputs_of
from reasoning_bench.training.random_problems import random_split

PROBLEMS = 3


def observe(architecture: Architecture, shape: Shape) -> Behaviour:
    """On the CPU, from fixed seeds. The numbers are left out if they do not repeat."""
    first, again = _observe(architecture, shape), _observe(architecture, shape)
    return first if first.matches(again) else first.model_copy(update={"numbers": []})


def _observe(architecture: Architecture, shape: Shape) -> Behaviour:
    # From 0 to 2, since a network may look a raw column up in a table.
    data = random_split(shape, [shape.objects] * PROBLEMS, low=0)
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
    gradients = torch.autograd.grad(loss, trained, materialize_grads=True)
    parts = scores, scores.diff(dim=0), loss, torch.cat([x.flatten() for x in gradients])

    optimiser = architecture.optimiser(model, 1.0)
    groups = [x | {"params": len(x["params"])} for x in optimiser.param_groups] if optimiser else []
    sizes = [(name, *x.shape) for name, x in (*model.named_parameters(), *model.named_buffers())]
    structure = digest(sizes, len(trained), extra is None, type(optimiser), groups)
    return Behaviour(
        shape=shape_to_json(shape), structure=structure, numbers=list(map(_size, parts))
    )


def _size(values: Tensor) -> float:
    """A mean magnitude. Nothing cancels in it, so rounding moves only its last digits."""
    values = values.detach().double().nan_to_num(0, 0, 0).flatten()
    weights = torch.rand(len(values), generator=torch.Generator().manual_seed(0)) ** 4
    return float((values.abs() * weights).mean())
