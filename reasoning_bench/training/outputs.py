"""A model's outputs and their loss. A result that would broadcast into nonsense is refused."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Kinds, is_simple
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.problems import real_entries
from reasoning_bench.errors import Unsupported

_WORDS = {"node": "objects", "edge": "slots", "link": "slots + objects"}


def outputs_of(
    model: nn.Module, batch: Batch, kinds: Kinds
) -> tuple[dict[str, Tensor], Tensor | None]:
    """The scores of each output, and any loss that the model adds of its own."""
    return checked_outputs(model(batch), batch, kinds)


def checked_outputs(
    result: Any, batch: Batch, kinds: Kinds
) -> tuple[dict[str, Tensor], Tensor | None]:
    extra = None
    if isinstance(result, tuple) and len(result) == 2:
        result, extra = result
        if extra is not None and not (isinstance(extra, Tensor) and extra.dim() == 0):
            raise ValueError(
                f"the model must return its extra loss as a scalar tensor, not {_form(extra)}"
            )
    named = result if isinstance(result, Mapping) else {next(iter(kinds)): result}
    count, objects = batch.mask.shape
    slots = 0 if batch.edge_mask is None else batch.edge_mask.shape[1]
    lengths = {"node": objects, "edge": slots, "link": slots + objects}
    for name, kind in kinds.items():
        last = {"outputs": kind.width} if kind.width else {}
        wanted = [count, *(lengths[axis] for axis in kind.score_axes), *last.values()]
        if _form(named.get(name)) == wanted:
            continue
        if not is_simple(kinds) and _form(result) == [count, 1]:  # it went by `shape.outputs`
            raise Unsupported(
                "it answers only with one class or number per problem or node; "
                "rb.nn.Decoder gives any answer"
            )
        axes = ", ".join(["batch", *(_WORDS[axis] for axis in kind.score_axes), *last])
        which = f" for the output {name!r}" * (len(kinds) > 1)
        raise ValueError(
            f"the model must return [{axes}] = {wanted}{which}, not {_form(named.get(name))}"
        )
    return {name: named[name] for name in kinds}, extra


def losses_of(
    kinds: Kinds,
    outputs: Mapping[str, Tensor],
    batch: Batch,
    targets: Mapping[str, Tensor],
    masks: Mapping[str, Tensor],
) -> Tensor:
    """[batch]: the mean, over a problem's outputs, of the mean loss of its scored answers."""
    losses = []
    for name, kind in kinds.items():
        scores = outputs[name]
        if name in masks:
            scored = masks[name]
        elif kind.axes:
            scored = real_entries(kind.axes, batch.mask, batch.edge_mask)
        else:
            losses.append(kind.losses(scores, targets[name], batch))
            continue
        if scores.dim() > scored.dim():  # an infinity in the padding would make gradients NaN
            scores = torch.where(scored[..., None], scores, 0)
        each = torch.where(scored, kind.losses(scores, targets[name], batch), 0)
        total, count = (x[..., None].flatten(1).sum(1) for x in (each, scored))
        losses.append(total / count.clamp(min=1))
    return torch.stack(losses).mean(0) if losses[1:] else losses[0]


def is_heuristic(model: nn.Module, batch: Batch, kinds: Kinds) -> bool:
    """Whether it has nothing to learn, as opposed to parameters that torch cannot find."""
    if list(model.parameters()):
        return False
    with torch.enable_grad():
        return not any(x.requires_grad for x in outputs_of(model, batch, kinds)[0].values())


def _form(value: object) -> list[int] | str:
    return list(value.shape) if isinstance(value, Tensor) else type(value).__name__
