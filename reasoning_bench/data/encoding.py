"""From raw problems to what networks see. Fitted on the training set, and stored with the cell."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.architecture import Shape, answer_fields
from reasoning_bench.contracts.hints import Column, Hints
from reasoning_bench.contracts.problems import Array, Problems, widen
from reasoning_bench.data.labelled import Labelled, layout
from reasoning_bench.errors import InputError, unknown

MOST_CATEGORIES = 1_000
Columns = list[tuple[Column, Array]]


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
    """The codes of a task's columns (derived ones last) and of its continuous outputs."""

    kinds: Kinds
    nodes: Sequence[ColumnCode]
    edges: Sequence[ColumnCode] | None
    context: Sequence[ColumnCode] | None
    answers: Mapping[str, ColumnCode]
    positions: bool

    @classmethod
    def fit(cls, train: Labelled, hints: Hints) -> "Encoding":
        codes = {
            place: [_fit(column, values[real]) for column, values in columns]
            for place, (columns, real) in _places(train.problems, hints).items()
        }
        answers = {
            name: _fit(Column(name), train.outputs[name][train.scored(name)])
            for name, kind in train.kinds.items()
            if kind.continuous
        }
        others = codes.get("edges"), codes.get("context")
        return cls(train.kinds, codes["nodes"], *others, answers, bool(hints.ordered))

    def inputs(self, problems: Problems, hints: Hints) -> dict[str, Array]:
        """The fields of a `Batch`, for all the problems."""
        if (problems.edges is None) != (self.edges is None):
            expected = "sets" if self.edges is None else "graphs"
            raise InputError(f"the model was trained on {expected}, and these problems are not")
        if (problems.context is None) != (self.context is None):
            expected = "with" if self.context else "without"
            raise InputError(f"the model was trained {expected} a context, unlike these problems")
        places, mask = _places(problems, hints), problems.mask
        encoded = {place: _encode(*places[place], getattr(self, place)) for place in places}
        fields = {"nodes": encoded["nodes"], "mask": mask}
        if problems.edges is not None:
            fields |= {"edges": problems.edges, "edge_mask": places["edges"][1]}
            fields["edge_features"] = encoded["edges"]
        if self.context:
            fields["context"] = encoded["context"][:, 0]
        if self.positions:
            shares = np.arange(mask.shape[1]) / problems.sizes[:, None]
            fields["positions"] = (shares * mask).astype(np.float32)
        return fields

    def unseen(self, problems: Problems, hints: Hints) -> list[str]:
        """A sentence for each one-hot column that has values which training never showed."""
        notes = []
        for place, (columns, real) in _places(problems, hints).items():
            for code, (_, values) in zip(getattr(self, place) or (), columns, strict=False):
                if code.categories and len(new := np.setdiff1d(values[real], code.categories)):
                    shown = ", ".join(f"{value:g}" for value in new[:5]) + ", ..." * (len(new) > 5)
                    notes.append(
                        f"The one-hot column {code.name!r} has values that training never showed "
                        f"({shown}), which networks see as all zeros."
                    )
        return notes

    def targets(self, split: Labelled) -> dict[str, Array]:
        return split.outputs | {
            name: code.apply(split.outputs[name])[..., 0].astype(np.float32)
            for name, code in self.answers.items()
        }

    def decode(self, predicted: dict[str, Array]) -> dict[str, Array]:
        """Undo `targets`."""
        return predicted | {
            name: predicted[name].astype(np.float64) * code.scale + code.centre
            for name, code in self.answers.items()
        }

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
            graph=layout(train)[1] is not None,
            edge_features=sum(len(code.names()) for code in self.edges or ()),
            ragged=bool(sizes.min() < sizes.max()),
            neighbours=max(1.0, float(messages.sum() / train.sizes.sum())),
            columns=tuple(names),
            sort_by=None if hints.sort_by is None else starts[hints.sort_by],
            steps=hints.steps,
            ordered=bool(hints.ordered),
            positions=self.positions,
            context=sum(len(code.names()) for code in self.context or ()),
            parallel_edges=any(has_parallel_edges(split.problems) for split in splits.values()),
            **answer_fields(self.kinds),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"kinds": {name: one.to_json() for name, one in self.kinds.items()}}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Encoding":
        def codes(place: str) -> Any:
            return stored[place] and [ColumnCode(**code) for code in stored[place]]

        kinds = {name: Answer.from_json(kind) for name, kind in stored["kinds"].items()}
        answers = {name: ColumnCode(**code) for name, code in stored["answers"].items()}
        return cls(
            kinds, codes("nodes"), codes("edges"), codes("context"), answers, stored["positions"]
        )


def has_parallel_edges(problems: Problems) -> bool:
    if problems.edges is None:
        return False
    pairs = (
        problems.edges[..., 0].astype(np.int64) * problems.nodes.shape[1] + problems.edges[..., 1]
    )
    pairs = np.sort(np.where(np.asarray(problems.edge_mask), pairs, -1 - np.arange(pairs.shape[1])))
    return bool((np.diff(pairs) == 0).any())


def derived_values(problems: Problems, hints: Hints) -> list[Array]:
    """The values of each derived column."""
    places = _places(problems, hints).values()
    return [x[real] for columns, real in places for column, x in columns if column.derive]


def _places(problems: Problems, hints: Hints) -> dict[str, tuple[Columns, Array]]:
    """For the nodes, and any edges and context: their columns, and which of their rows are real."""
    places = {"nodes": (_columns(problems.nodes, hints.columns), problems.mask)}
    if problems.edge_features is not None and (used := problems.edge_mask) is not None:
        places["edges"] = _columns(problems.edge_features, hints.edge_columns), used
    if problems.context is not None:
        rows = problems.context[:, None]
        places["context"] = _columns(rows, hints.context_columns), np.ones(rows.shape[:2], bool)
    return places


def _columns(raw: Array, hinted: Sequence[Column | str]) -> Columns:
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
    if column.encoding == "raw" or not len(values):
        return ColumnCode(column.name)
    if values.min() == values.max():  # 1 is still there to be counted, and swamps nothing
        return ColumnCode(column.name, scale=float(values[0]) or 1.0)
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


def _encode(columns: Columns, real: Array, codes: Sequence[ColumnCode]) -> Array:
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
