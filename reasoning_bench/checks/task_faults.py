"""Faults of a task. Each function returns the smallest example of its fault that it finds."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from reasoning_bench.checks.findings import Finding, example
from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.problems import Array, Problem, Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled, as_given, join
from reasoning_bench.data.repeats import contradicts, first_copies
from reasoning_bench.data.task_calls import defines, fixed_data, hints_of, kinds_of, sample, stream
from reasoning_bench.data.validation import by_name, checked
from reasoning_bench.errors import InputError, describe
from reasoning_bench.specs.parameters import typed_values, values_of

SOLVING_SECONDS = 1.5  # for each check that calls the slow solver
MOST_SOLVED = 1_000
Fault = Callable[[Task], Finding | None]


def draw_some(task: Task, chunks: int = 1) -> Labelled:
    rngs = (stream(0, "check", index) for index in range(chunks))
    return fixed_data(task) or join([sample(task, rng, task.problems_per_draw) for rng in rngs])


def malformed(task: Task) -> Finding | None:
    """Wrong shapes, counts or types, values that are not finite or not allowed, or an exception."""
    kinds = kinds_of(task)
    for count in (1, 2, 7, task.problems_per_draw):
        drawn, call = None, "dataset()"
        try:
            if (drawn := task.dataset()) is not None:
                checked(drawn, kinds)
                return None
            call = f"sample(rng, {count})"
            checked(drawn := task.sample(stream(0, "check", 0), count), kinds, count)
        except Exception as error:
            message = describe(error)
            shown = _problem_named_in(message, drawn) or f"call: {call}"
            return Finding("fault", "malformed", message, _cause_of(message), shown)
    return None


def unrepeatable(task: Task) -> Finding | None:
    if fixed_data(task) is not None:
        return None
    for count in (1, 200):
        first, again, other = (sample(task, stream(seed, "check"), count) for seed in (0, 0, 1))
        if first.digest() != again.digest():
            index = next((i for i in range(count) if _row(first, i) != _row(again, i)), 0)
            return Finding(
                "fault",
                "unrepeatable",
                "the same seed gives different data",
                "sample() uses np.random or random, or keeps state; draw everything from rng",
                f"{_row(first, index)}\nand then\n{_row(again, index)}",
            )
    if first.digest() == other.digest():
        cause = "sample() ignores rng, perhaps for a generator with a fixed seed"
        return Finding(
            "fault", "unrepeatable", "different seeds give the same data", cause, _row(first, 0)
        )
    return None


def unlike_solver(task: Task) -> Finding | None:
    for problem, answer in _solvable(task):
        try:
            solved = task.solve(problem)
        except Exception as error:
            cause = "solve() gets one problem without padding: nodes [objects, features]"
            return Finding(
                "fault", "solver", f"solve() raises {describe(error)}", cause, example(problem)
            )
        if defines(task, "accepts") and not task.accepts(problem, as_given(answer)):
            cause = "accepts() is too strict, or sample() has a bug"
            return Finding(
                "fault",
                "solver",
                "accepts() refuses the answer of sample()",
                cause,
                example(problem, sample_says=as_given(answer)),
            )
        if not _agree(task, problem, solved, answer):
            return Finding(
                "fault",
                "solver",
                "sample() and solve() disagree",
                "one of them has a bug, such as an off-by-one, or padding counted as data",
                example(problem, sample_says=as_given(answer), solve_says=solved),
            )
    return None


def order_dependent(task: Task) -> Finding | None:
    if hints_of(task).ordered:
        return None
    for problem, before, order, after in chain(_shuffled_draws(task), _shuffled_solutions(task)):
        if not _agree(
            task, _reordered(problem, order), after, _moved(kinds_of(task), before, order)
        ):
            return Finding(
                "fault",
                "order",
                "the answer changes when the objects are shuffled",
                "a tie is settled by position, so draw such problems again; or order is meant to "
                "matter, so say rb.Hints(ordered=True)",
                example(problem, answer=as_given(before), new_order=order, new_answer=after),
            )
    return None


def ambiguous(task: Task) -> Finding | None:
    if defines(task, "accepts"):
        return None
    data = draw_some(task, 4)
    twins, as_numbered = (
        first_copies(data, ordered) for ordered in (bool(hints_of(task).ordered), True)
    )
    differing = contradicts(data, twins)
    for name, kind in data.kinds.items():  # in the same order, each single answer can be compared
        same = kind.is_right(data.outputs[name], data.outputs[name][as_numbered])
        unlike = ~same.reshape(len(data), -1).all(axis=1) & (kind.per != "edge")
        twins, differing = np.where(unlike, as_numbered, twins), differing | unlike
    for index in _smallest_first(data.problems, np.flatnonzero(differing))[:1]:
        return Finding(
            "fault",
            "ambiguous",
            "the same problem comes with different answers",
            "the answer depends on something that the problem does not hold: noise, a hidden "
            "value, or the order of the objects",
            f"{_row(data, twins[index])}\nand\n{_row(data, index)}",
        )
    return None


def shrunk(task: Task, fault: Fault, found: Finding) -> Finding:
    """The same fault with a shorter example, if smaller whole-number parameters show it too."""
    changes: dict[str, int] = {}
    deadline = time.monotonic() + 2 * SOLVING_SECONDS
    for name, value in values_of(task).items():
        for smaller in (2, 3, 5) if type(value) is int else ():
            if smaller >= value or time.monotonic() > deadline:
                break
            try:
                values = typed_values(type(task), {**changes, name: smaller})
                again = fault(replace(task, **values))  # type: ignore[type-var]
            except Exception:  # these parameters do not suit the task
                continue
            if (
                again
                and again.cause == found.cause
                and len(again.example) < 0.8 * len(found.example)
            ):
                changes[name], found = smaller, again
                break
    spec = ",".join(f"{name}={value}" for name, value in changes.items())
    return replace(found, example=f"with {spec}\n{found.example}") if changes else found


def _solvable(task: Task) -> Iterator[tuple[Problem, Any]]:
    if not defines(task, "solve"):
        return
    data, deadline = draw_some(task), time.monotonic() + SOLVING_SECONDS
    for index in _smallest_first(data.problems, np.arange(min(len(data), MOST_SOLVED))):
        yield data.problems[index], data.answer(index)
        if time.monotonic() > deadline:
            return


def _shuffled_solutions(task: Task) -> Iterator[tuple[Problem, Any, Array, Any]]:
    rng = stream(0, "check", "orders")
    for problem, _ in _solvable(task):
        before, size = by_name(task.solve(problem), kinds_of(task)), len(problem.nodes)
        for order in (np.arange(size)[::-1], rng.permutation(size)):
            yield problem, before, order, task.solve(_reordered(problem, order))


def _shuffled_draws(task: Task) -> Iterator[tuple[Problem, Any, Array, Any]]:
    """Without a solver, the generator itself can be made to label a problem in a second order."""
    if fixed_data(task) is not None:
        return
    plain = sample(task, stream(0, "check"), task.problems_per_draw)
    objects = plain.problems.nodes.shape[1]
    try:
        mirrored = sample(
            task, _Mirror(stream(0, "check").bit_generator, objects), task.problems_per_draw
        )
    except InputError:
        return
    if plain.problems.edges is None:
        for index in _smallest_first(plain.problems, np.arange(len(plain))):
            problem = plain.problems[index]
            other = mirrored.problems[index]
            if np.array_equal(problem.nodes[::-1], other.nodes) and np.all(
                problem.context == other.context
            ):
                order = np.arange(len(problem.nodes))[::-1]
                yield problem, plain.answer(index), order, as_given(mirrored.answer(index))


class _Mirror(np.random.Generator):
    """Draws what the plain generator draws, but reversed along the axis of the objects."""

    def __init__(self, bits: np.random.BitGenerator, objects: int) -> None:
        super().__init__(bits)
        plain = np.random.Generator(bits)

        def mirrored(method: Callable[..., Any]) -> Callable[..., Any]:
            def draw(*args: Any, **kwargs: Any) -> Any:
                drawn = method(*args, **kwargs)
                axes = [axis for axis, size in enumerate(np.shape(drawn)[:2]) if size == objects]
                return np.flip(drawn, axes[0]).copy() if axes else drawn

            return draw

        for name in ("integers", "random", "uniform", "normal", "standard_normal", "choice"):
            setattr(self, name, mirrored(getattr(plain, name)))


def _reordered(problem: Problem, order: Array) -> Problem:
    """The edges are reversed too, as their order is no less arbitrary."""
    if problem.edges is None or problem.edge_features is None:
        return replace(problem, nodes=problem.nodes[order])
    edges = np.argsort(order)[problem.edges][::-1]
    return Problem(problem.nodes[order], edges, problem.edge_features[::-1].copy(), problem.context)


def _moved(kinds: Kinds, answer: dict[str, Any], order: Array) -> dict[str, Any]:
    """The answer to `_reordered(problem, order)`."""
    moved = {}
    for name, kind in kinds.items():
        values = np.ma.asarray(answer[name])
        values = np.ma.array(kind.renumbered(values.filled(0), np.argsort(order)), mask=values.mask)
        for dimension, axis in enumerate(kind.axes):
            values = values.take(order, dimension) if axis == "node" else np.flip(values, dimension)
        moved[name] = values
    return moved


def _agree(task: Task, problem: Problem, given: Any, truth: dict[str, Any]) -> bool:
    """Whether an answer, in the form that `solve` gives, is right wherever `truth` is scored."""
    kinds = kinds_of(task)
    try:
        outputs: dict[str, Any] = {
            name: np.ma.asarray(x, float) for name, x in by_name(given, kinds).items()
        }
    except (TypeError, ValueError):
        return False
    if any(outputs[name].shape != np.shape(truth[name]) for name in kinds):
        return False
    if defines(task, "accepts"):
        return bool(
            task.accepts(
                problem, as_given({k: np.asarray(x) for k, x in by_name(given, kinds).items()})
            )
        )
    return all(
        (
            kind.is_right(outputs[name].filled(np.nan), np.ma.getdata(truth[name]))
            | np.ma.getmask(truth[name])
        ).all()
        for name, kind in kinds.items()
    )


def _row(data: Labelled, index: int) -> str:
    return example(data.problems[index], answer=as_given(data.answer(index)))


def _smallest_first(problems: Problems, rows: Array) -> list[int]:
    sizes = problems.sizes + (0 if problems.edge_counts is None else problems.edge_counts)
    return [int(row) for row in rows[np.argsort(sizes[rows], kind="stable")]]


def _problem_named_in(message: str, drawn: Any) -> str | None:
    """The example, if the fault lies in one problem and not in the arrays' shapes."""
    try:
        (problems, answers), index = drawn, int(re.findall(r"problem (\d+)", message)[0])
        named = answers if isinstance(answers, Mapping) else {"answer": answers}
        return example(problems[index], **{name: x[index] for name, x in named.items()})
    except (AttributeError, LookupError, TypeError, ValueError):
        return None


def _cause_of(message: str) -> str:
    causes = {
        "must be finite": "a division by zero, or infinity standing for 'no answer'",
        "allows the whole numbers": "classes count from 0: the answer n needs Classes(n + 1)",
        "a Pointer must": "objects count from 0; mask an answer that points nowhere with numpy.ma",
        "missing node": "nodes counted from 1, or padding among the edges without edge_counts",
        "were asked for": "problems are filtered out and not drawn again, or count is ignored",
    }
    usual = "sample() must return (rb.Problems(nodes [count, objects, features]), answers [count])"
    crashed = "see the line that the message names" if ", line " in message else usual
    return next((cause for sign, cause in causes.items() if sign in message), crashed)
