"""A round on the states of all pairs of objects."""

from torch import Tensor, nn

from reasoning_bench.errors import InputError
from reasoning_bench.nn.ops.triple_round.plain import RoundWeights, triple_round


class TripleRound(nn.Module):
    """Updates the state of each pair (i, j) from what it can read at once.

    It reads:

    - itself, the pair (j, i), and its `start`;
    - the maximum of row i and of column j, and the pairs (i, i) and (j, j);
    - in `products` channels, `max over k of a[i, k] + b[k, j]` or of `min(a[i, k], b[k, j])`;
    - for `counts` tests taken two at a time, which of the two passes more often in row i.

    A linear map of these goes through a ReLU, another linear map, a skip and a layer norm. It is
    fastest if all three sizes are multiples of 16.

    Args:
        width: The width of a pair's state.
        products: The number of channels of products over a third object k.
        counts: The number of yes-or-no tests that are counted along a row.

    Raises:
        InputError: If `counts` is odd.
    """

    def __init__(self, width: int, products: int = 16, counts: int = 16) -> None:
        super().__init__()
        if counts % 2:
            raise InputError(
                f"counts are compared two at a time, so their number cannot be {counts}"
            )
        # The widths of a pair's three messages: from third objects, its row and its column.
        self.sizes = [products, 2 * width + counts, 2 * width]
        self.project = nn.Linear(width, 2 * width + 2 * products + counts)
        # The linear map of those messages. Plugins' stored weights know it by this name.
        self.heard = nn.Linear(sum(self.sizes), width, bias=False)
        self.out = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, z: Tensor, start: Tensor, mask: Tensor, diagonal_gains: Tensor | None = None
    ) -> Tensor:
        """Apply the round once.

        Args:
            z: The pairs' states, [batch, objects, objects, width].
            start: The pairs' encoded inputs, of the same shape, which are added before the ReLU.
            mask: [batch, objects], true for real objects.
            diagonal_gains: [2 * width]. With them, the states of (i - 1, j - 1) and (i + 1, j + 1)
                are added to `start`, times the first and the second half.

        Returns:
            The new states. Those of pairs with padding in them are zeros.
        """
        from_products, from_row, from_column = self.heard.weight.split(self.sizes, dim=1)
        weights = RoundWeights(
            project=self.project.weight,
            project_bias=self.project.bias,
            from_products=from_products,
            from_row=from_row,
            from_column=from_column,
            out=self.out.weight,
            out_bias=self.out.bias,
            norm_gain=self.norm.weight,
            norm_shift=self.norm.bias,
        )
        return triple_round(z, start, mask, weights, diagonal_gains)
