"""Asking a task for the steps of its algorithm, and checking what comes back.

Nothing here keeps a trace. Whoever needs some asks for those of a few problems at a time.
"""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts import fields
from reasoning_bench.contracts.answers import Answer, Kinds
from reasoning_bench.contracts.answers.base import RefusedAnswer
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problem, Problems
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.task_calls import defines, refuse_odd_names
from reasoning_bench.errors import InputError, blamed_on

# A trace is taken to be endless beyond the larger of these.
MOST_STEPS = 10_000
MOST_STEPS_PER_PAIR = 4
STEPS_CHECKED = 256  # at a time, as each needs a copy of its problem

# One problem's trace: for each variable [steps, *axes], in floats, and infinite where unscored.
States = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Traces:
    """The checked traces of some problems. Padding and what is not scored are zeros.

    Args:
        kinds: Each variable's kind, by name.
        steps: [problems], the number of steps of each.
        values: For each variable, [problems, steps, *axes].
        scored: The same, and true where a value is neither padding, masked nor infinite.
    """

    kinds: Kinds
    steps: Array
    values: dict[str, Array]
    scored: dict[str, Array]

    def states(self, problem: int) -> list[dict[str, Array]]:
        """List one problem's states, masked where they are not scored."""
        states = []
        for step in range(self.steps[problem]):
            state: dict[str, Array] = {}
            for name, values in self.values.items():
                is_scored = self.scored[name][problem, step]
                state[name] = np.ma.array(values[problem, step], mask=~is_scored)
            states.append(state)
        return states


def trace_kinds_of(task: Task) -> Kinds:
    """Ask a task for the kinds of its trace's variables. A task without traces has none."""
    if not inspect.isfunction(type(task).trace_kinds):  # it is a parameter of that name
        return {}
    with blamed_on(f"task {task.name!r}"):
        kinds: object = task.trace_kinds()
        if not isinstance(kinds, Mapping) or not all(isinstance(k, Answer) for k in kinds.values()):
            raise InputError(
                'trace_kinds() must map names to kinds, as in {"reached": rb.Mask(per="node")}, '
                f"not {kinds!r}"
            )
        refuse_odd_names(kinds, "a variable")
        if kinds and not defines(task, "trace"):
            raise InputError("it has trace_kinds(), so it must define trace(problem) too")
        return dict(kinds)


def required_trace_kinds(task: Task) -> Kinds:
    """Ask for the kinds of a task's trace, and refuse a task that has none."""
    kinds = trace_kinds_of(task)
    if not kinds:
        raise InputError(
            f"task {task.name!r} has no traces. A task gives them with trace_kinds() and "
            "trace(problem), and a file if it was exported with --set traces=decoded."
        )
    return kinds


def count_steps(task: Task, problems: Problems) -> Array:
    """Count the steps of each problem's trace, without keeping its states."""
    with blamed_on(f"the trace of task {task.name!r}"):
        return np.array([sum(1 for _ in _yielded(task, problem)) for problem in problems], int)


def traces_of(task: Task, problems: Problems, steps: int = 1) -> Traces:
    """Make and check the traces of some problems, padded as they are and to at least `steps`."""
    kinds = required_trace_kinds(task)
    lengths = {"node": problems.nodes.shape[1]}
    if problems.edges is not None:
        lengths["edge"] = problems.edges.shape[1]

    with blamed_on(f"the trace of task {task.name!r}"):
        refuse_edges_of_sets(kinds, problems)
        traces = [_states_of(task, kinds, problem) for problem in problems]
        counts = np.array([len(next(iter(states.values()))) for states in traces], int)
        longest = counts.max(initial=steps)
        values = {}
        scored = {}
        for name, kind in kinds.items():
            shape = (longest, *(lengths[axis] for axis in kind.axes))
            rows = [states[name] for states in traces]
            scored[name] = fields.pad([~np.isinf(row) for row in rows], shape, bool)
            padded = np.where(scored[name], fields.pad(rows, shape, float), 0)
            values[name] = _checked(name, kind, padded, scored[name], problems)
    return Traces(kinds, counts, values, scored)


def _yielded(task: Task, problem: Problem) -> Iterator[object]:
    """Pass on what a task yields, unless it goes on for ever."""
    objects = len(problem.nodes)
    most_steps = max(MOST_STEPS, MOST_STEPS_PER_PAIR * objects**2)
    states: object = task.trace(problem)
    if states is None or isinstance(states, Mapping):
        raise InputError("trace() must yield a state after each step, and not return one")
    for step, state in enumerate(states, start=1):  # type: ignore[var-annotated,arg-type]
        if step > most_steps:
            raise InputError(
                f"it does not end: it has over {most_steps:,} steps on {objects:,} objects"
            )
        yield state


def _states_of(task: Task, kinds: Kinds, problem: Problem) -> States:
    """Copy each state as it comes, since an algorithm may go on to change it in place."""
    lengths = {"node": len(problem.nodes)}
    if problem.edges is not None:
        lengths["edge"] = len(problem.edges)
    shapes = {name: tuple(lengths[axis] for axis in kind.axes) for name, kind in kinds.items()}

    rows: dict[str, list[Array]] = {name: [] for name in kinds}
    for step, state in enumerate(_yielded(task, problem), start=1):
        if not isinstance(state, Mapping) or state.keys() != kinds.keys():
            found = list(state) if isinstance(state, Mapping) else f"a {type(state).__name__}"
            raise InputError(f"step {step} yields {found}, but trace_kinds() has {list(kinds)}")
        for name, kind in kinds.items():
            row = _floats(state[name], name, step)
            if row.shape != shapes[name]:
                raise InputError(
                    f"at step {step}, {name!r} has the shape {list(row.shape)}, but one value for "
                    f"each {kind.per} makes {list(shapes[name])}"
                )
            rows[name].append(row)
    return {name: np.array(row).reshape(len(row), *shapes[name]) for name, row in rows.items()}


def _floats(value: object, name: str, step: int) -> Array:
    """Copy a variable's value, with infinity where it is masked."""
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.inf, value.data)
    try:
        return np.array(value, float)
    except (TypeError, ValueError):
        raise InputError(f"at step {step}, {name!r} must be numbers, not {value!r:.60}") from None


def _checked(name: str, kind: Answer, values: Array, scored: Array, problems: Problems) -> Array:
    """Check a variable [problems, steps, *axes] as its kind would check an answer at each step."""
    if np.isnan(values).any():
        _, step, *_ = np.argwhere(np.isnan(values))[0]
        raise InputError(f"at step {step + 1}, {name!r} holds NaN or None; mask what has no value")
    count, steps, *axes = values.shape
    owners = np.arange(count).repeat(steps)
    by_step = values.reshape(len(owners), *axes)
    scored = scored.reshape(by_step.shape)
    checked = []
    for first in range(0, len(owners), STEPS_CHECKED):
        rows = slice(first, first + STEPS_CHECKED)
        try:
            checked.append(kind.checked(by_step[rows], scored[rows], problems[owners[rows]]))
        except RefusedAnswer as refused:
            step = (first + refused.problem) % steps
            raise InputError(f"at step {step + 1}, {name!r} has {refused.fault}") from None
    return np.concatenate(checked).reshape(values.shape)


def refuse_edges_of_sets(kinds: Kinds, problems: Problems) -> None:
    """Refuse a variable about edges where there are none."""
    for name, kind in kinds.items():
        if kind.needs_edges and problems.edges is None:
            raise InputError(f"{name!r} is a {kind}, and these problems have no edges")
