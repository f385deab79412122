"""Signs that a sound task would still make a poor benchmark."""

from collections.abc import Iterator

import numpy as np

from reasoning_bench.checks.findings import Finding, example
from reasoning_bench.checks.task_faults import draw_some
from reasoning_bench.contracts.answers import Answer, Array, baseline, is_correct
from reasoning_bench.data.draw import fixed_data
from reasoning_bench.data.labelled import Labelled, fingerprints
from reasoning_bench.planning.prepared_task import PreparedTask

TOO_CONSTANT = 0.9
GIVEN_AWAY = 0.98
ROWS_TRIED = 32


def warnings(prepared: PreparedTask) -> Iterator[Finding]:
    data = draw_some(prepared.task, 4)
    constant = baseline(prepared.kind, data.answers, data.problems.mask)
    if constant > TOO_CONSTANT:
        cause = "the answers are unbalanced, which leaves little room for a gap; draw them evenly"
        yield Finding("warning", "constant", f"a constant answer scores {constant:.1%}", cause)
    elif leak := _leak(prepared, data):
        yield leak
    if (
        fixed_data(prepared.task) is None
        and (distinct := _distinct(prepared, data)) < prepared.problems
    ):
        yield Finding(
            "warning",
            "few",
            f"there are only about {distinct:,.0f} distinct problems, and the default recipe "
            f"draws {prepared.problems:,}",
            "the splits would overlap; widen the task, or give it a recipe with smaller splits",
        )


def _distinct(prepared: PreparedTask, data: Labelled) -> float:
    """How many equally likely problems would repeat as often as these do."""
    counts = np.unique(fingerprints(data.problems, prepared.hints.ordered), return_counts=True)[1]
    repeats = int((counts * (counts - 1)).sum())
    return len(data) * (len(data) - 1) / repeats if repeats else np.inf


def _leak(prepared: PreparedTask, data: Labelled) -> Finding | None:
    nodes, mask = data.problems.nodes, data.problems.mask
    given = [one for one in prepared.hints.columns if isinstance(one, str) or one.derive is None]
    names = [repr(one if isinstance(one, str) else one.name) for one in given]
    for column in range(nodes.shape[2]):
        if prepared.kind.per_node:
            views = {"": (nodes[..., column][mask], data.answers[mask])}
        else:
            rows = range(min(int(data.problems.sizes.min()), ROWS_TRIED))
            views = {f" of object {row}": (nodes[:, row, column], data.answers) for row in rows}
        for where, (values, answers) in views.items():
            if len(values) >= 100 and _predictable(prepared.kind, values, answers) > GIVEN_AWAY:
                return Finding(
                    "warning",
                    "leak",
                    f"column {names[column] if names else column}{where} gives the answer away",
                    "the answer was left among the inputs, or the objects are sorted",
                    example(values=values[:6], answers=answers[:6]),
                )
    return None


def _predictable(kind: Answer, values: Array, answers: Array) -> float:
    """How well one half's answers follow from the other half's nearest values, or from a line."""
    values, answers, half = values.astype(float), answers.astype(float), len(values) // 2
    order = np.argsort(values[:half])
    nearest = order[np.searchsorted(values[:half][order], values[half:]).clip(max=half - 1)]
    guesses = [answers[nearest]]
    if values.std():
        guesses.append(np.polyval(np.polyfit(values, answers, 1), values[half:]).round(6))
    return max(float(is_correct(kind, guess, answers[half:]).mean()) for guess in guesses)
