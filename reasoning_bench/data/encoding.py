"""From raw problems to what networks see. Fitted on the training set, and stored with the cell."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import Answer, Array, Classes, Number
from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.hints import Column, Hints
from reasoning_bench.contracts.problems import Problems, widen
from reasoning_bench.data.labelled import Labelled, layout
from reasoning_bench.errors import InputError, unknown

MOST_CATEGORIES = 1_000


@dataclass(frozen=True)
class ColumnCode:
    """`(x - centre) / scale`, or with `categories` one indicator for each."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    categories: Sequence[float] = ()

    def names(self) -> list[str]:
        return [f"{self.name}={value:g}" for value in self.categories] or [self.name]

    def apply(self, values: Array) -> Array:
        """[...] -> [..., encoded features]. An unseen category has no indicator set."""
        if self.categories:
            return np.asarray(values[..., None] == np.asarray(self.categories))
        return np.asarray((values.astype(np.float64) - self.centre) / self.scale)[..., None]


@dataclass(frozen=True)
class Encoding:
    """The codes of a task's node columns (derived ones last), edge columns and answers."""

    kind: Answer
    nodes: Sequence[ColumnCode]
    edges: Sequence[ColumnCode] | None
    answer: ColumnCode

    @classmethod
    def fit(cls, train: Labelled, kind: Answer, hints: Hints) -> "Encoding":
        problems, mask = train.problems, train.problems.mask
        nodes = [_fit(column, x[mask]) for column, x in _columns(problems.nodes, hints.columns)]
        edges = None
        if problems.edge_features is not None:
            columns, used = _columns(problems.edge_features, hints.edge_columns), problems.edge_mask
            edges = [_fit(column, x[used]) for column, x in columns]
        answers = train.answers[mask] if kind.per_node else train.answers
        answer = _fit(
            Column("answer", "raw" if isinstance(kind, Classes) else "standardised"), answers
        )
        return cls(kind, nodes, edges, answer)

    def inputs(self, problems: Problems, hints: Hints) -> dict[str, Array]:
        """The fields of a `Batch`, for all the problems."""
        if (problems.edges is None) != (self.edges is None):
            expected = "sets" if self.edges is None else "graphs"
            raise InputError(f"the model was trained on {expected}, and these problems are not")
        mask = problems.mask
        fields = {"nodes": _encode(problems.nodes, mask, hints.columns, self.nodes), "mask": mask}
        features, used = problems.edge_features, problems.edge_mask
        if features is not None and used is not None:
            fields["edges"], fields["edge_mask"] = np.asarray(problems.edges), used
            fields["edge_features"] = _encode(features, used, hints.edge_columns, self.edges or ())
        return fields

    def targets(self, answers: Array) -> Array:
        if isinstance(self.kind, Classes):
            return answers.astype(np.int64)
        return self.answer.apply(answers)[..., 0].astype(np.float32)

    def decode(self, predicted: Array) -> Array:
        """Undo `targets`."""
        if isinstance(self.kind, Classes):
            return predicted
        return predicted.astype(np.float64) * self.answer.scale + self.answer.centre

    def shape(self, splits: Mapping[str, Labelled], hints: Hints) -> Shape:
        """What architectures are told about these splits."""
        train = splits["train"].problems
        sizes = np.concatenate([split.problems.sizes for split in splits.values()])
        messages = (
            train.sizes * (train.sizes - 1) if train.edge_counts is None else train.edge_counts
        )
        names = [name for code in self.nodes for name in code.names()]
        starts = {code.name: names.index(code.names()[0]) for code in self.nodes}
        if hints.sort_by is not None and hints.sort_by not in starts:
            raise unknown("column to sort by", hints.sort_by, starts)
        return Shape(
            features=len(names),
            objects=int(sizes.max()),
            outputs=self.kind.count if isinstance(self.kind, Classes) else 1,
            per_node=self.kind.per_node,
            graph=layout(train)[1] is not None,
            edge_features=sum(len(code.names()) for code in self.edges or ()),
            ragged=bool(sizes.min() < sizes.max()),
            neighbours=max(1.0, float(messages.sum() / train.sizes.sum())),
            columns=tuple(names),
            sort_by=None if hints.sort_by is None else starts[hints.sort_by],
            steps=hints.steps,
            ordered=hints.ordered,
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Encoding":
        kind = Classes(**stored["kind"]) if "count" in stored["kind"] else Number(**stored["kind"])
        nodes = [ColumnCode(**code) for code in stored["nodes"]]
        edges = None if stored["edges"] is None else [ColumnCode(**one) for one in stored["edges"]]
        return cls(kind, nodes, edges, ColumnCode(**stored["answer"]))


def derived_values(problems: Problems, hints: Hints) -> list[Array]:
    """The values of each derived column."""
    columns = _columns(problems.nodes, hints.columns)
    if problems.edge_features is not None:
        columns += _columns(problems.edge_features, hints.edge_columns)
    return [values for column, values in columns if column.derive is not None]


def _columns(raw: Array, hinted: Sequence[Column | str]) -> list[tuple[Column, Array]]:
    """Each column with its values [problems, rows]: those in the data, then the derived ones."""
    described = [Column(one) if isinstance(one, str) else one for one in hinted]
    given = [column for column in described if column.derive is None]
    given = given or [Column(f"column {index}") for index in range(raw.shape[2])]
    if len(given) != raw.shape[2]:
        raise InputError(f"the hints name {len(given)} columns, but the data has {raw.shape[2]}")
    columns = list(zip(given, np.moveaxis(raw, 2, 0), strict=True))
    for column in described:
        if column.derive is not None:
            values = np.asarray(column.derive(widen(raw)))
            if values.shape != raw.shape[:2]:
                raise InputError(
                    f"the derived column {column.name!r} must have shape {list(raw.shape[:2])}, "
                    f"not {list(values.shape)}"
                )
            columns.append((column, values))
    return columns


def _fit(column: Column, values: Array) -> ColumnCode:
    values = values.astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError(f"the column {column.name!r} holds NaN or infinity")
    if column.encoding == "raw" or not len(values) or values.min() == values.max():
        return ColumnCode(column.name)
    if column.encoding == "one-hot":
        categories = np.unique(values)
        if len(categories) > MOST_CATEGORIES:
            raise InputError(
                f"the one-hot column {column.name!r} has {len(categories):,} distinct values; "
                f"the limit is {MOST_CATEGORIES:,}"
            )
        return ColumnCode(column.name, categories=categories.tolist())
    if column.encoding == "scaled":
        return ColumnCode(column.name, scale=float(np.sqrt(np.mean(values**2))))
    return ColumnCode(column.name, float(values.mean()), float(values.std()))


def _encode(
    raw: Array, real: Array, hinted: Sequence[Column | str], codes: Sequence[ColumnCode]
) -> Array:
    columns = _columns(raw, hinted)
    if len(columns) != len(codes):
        raise InputError(f"the model was trained on {len(codes)} columns, not {len(columns)}")
    encoded = np.empty((*real.shape, sum(len(code.names()) for code in codes)), np.float32)
    start = 0
    for code, (_, values) in zip(codes, columns, strict=True):
        end = start + len(code.names())
        encoded[..., start:end] = code.apply(values)
        start = end
    encoded[~real] = 0
    return encoded
