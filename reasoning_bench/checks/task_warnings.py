"""Signs that a sound task would still make a poor benchmark."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from reasoning_bench.checks.findings import Finding, example
from reasoning_bench.checks.task_faults import draw_some
from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.problems import Array
from reasoning_bench.data.draw import draw
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.repeats import first_copies
from reasoning_bench.data.task_calls import fixed_data
from reasoning_bench.errors import InputError
from reasoning_bench.planning.prepared_task import PreparedTask

TOO_CONSTANT = 0.9
GIVEN_AWAY = 0.98
ROWS_TRIED = 32


def warnings(prepared: PreparedTask) -> Iterator[Finding]:
    data = draw_some(prepared.task, 4)
    constant = data.baseline()
    if constant > TOO_CONSTANT:
        cause = "the answers are unbalanced, which leaves little room for a gap; draw them evenly"
        yield Finding("warning", "constant", f"a constant answer scores {constant:.1%}", cause)
    elif leak := _leak(prepared, data):
        yield leak
    repeats = len(np.unique(first_copies(data, bool(prepared.hints.ordered)))) < len(data)
    if not (repeats or fixed_data(prepared.task)):
        return
    # The share that is dropped depends on the other splits' sizes, and not on this one's.
    shorter = replace(prepared.recipe, train_size=min(prepared.recipe.train_size, 2_000))
    recipe = prepared.recipe if fixed_data(prepared.task) else shorter
    try:
        dataset = draw(prepared.task, recipe, 0)
    except InputError as error:
        cause = "widen the task, or give it a recipe with smaller splits"
        yield Finding("warning", "few", f"with the default recipe, {error}", cause)
    else:
        for note in dataset.notes:
            yield Finding("note", "data", note, "a run says so too")


def _leak(prepared: PreparedTask, data: Labelled) -> Finding | None:
    nodes = data.problems.nodes
    given = [one for one in prepared.hints.columns if isinstance(one, str) or one.derive is None]
    names = [repr(one if isinstance(one, str) else one.name) for one in given]
    for column, (name, kind) in product(range(nodes.shape[2]), data.kinds.items()):
        truth, scored, views = data.outputs[name], data.scored(name), {}
        if kind.per == "node":
            views = {"": (nodes[..., column][scored], truth[scored])}
        elif kind.per == "problem":
            rows = range(min(int(data.problems.sizes.min()), ROWS_TRIED))
            views = {
                f" of object {row}": (nodes[scored, row, column], truth[scored]) for row in rows
            }
        for where, (values, answers) in views.items():
            if len(values) >= 100 and _predictable(kind, values, answers) > GIVEN_AWAY:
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
    return max(float(kind.is_right(guess, answers[half:]).mean()) for guess in guesses)
