"""What the traces of a training set are like: the units of their numbers, and their lengths."""

from collections.abc import Iterator, Mapping

import numpy as np

from reasoning_bench.contracts.feature import Feature
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.hints import Column
from reasoning_bench.contracts.problems import Problems, padded_to
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.data.columns import ColumnCode
from reasoning_bench.data.traces import Traces, required_trace_kinds, traces_of

PROBLEMS_FITTED = 256  # the first of the training set
VALUES_FITTED = 10_000  # about this many of each problem's numbers
# The steps are taken to grow at least as the size does, and at most as its square.
LEAST_GROWTH = 1.0
MOST_GROWTH = 2.0


def fit_tracing(task: Task, train: Problems, recipe: Recipe) -> Tracing | None:
    """Look at the first traces of a training set, if the recipe asks for traces at all."""
    if recipe.traces == "none":
        return None
    kinds = required_trace_kinds(task)
    problems = train[:PROBLEMS_FITTED]
    steps = []
    numbers: dict[str, list[Array]] = {name: [] for name, kind in kinds.items() if kind.continuous}
    for traces in one_by_one(task, problems):
        steps.append(max(1, int(traces.steps[0])))
        for name in numbers:
            values = traces.values[name][traces.scored[name]]
            numbers[name].append(values[:: 1 + len(values) // VALUES_FITTED].copy())

    units = {}
    for name, parts in numbers.items():
        values = np.concatenate(parts)
        (units[name],) = ColumnCode.fit(Column(name), values).describe(values)
    return Tracing(
        kinds=kinds,
        units=units,
        fed=recipe.traces == "fed",
        weight=recipe.trace_weight,
        teacher_forcing=recipe.teacher_forcing,
        true_steps=recipe.true_steps,
        objects=int(problems.sizes.max()),
        longest=max(steps),
        growth=_growth(problems.sizes, np.array(steps)),
    )


def one_by_one(task: Task, problems: Problems) -> Iterator[Traces]:
    """Yield the trace of each problem alone, without padding."""
    for index in range(len(problems)):
        yield traces_of(task, padded_to(problems[index : index + 1]))


def standardised(traces: Traces, units: Mapping[str, Feature]) -> dict[str, Array]:
    """Give each variable's values as networks learn them."""
    values = dict(traces.values)
    for name, unit in units.items():
        scaled = (values[name] - unit.centre) / unit.scale
        values[name] = np.where(traces.scored[name], scaled, 0).astype(np.float32)
    return values


def _growth(sizes: Array, steps: Array) -> float:
    """Fit the power of the size by which the steps grow. Like sizes cannot show it."""
    if sizes.max() < 2 * sizes.min():
        return MOST_GROWTH
    slope, _ = np.polyfit(np.log(sizes), np.log(steps), 1)
    return round(float(np.clip(slope, LEAST_GROWTH, MOST_GROWTH)), 2)
