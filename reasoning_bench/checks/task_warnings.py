"""Signs that a task without faults would still make a poor benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reasoning_bench.checks.evidence import constants_in_words, example
from reasoning_bench.checks.findings import Finding, note, warning
from reasoning_bench.checks.task_problems import draw_many
from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.hints import Hints, raw_column_names
from reasoning_bench.contracts.problems import Array
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import draw
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.repeats import first_copies
from reasoning_bench.data.task_calls import fixed_data, hints_of
from reasoning_bench.errors import InputError
from reasoning_bench.training.baselines import baseline_of, constant_outputs
from reasoning_bench.training.judge import judge_of

MAX_BASELINE = 0.9  # the best that a constant answer may score
MAX_SCORE_OF_ONE_INPUT = 0.98  # the best that a guess from a single input value may score
MIN_ANSWERS = 100  # with fewer, a guess could score well by chance
OBJECTS_TRIED = 32
JUDGED_PROBLEMS = 100  # for the baseline of a task with `accepts` or a metric, which may be slow
SHORT_TRAIN_SIZE = 2_000


@dataclass(frozen=True)
class PossibleLeak:
    """One input value for each answer, from which that answer should not follow."""

    place: str  # in words, such as "column 'value' of object 0"
    kind: Answer
    values: Array  # [answers]
    answers: Array  # [answers]


def find_warnings(task: Task, recipe: Recipe) -> Iterator[Finding]:
    """Yield the warnings and notes about a task, given its default recipe."""
    data = draw_many(task)
    hints = hints_of(task)

    # Nearly constant answers follow from any column, so a leak would only repeat that warning.
    too_easy = _find_constant_output(data) or _find_high_baseline(data, task)
    if too_easy is None:
        too_easy = _find_leak(data, hints)
    if too_easy is not None:
        yield too_easy

    if fixed_data(task) is not None:
        yield from _try_splitting(task, recipe)
    elif _has_repeats(data, hints):
        # The share of training problems that is dropped depends only on the other splits' sizes.
        train_size = min(recipe.train_size, SHORT_TRAIN_SIZE)
        yield from _try_splitting(task, replace(recipe, train_size=train_size))


def _find_constant_output(data: Labelled) -> Finding | None:
    """Look for one among several outputs that never varies."""
    constant = constant_outputs(data)
    if not constant:
        return None
    cause = "every model gets it right, which narrows any gap; leave it out"
    return warning("constant", constants_in_words(constant), cause)


def _find_high_baseline(data: Labelled, task: Task) -> Finding | None:
    cause = "the answers are unbalanced, which leaves little room for a gap; draw them evenly"
    if judge_of(task) is not None:
        data = data.take(slice(JUDGED_PROBLEMS))
        cause = (
            "the task finds little wrong with a trivial answer, such as an empty set, which "
            "leaves little room for a gap; ask for more than that it breaks no rule"
        )
    baseline = baseline_of(data, task)
    if baseline > MAX_BASELINE:
        return warning("constant", f"a constant answer scores {baseline:.1%}", cause)
    return None


def _has_repeats(data: Labelled, hints: Hints) -> bool:
    distinct = np.unique(first_copies(data, ordered=bool(hints.ordered)))
    return len(distinct) < len(data)


def _try_splitting(task: Task, recipe: Recipe) -> list[Finding]:
    """Draw the splits as a run would, and report what keeping them apart does to them."""
    try:
        dataset = draw(task, recipe, 0)
    except InputError as error:
        cause = "widen the task, or give it a recipe with smaller splits"
        return [warning("few", f"with the default recipe, {error}", cause)]
    return [note("data", text, "a run says so too") for text in dataset.notes]


def _find_leak(data: Labelled, hints: Hints) -> Finding | None:
    for leak in _possible_leaks(data, hints):
        if len(leak.answers) >= MIN_ANSWERS and _score_of_guessing(leak) > MAX_SCORE_OF_ONE_INPUT:
            return warning(
                "leak",
                f"{leak.place} gives the answer away",
                cause="the answer was left among the inputs, or the objects are sorted",
                example=example(values=leak.values[:6], answers=leak.answers[:6]),
            )
    return None


def _possible_leaks(data: Labelled, hints: Hints) -> Iterator[PossibleLeak]:
    """Pair each column with each output: at the answer's own node, or at each of the first few."""
    nodes = data.problems.nodes  # [problems, objects, columns]
    objects_tried = min(int(data.problems.sizes.min()), OBJECTS_TRIED)
    for column, label in enumerate(_column_labels(hints, nodes.shape[2])):
        values = nodes[..., column]
        for name, kind in data.kinds.items():
            scored = data.scored(name)
            answers = data.outputs[name][scored]
            if kind.per == "node":
                yield PossibleLeak(label, kind, values[scored], answers)
            elif kind.per == "problem":
                for index in range(objects_tried):
                    place = f"{label} of object {index}"
                    yield PossibleLeak(place, kind, values[scored, index], answers)


def _column_labels(hints: Hints, columns: int) -> list[str]:
    """Name the columns of the raw data as the hints do, or else number them."""
    names = raw_column_names(hints)
    if not names:
        return [f"column {index}" for index in range(columns)]
    return [f"column {name!r}" for name in names]


def _score_of_guessing(leak: PossibleLeak) -> float:
    """Score the better of two guesses at the second half of the answers from their values."""
    values = leak.values.astype(float)
    answers = leak.answers.astype(float)
    half = len(values) // 2

    # One guess looks the value up in the first half, and takes the answer of the next one up.
    order = np.argsort(values[:half])
    positions = np.searchsorted(values[order], values[half:]).clip(max=half - 1)
    guesses = [answers[order[positions]]]

    # The other fits a straight line, which suits values that never come twice.
    if values.std() > 0:
        line = np.polyfit(values, answers, deg=1)
        guesses.append(np.polyval(line, values[half:]).round(6))

    scores = [leak.kind.is_right(guess, answers[half:]).mean() for guess in guesses]
    return float(max(scores))
