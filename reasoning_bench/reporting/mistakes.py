"""What `inspect` shows: accuracy by size and by answer, and the smallest wrong problems."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Group, RenderableType

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array
from reasoning_bench.data.labelled import Labelled, as_given, unpadded, with_masks
from reasoning_bench.errors import unknown
from reasoning_bench.files import write_atomically
from reasoning_bench.reporting.problem_text import listed, number, problem_lines
from reasoning_bench.reporting.tables import new_table
from reasoning_bench.reporting.text import counted, percent, plain, rendered
from reasoning_bench.specs.parameters import as_json
from reasoning_bench.store.record import Split

MOST_GROUPS = 10
ENDINGS = (".png", ".svg", ".pdf")


class Inspection:
    """Print it for the tables. `wrong` holds the indices of the wrong problems, smallest first."""

    def __init__(
        self,
        title: str,
        data: Labelled,
        predicted: dict[str, Array],
        result: Split,
        is_wrong: Array,
        hints: Hints,
        count: int,
    ) -> None:
        self.problems, self.answers = data.problems, data.answers
        self.predictions = as_given(predicted)
        self.accuracy, self.exact = result.accuracy, result.exact
        edges = data.problems.edge_counts
        order = np.lexsort((data.problems.sizes if edges is None else edges, data.problems.sizes))
        self.wrong = order[is_wrong[order]]
        self._title, self._data, self._predicted, self._hints = title, data, predicted, hints
        self._result, self._is_wrong, self._shown = result, is_wrong, self.wrong[:count].tolist()

    @property
    def by_size(self) -> list[dict[str, Any]]:
        outcomes, entries = self._result.outcomes.values(), []
        for low, high, chosen in _groups(self.problems.sizes):
            entries.append(
                {"low": low, "high": high, "problems": int(chosen.sum())}
                | {"accuracy": float(np.mean([one.score(chosen) for one in outcomes]))}
                | {"exact": float(1 - self._is_wrong[chosen].mean())}
            )
        return entries

    @property
    def by_answer(self) -> list[dict[str, Any]]:
        """For each output, and each range of true answers, the share that is predicted rightly."""
        data, entries = self._data, []
        for name, kind in data.kinds.items():
            truth, predicted = (x[name][data.scored(name)] for x in (data.outputs, self._predicted))
            right = kind.is_right(predicted, truth)
            entries += [
                {"output": name, "low": low, "high": high, "answers": int(chosen.sum())}
                | {"accuracy": float(right[chosen].mean())}
                for low, high, chosen in _groups(truth)
            ]
        return entries

    def to_json(self) -> dict[str, Any]:
        mistakes = []
        for index in self._shown:
            inputs = {key: x for key, x in vars(self.problems[index]).items() if x is not None}
            truth, predicted = self._data.answer(index), self._prediction(index)
            both = {"answer": as_given(truth), "prediction": as_given(predicted)}
            mistakes.append(as_json({"index": index} | inputs | both))
        totals = {"accuracy": self.accuracy, "exact": self.exact, "problems": len(self.problems)}
        groups = {"by_size": self.by_size, "by_answer": self.by_answer}
        return totals | groups | {"wrong": self.wrong.tolist(), "mistakes": mistakes}

    def save(self, path: str | Path) -> Path:
        """Draw the smallest wrong problems as .png, .svg or .pdf."""
        from reasoning_bench.reporting import drawings, figures

        if (ending := (path := Path(path).expanduser()).suffix.lower()) not in ENDINGS:
            raise unknown("file ending", ending, ENDINGS)
        panels = [
            drawings.Panel(
                self.problems[i], self._data.answer(i), self._prediction(i), f"problem {i}"
            )
            for i in self._shown
        ]
        title = self._title + ": no problem is wrong" * (not panels)
        picture = figures.render(
            lambda: drawings.draw_problems(panels, self._hints, self._data.kinds, title), ending[1:]
        )
        write_atomically(path, picture)
        return path

    def __rich__(self) -> RenderableType:
        sizes = new_table("objects", "problems", "score (%)", "exact (%)")
        for x in self.by_size:
            sizes.add_row(
                _span(x), f"{x['problems']:,}", percent(x["accuracy"]), percent(x["exact"])
            )
        answers, several = (
            new_table("true answer", "answers", "right (%)"),
            len(self._predicted) > 1,
        )
        for x in self.by_answer:
            label = f"{x['output']} " * several + _span(x)
            answers.add_row(plain(label), f"{x['answers']:,}", percent(x["accuracy"]))
        heading = f"{self._title}: score {percent(self.accuracy)}%, exact {percent(self.exact)}%"
        tally = f"Wrong: {len(self.wrong):,} of {counted(len(self.problems), 'problem')}."
        parts: list[RenderableType] = [plain(heading, "bold"), "", sizes, "", answers, "", tally]
        for index in self._shown:
            objects = counted(len(self.problems[index].nodes), "object")
            parts += ["", plain(f"Problem {index}, with {objects}", "bold")]
            parts += map(plain, self._lines(index))
        return Group(*parts)

    def __repr__(self) -> str:
        return rendered(self.__rich__())

    def _prediction(self, index: int) -> dict[str, Array]:
        """Without padding, and masked where the truth is."""
        data = self._data
        own = (unpadded(x, data.kinds, data.problems, index) for x in (self._predicted, data.masks))
        return with_masks(*own)

    def _lines(self, index: int) -> Iterator[str]:
        problem, kinds = self.problems[index], self._data.kinds
        truth, predicted = self._data.answer(index), self._prediction(index)
        both = ("truth", truth), ("prediction", predicted)
        yield from problem_lines(problem, self._hints, kinds, *both)
        for name, kind in kinds.items():
            places = np.argwhere(kind.mistakes(predicted[name], truth[name]))
            entries = [
                f"{kind.per} {'-'.join(map(str, at))} is {number(truth[name][at])} "
                f"and not {number(predicted[name][at])}"
                for at in map(tuple, places)
            ]
            if entries and kind.axes:
                yield listed("wrong" + f" {name}" * (len(kinds) > 1), entries)


def _groups(values: Array) -> Iterator[tuple[Any, Any, Array]]:
    """Each distinct value, or else ranges of about equal counts: the two ends, and the members."""
    starts = np.unique(values)
    if len(starts) > MOST_GROUPS:
        starts = np.unique(np.sort(values)[np.arange(MOST_GROUPS) * len(values) // MOST_GROUPS])
    groups = np.searchsorted(starts, values, side="right") - 1
    for group, start in enumerate(starts):
        yield start.item(), values[groups == group].max().item(), groups == group


def _span(entry: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys(number(entry[end]) for end in ("low", "high")))
