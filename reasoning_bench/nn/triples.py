"""A round on the states of all pairs of objects."""

from torch import Tensor, nn

from reasoning_bench.errors import InputError
from reasoning_bench.nn.ops.triple_round.plain import triple_round


class TripleRound(nn.Module):
    """Updates the state of each pair (i, j) from what it can read at once:

    - itself, the pair (j, i), and its `start`;
    - the maximum of row i and of column j, and the pairs (i, i) and (j, j);
    - in `products` channels, `max over k of a[i, k] + b[k, j]` or of `min(a[i, k], b[k, j])`;
    - for `counts` tests taken two at a time, which of the two passes more often in row i.

    A linear map of these goes through a ReLU, another linear map, a skip and a layer norm. It is
    fastest if all three sizes are multiples of 16.
    """

    def __init__(self, width: int, products: int = 16, counts: int = 16) -> None:
        super().__init__()
        if counts % 2:
            raise InputError(
                f"counts are compared two at a time, so their number cannot be {counts}"
            )
        self.project = nn.Linear(width, 2 * width + 2 * products + counts)
        self.heard = nn.Linear(products + 4 * width + counts, width, bias=False)
        self.sizes = [products, 2 * width + counts, 2 * width]
        self.out, self.norm = nn.Linear(width, width), nn.LayerNorm(width)

    def forward(self, z: Tensor, start: Tensor, mask: Tensor) -> Tensor:
        """`z`, `start` and the result are [batch, objects, objects, width]."""
        project, out, norm = ([x.weight, x.bias] for x in (self.project, self.out, self.norm))
        heard = self.heard.weight.split(self.sizes, dim=1)
        return triple_round(z, start, mask, [*project, *heard, *out, *norm])
