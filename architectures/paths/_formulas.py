"""The two things that the network is made of: fixed operations, and learnt sums of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

import reasoning_bench as rb

LARGEST_EXPONENT = 14  # so that a product of three weights stays well within float32
LARGEST_FACTOR = 1e4
FAR = 1e12  # in training, this stands for an infinite column, which would have no gradient


@dataclass(frozen=True, eq=False)
class Column:
    """A non-negative number for each node, edge or pair, in which nothing is learnt directly.

    Args:
        name: Its variable in a program.
        words: What people read, with `{0}`, `{1}` and so on for the arguments.
        operation: Computes it from the batch and the arguments' values.
        arguments: Other formulas, and constants.
        unit: Its typical size, from which its weights take their first values.
    """

    name: str
    words: str
    operation: Callable[..., Tensor]
    arguments: Sequence[object] = ()
    unit: float = 1.0


class Sum(nn.Module):
    """A sum of columns with learnt weights, none of which is negative.

    A weight is `factor * exp(exponent)`. Under Adam, a needless weight then dies at an exponential
    rate, and one that should be infinite grows at that rate. Rounding sets the factor.
    """

    factors: Tensor

    def __init__(self, name: str, columns: Sequence[Column], unit: float = 1.0) -> None:
        super().__init__()
        self.name = name
        self.columns = tuple(columns)
        self.exponents = nn.Parameter(1.5 * torch.randn(len(columns)) - 1)
        self.register_buffer("factors", torch.tensor([unit / column.unit for column in columns]))

    def weights(self) -> Tensor:
        """Compute the weight of each column."""
        return self.factors * self._growth()

    def _growth(self) -> Tensor:
        bounded = LARGEST_EXPONENT * (self.exponents / LARGEST_EXPONENT).tanh()
        return bounded.exp()

    def terms(self) -> dict[Column, float]:
        """Give the weights that are not zero."""
        weighted = zip(self.columns, self.weights().tolist(), strict=True)
        return {column: weight for column, weight in weighted if weight}

    @torch.no_grad()
    def set_weight(self, column: Column, weight: float) -> None:
        """Give a column exactly this weight, which may be zero or infinite."""
        index = self.columns.index(column)
        self.exponents[index] = 0
        self.factors[index] = weight

    def forward(self, values: "Values") -> Tensor:
        """Add up the columns. Outside training, one whose weight is zero is never computed."""
        if self.training:
            # If it starts from rounded weights, an infinite one would leave no usable gradient.
            weights = self.factors.nan_to_num(posinf=LARGEST_FACTOR) * self._growth()
            table = values.stacked(self.columns)
            return (weights @ table.flatten(1)).view(table.shape[1:])

        weights = self.weights()
        total = torch.zeros_like(values.of(self.columns[0]))
        for column in self.terms():
            value = values.of(column)
            product = weights[self.columns.index(column)] * value
            total = total + product.where(value > 0, 0)  # infinity times zero is zero
        return total


Formula = Column | Sum


class Values:
    """The values of formulas on one batch. Each is computed once, when it is first asked for."""

    def __init__(self, batch: rb.Batch) -> None:
        self.batch = batch
        self.known: dict[Formula, Tensor] = {}
        self.tables: dict[tuple[Column, ...], Tensor] = {}

    def of(self, formula: Formula) -> Tensor:
        """Give a formula's value."""
        if formula not in self.known:
            self.known[formula] = self._compute(formula)
        return self.known[formula]

    def stacked(self, columns: tuple[Column, ...]) -> Tensor:
        """Give the values of columns along a new first axis."""
        if columns not in self.tables:
            table = torch.stack([self.of(column) for column in columns])
            self.tables[columns] = table.clamp(max=FAR)
        return self.tables[columns]

    def _compute(self, formula: Formula) -> Tensor:
        if isinstance(formula, Sum):
            total: Tensor = formula(self)
            return total
        arguments = [self.of(x) if isinstance(x, Formula) else x for x in formula.arguments]
        return formula.operation(self.batch, *arguments)


def parts_of(formula: Formula) -> list[Formula]:
    """List the formulas that this one is computed from. A weight of zero leaves its column out."""
    if isinstance(formula, Sum):
        return list(formula.terms()) or [formula.columns[0]]  # which gives the zeros their shape
    return [argument for argument in formula.arguments if isinstance(argument, Formula)]


def needed_for(wanted: Iterable[Formula]) -> list[Formula]:
    """List these formulas and all that they are computed from, each after its own parts."""
    needed: list[Formula] = []

    def add(formula: Formula) -> None:
        if formula not in needed:
            for part in parts_of(formula):
                add(part)
            needed.append(formula)

    for formula in wanted:
        add(formula)
    return needed
