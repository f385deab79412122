import math

from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation


@operation
def reduce_objects(x: Tensor, mask: Tensor, how: str) -> Tensor:
    """The `min`, `max` or `sum` of [batch, objects, width] over the objects that `mask` marks."""
    if how == "min":
        return x.masked_fill(~mask[..., None], math.inf).amin(-2)
    if how == "max":
        return x.masked_fill(~mask[..., None], -math.inf).amax(-2)
    return x.masked_fill(~mask[..., None], 0).sum(-2)
