"""From raw problems to what networks see. Fitted on the training set, and stored with the cell."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reasoning_bench.contracts import first_release
from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.hints import Column, Hints
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data.columns import ColumnCode, feature_names, tables_of
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.errors import InputError, unknown

MOST_VALUES_SHOWN = 5


@dataclass(frozen=True)
class Encoding:
    """The codes of a task's columns and of its continuous outputs.

    Args:
        kinds: Each output's kind, by name.
        nodes: The code of each column of the nodes. Derived ones come last.
        edges: The same for the edges. None for sets.
        context: The same for the context. None if there is none.
        answers: The code of each continuous output, by name.
        positions: Whether batches have `positions`.
    """

    kinds: Kinds
    nodes: Sequence[ColumnCode]
    edges: Sequence[ColumnCode] | None
    context: Sequence[ColumnCode] | None
    answers: Mapping[str, ColumnCode]
    positions: bool

    @classmethod
    def fit(cls, train: Labelled, hints: Hints) -> "Encoding":
        """Choose every code from the training set."""
        codes = {name: table.fit() for name, table in tables_of(train.problems, hints).items()}
        answers = {}
        for name, kind in train.kinds.items():
            if kind.continuous:
                values = train.outputs[name][train.scored(name)]
                answers[name] = ColumnCode.fit(Column(name), values)
        return cls(
            kinds=train.kinds,
            nodes=codes["nodes"],
            edges=codes.get("edges"),
            context=codes.get("context"),
            answers=answers,
            positions=bool(hints.ordered),
        )

    def inputs(self, problems: Problems, hints: Hints) -> dict[str, Array]:
        """Encode all the problems as the fields of a `Batch`."""
        self._refuse_another_form(problems)
        tables = tables_of(problems, hints)
        mask = tables["nodes"].real
        inputs = {"nodes": tables["nodes"].encode(self.nodes), "mask": mask}
        if self.edges is not None and problems.edges is not None:
            inputs["edges"] = problems.edges
            inputs["edge_mask"] = tables["edges"].real
            inputs["edge_features"] = tables["edges"].encode(self.edges)
        if self.context is not None:
            inputs["context"] = tables["context"].encode(self.context)[:, 0]
        if self.positions:
            positions = np.arange(mask.shape[1]) / problems.sizes[:, None]
            inputs["positions"] = np.where(mask, positions, 0).astype(np.float32)
        return inputs

    def unseen(self, problems: Problems, hints: Hints) -> list[str]:
        """Write a note on each one-hot column that has values which training never showed."""
        notes = []
        for name, table in tables_of(problems, hints).items():
            for code, (_, values) in zip(self._codes[name], table.columns, strict=False):
                if not code.categories:
                    continue
                new_values = np.setdiff1d(values[table.real], code.categories)
                if len(new_values):
                    notes.append(_unseen_note(code.name, new_values))
        return notes

    def column_names(self) -> dict[str, list[str]]:
        """Name the columns of each table."""
        return {name: [code.name for code in codes] for name, codes in self._codes.items()}

    def targets(self, split: Labelled) -> dict[str, Array]:
        """Give each output's answers as networks learn them, with continuous ones standardised."""
        targets = dict(split.outputs)
        for name, code in self.answers.items():
            targets[name] = code.apply(split.outputs[name])[..., 0].astype(np.float32)
        return targets

    def decode(self, predicted: dict[str, Array]) -> dict[str, Array]:
        """Undo `targets`."""
        answers = dict(predicted)
        for name, code in self.answers.items():
            answers[name] = predicted[name].astype(np.float64) * code.scale + code.centre
        return answers

    def shape(
        self,
        splits: Mapping[str, Labelled],
        hints: Hints,
        size_range: tuple[int, int] | None = None,
    ) -> Shape:
        """Describe a task as architectures are told about it.

        `splits` include "train". `size_range` is that of `Dataset`, and by default that of "train".
        """
        train = splits["train"].problems
        fewest, most = size_range or (int(train.sizes.min()), int(train.sizes.max()))
        columns = feature_names(self.nodes)
        return Shape(
            features=len(columns),
            objects=most,
            graph=train.edges is not None,
            edge_features=len(feature_names(self.edges or ())),
            ragged=fewest < most,
            neighbours=max(1.0, _mean_neighbours(train)),
            columns=tuple(columns),
            sort_by=self._feature_to_sort_by(hints),
            steps=hints.steps,
            ordered=bool(hints.ordered),
            positions=self.positions,
            context=len(feature_names(self.context or ())),
            parallel_edges=any(has_parallel_edges(split.problems) for split in splits.values()),
            described=self._describe(splits["train"], hints),
            **first_release.answer_fields(self.kinds),
        )

    def to_json(self) -> dict[str, Any]:
        """Describe the encoding as a cell stores it."""
        stored = asdict(self)
        stored["kinds"] = {name: kind.to_json() for name, kind in self.kinds.items()}
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Encoding":
        """Undo `to_json`."""
        edges = stored["edges"]
        context = stored["context"]
        return cls(
            kinds={name: Answer.from_json(kind) for name, kind in stored["kinds"].items()},
            nodes=[ColumnCode(**code) for code in stored["nodes"]],
            edges=None if edges is None else [ColumnCode(**code) for code in edges],
            context=None if context is None else [ColumnCode(**code) for code in context],
            answers={name: ColumnCode(**code) for name, code in stored["answers"].items()},
            positions=stored["positions"],
        )

    @property
    def _codes(self) -> dict[str, Sequence[ColumnCode]]:
        return {"nodes": self.nodes, "edges": self.edges or (), "context": self.context or ()}

    def _describe(self, train: Labelled, hints: Hints) -> dict[str, Sequence[Feature]]:
        """Describe the features of each table, and the continuous answers."""
        described: dict[str, Sequence[Feature]] = {}
        for name, table in tables_of(train.problems, hints).items():
            described[name] = table.describe(self._codes[name])
        answers = []
        for name, code in self.answers.items():
            answers += code.describe(train.outputs[name][train.scored(name)])
        return described | {"answers": tuple(answers)}

    def _refuse_another_form(self, problems: Problems) -> None:
        if (problems.edges is None) != (self.edges is None):
            expected = "sets" if self.edges is None else "graphs"
            raise InputError(f"the model was trained on {expected}, and these problems are not")
        if (problems.context is None) != (self.context is None):
            expected = "without" if self.context is None else "with"
            raise InputError(f"the model was trained {expected} a context, unlike these problems")

    def _feature_to_sort_by(self, hints: Hints) -> int | None:
        """Find the index of the first feature of the column that the hints name."""
        if hints.sort_by is None:
            return None
        codes = {code.name: code for code in self.nodes}
        if hints.sort_by not in codes:
            raise unknown("column to sort by", hints.sort_by, codes)
        first_feature = codes[hints.sort_by].names()[0]
        return feature_names(self.nodes).index(first_feature)


