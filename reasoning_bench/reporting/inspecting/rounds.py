"""A network's rounds on one problem, beside the steps of the task's algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.problems import Array, Problem
from reasoning_bench.reporting.document import Column, Line, Section, Table
from reasoning_bench.reporting.json_output import JsonObject
from reasoning_bench.reporting.text import counted, percent

SETTLED = 0.01  # a state that a round changes by less than this share of its norm has settled
MOST_SHOWN = 12  # rounds

Values = Mapping[str, Array]  # by the name of an output, or of a trace's variable


@dataclass(frozen=True)
class Round:
    """What a network holds after one round."""

    answer: Values  # as it would answer if it stopped here
    state: Values  # the trace's variables, if it was trained on them
    change: float  # the norm of what this round changed, over that of the larger state


@dataclass(frozen=True)
class Rounds:
    """One problem, every round that a network takes on it, and its trace if the task has one."""

    name: str  # of the problem
    problem: Problem
    kinds: Kinds
    truth: Values
    rounds: Sequence[Round]
    trace_kinds: Kinds
    trace: Sequence[Values]

    def true_state(self, number: int) -> Values:
        """Give the algorithm's state after so many steps, or its last if it takes fewer."""
        return self.trace[min(number, len(self.trace)) - 1] if self.trace else {}

    def shown(self) -> list[int]:
        """Choose rounds to show: the first few, and others at even distances up to the last."""
        first = range(1, min(len(self.rounds), MOST_SHOWN // 2) + 1)
        others = np.linspace(first[-1], len(self.rounds), MOST_SHOWN // 2 + 1).round()
        return sorted({*first, *others.astype(int).tolist()})

    def settled_after(self) -> int | None:
        """Find the last round that changes the state, unless that is the last of all."""
        changing = [number for number, after in self._numbered() if after.change >= SETTLED]
        last = max(changing, default=0)
        return last if last < len(self.rounds) else None

    def to_json(self) -> JsonObject:
        """Describe each round by its change, and by the shares of its values that are right."""
        rounds = []
        for number, after in self._numbered():
            state = self.true_state(number) if after.state else {}
            rounds.append(
                {
                    "change": after.change,
                    "outputs": _shares_right(self.kinds, after.answer, self.truth),
                    "traces": _shares_right(self.trace_kinds, after.state, state),
                }
            )
        steps = len(self.trace) if self.trace_kinds else None
        objects = len(self.problem.nodes)
        settled = self.settled_after()
        return {"objects": objects, "steps": steps, "settled_after": settled, "each": rounds}

    def section(self) -> Section:
        """Build the table of the rounds, and say when the state settles."""
        each = self.to_json()["each"]
        columns = [Column("round", is_text=True), Column("change (%)")]
        columns += [Column(f"{name} (%)") for name in each[0]["outputs"]]
        columns += [
            Column(f"trace: {name} (%)", narrow_heading=f"trace:\n{name} (%)")
            for name in each[0]["traces"]
        ]
        lines = []
        for number in self.shown():
            after = each[number - 1]
            shares = [after["change"], *after["outputs"].values(), *after["traces"].values()]
            lines.append(Line.of(str(number), *map(percent, shares)))
        title = f"Round by round. {self.name}, with {counted(len(self.problem.nodes), 'object')}"
        caption = "the change of the state, and the share of values that are right"
        tables = [Table(columns, [lines])]
        return Section(title=title, caption=caption, tables=tables, paragraphs=[self.in_words()])

    def in_words(self) -> str:
        """Say how many rounds and steps there are, and when the state settles."""
        words = f"The network takes {counted(len(self.rounds), 'round')}"
        if self.trace_kinds:
            words += f", and the algorithm {counted(len(self.trace), 'step')}"
        settled = self.settled_after()
        if settled is None:
            change = percent(self.rounds[-1].change)
            return f"{words}. Its state does not settle, as the last round changes it by {change}%."
        return f"{words}. Its state settles after round {settled}."

    def _numbered(self) -> list[tuple[int, Round]]:
        return list(enumerate(self.rounds, start=1))


def _shares_right(kinds: Kinds, predicted: Values, truth: Values) -> dict[str, float]:
    """Compute for each of the true arrays the share of its scored values that are right."""
    shares = {}
    for name, values in truth.items():
        wrong = kinds[name].mistakes(predicted[name], values).sum()
        shares[name] = float(1 - wrong / max(1, np.ma.count(values)))
    return shares
