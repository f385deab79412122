from torch import Tensor

from reasoning_bench.nn.ops.dispatch import operation
from reasoning_bench.nn.ops.tiles import by_rows


@operation
def triple_scores(terms: Tensor, weight: Tensor) -> Tensor:
    """[batch, i, j, k]: `weight · abs(p[i, j] + a[i, k] + b[k, j])`, with `terms` = p, a, b.

    It can test whether a value for (i, j) is what the way through k makes it.
    """
    p, a, b = terms.tensor_split(3, -1)

    def scores(rows: slice) -> Tensor:
        return (p[:, rows, :, None] + a[:, rows, None] + b.transpose(1, 2)[:, None]).abs() @ weight

    return by_rows(scores, p)