def has_parallel_edges(problems: Problems) -> bool:
    """Tell whether any graph has two edges with the same source and the same target."""
    if problems.edges is None:
        return False
    objects = problems.nodes.shape[1]
    sources = problems.edges[..., 0].astype(np.int64)
    targets = problems.edges[..., 1]
    pairs = sources * objects + targets  # [problems, slots]
    all_different = -1 - np.arange(pairs.shape[1])  # so that padding equals nothing
    pairs = np.where(np.asarray(problems.edge_mask), pairs, all_different)
    return bool((np.diff(np.sort(pairs)) == 0).any())


def derived_values(problems: Problems, hints: Hints) -> list[Array]:
    """Compute the values of each derived column, without padding."""
    derived = []
    for table in tables_of(problems, hints).values():
        for column, values in table.columns:
            if column.derive is not None:
                derived.append(values[table.real])
    return derived


def _mean_neighbours(problems: Problems) -> float:
    """Average the number of messages that a node receives. In a set, all others send one."""
    messages = problems.edge_counts
    if messages is None:
        messages = problems.sizes * (problems.sizes - 1)
    return float(messages.sum() / problems.sizes.sum())


def _unseen_note(column: str, new_values: Array) -> str:
    shown = ", ".join(f"{value:g}" for value in new_values[:MOST_VALUES_SHOWN])
    if len(new_values) > MOST_VALUES_SHOWN:
        shown += ", ..."
    return (
        f"The one-hot column {column!r} has values that training never showed "
        f"({shown}), which networks see as all zeros."
    )
