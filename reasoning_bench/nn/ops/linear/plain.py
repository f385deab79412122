from torch import Tensor, nn

from reasoning_bench.nn.ops.dispatch import operation


@operation
def linear(x: Tensor, weight: Tensor, bias: Tensor | None, rectify: bool) -> Tensor:
    """`x @ weight.T + bias`, through a ReLU if `rectify`."""
    out = nn.functional.linear(x, weight, bias)
    return out.relu() if rectify else out
