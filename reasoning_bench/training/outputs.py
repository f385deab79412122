"""Running a model, and refusing a result that would broadcast into a meaningless loss."""

from collections.abc import Mapping

from torch import Tensor, nn

from reasoning_bench.contracts.answers import Kinds, is_simple
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.errors import Unsupported

_WORDS = {"node": "objects", "edge": "slots", "link": "slots + objects"}


def outputs_of(
    model: nn.Module, batch: Batch, kinds: Kinds
) -> tuple[dict[str, Tensor], Tensor | None]:
    """The scores of each output, and any loss that the model adds of its own."""
    result, extra = model(batch), None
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


def _form(value: object) -> list[int] | str:
    return list(value.shape) if isinstance(value, Tensor) else type(value).__name__
