"""The columns of nodes, edges and context, and the code that turns each into features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.hints import Column, Hints, as_columns
from reasoning_bench.contracts.problems import Problems, widen
from reasoning_bench.errors import InputError

MOST_CATEGORIES = 1_000


@dataclass(frozen=True)
class ColumnCode:
    """How one column is encoded: `(value - centre) / scale`, or an indicator for each category."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    categories: Sequence[float] = ()

    @classmethod
    def fit(cls, column: Column, values: Array) -> "ColumnCode":
        """Choose the code from the column's real values in the training set."""
        values = values.astype(np.float64)
        if not np.isfinite(values).all():
            raise InputError(f"the column {column.name!r} holds NaN or infinity")
        if column.encoding == "raw" or len(values) == 0:
            return cls(column.name)
        if values.min() == values.max():
            # A constant becomes 1, which is still there to be counted, and swamps nothing.
            constant = float(values[0])
            return cls(column.name, scale=constant if constant != 0 else 1.0)
        if column.encoding == "one-hot":
            categories = np.unique(values)
            if len(categories) > MOST_CATEGORIES:
                raise InputError(
                    f"the one-hot column {column.name!r} has {len(categories):,} distinct values; "
                    f"the limit is {MOST_CATEGORIES:,}"
                )
            return cls(column.name, categories=categories.tolist())
        if column.encoding == "scaled":
            root_mean_square = np.sqrt(np.mean(values**2))
            return cls(column.name, scale=float(root_mean_square))
        return cls(column.name, centre=float(values.mean()), scale=float(values.std()))

    def names(self) -> list[str]:
        """Name each feature that the column becomes."""
        if self.categories:
            return [f"{self.name}={value:g}" for value in self.categories]
        return [self.name]

    def describe(self, values: Array, column: int | None = None) -> list[Feature]:
        """Describe each feature that the column becomes, given its values in the training set."""
        if self.categories:
            named = zip(self.names(), self.categories, strict=True)
            return [Feature(name, column, value, least=0.0, most=1.0) for name, value in named]
        if len(values) == 0:
            values = np.zeros(1)
        least = float(values.min())
        most = float(values.max())
        return [Feature(self.name, column, None, self.centre, self.scale, least, most)]

    def apply(self, values: Array) -> Array:
        """Encode values: [...] -> [..., features]. An unseen category has no indicator set."""
        if self.categories:
            return np.asarray(values[..., None] == np.asarray(self.categories))
        scaled = (values.astype(np.float64) - self.centre) / self.scale
        return np.asarray(scaled)[..., None]


def feature_names(codes: Sequence[ColumnCode]) -> list[str]:
    """Name all the features that these columns become."""
    names = []
    for code in codes:
        names += code.names()
    return names


@dataclass(frozen=True, eq=False)
class Table:
    """The raw columns of the nodes, of the edges or of the context, which has one row.

    Args:
        columns: Each column with its values [problems, rows]. Derived ones come last.
        real: [problems, rows], false for padding.
    """

    columns: list[tuple[Column, Array]]
    real: Array

    @classmethod
    def of(cls, raw: Array, hinted: Sequence[Column | str], real: Array) -> "Table":
        """Name the columns of `raw` [problems, rows, columns], and compute the derived ones."""
        described = as_columns(hinted)
        given = [column for column in described if column.derive is None]
        count = raw.shape[2]
        if not given:
            given = [Column(f"column {index}") for index in range(count)]
        if len(given) != count:
            raise InputError(f"the hints name {len(given)} columns, but the data has {count}")

        columns = [(column, raw[..., index]) for index, column in enumerate(given)]
        for column in described:
            if column.derive is None:
                continue
            values = np.asarray(column.derive(widen(raw)))
            if values.shape != raw.shape[:2]:
                raise InputError(
                    f"the derived column {column.name!r} must have shape {list(raw.shape[:2])}, "
                    f"not {list(values.shape)}"
                )
            columns.append((column, values))
        return cls(columns, real)

    def fit(self) -> list[ColumnCode]:
        """Choose the code of each column."""
        return [ColumnCode.fit(column, values[self.real]) for column, values in self.columns]

    def describe(self, codes: Sequence[ColumnCode]) -> tuple[Feature, ...]:
        """Describe all the features that the columns become."""
        features = []
        for index, (column, values) in enumerate(self.columns):
            raw_index = index if column.derive is None else None
            features += codes[index].describe(values[self.real], raw_index)
        return tuple(features)

    def encode(self, codes: Sequence[ColumnCode]) -> Array:
        """Encode the columns as [problems, rows, features], with zeros for padding."""
        if len(self.columns) != len(codes):
            raise InputError(
                f"the model was trained on {len(codes)} columns, not {len(self.columns)}"
            )
        features = len(feature_names(codes))
        encoded = np.empty((*self.real.shape, features), np.float32)
        start = 0
        for code, (_, values) in zip(codes, self.columns, strict=True):
            end = start + len(code.names())
            encoded[..., start:end] = code.apply(values)
            start = end
        encoded[~self.real] = 0
        return encoded


def tables_of(problems: Problems, hints: Hints) -> dict[str, Table]:
    """Make the table of the "nodes", and those of any "edges" and "context"."""
    tables = {"nodes": Table.of(problems.nodes, hints.columns, problems.mask)}
    edge_mask = problems.edge_mask
    if problems.edge_features is not None and edge_mask is not None:
        tables["edges"] = Table.of(problems.edge_features, hints.edge_columns, edge_mask)
    if problems.context is not None:
        real = np.ones((len(problems), 1), bool)
        tables["context"] = Table.of(problems.context[:, None], hints.context_columns, real)
    return tables
