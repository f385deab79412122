"""From an algorithm that yields its state as it goes, to a task's answer and to its trace."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
State = Mapping[str, Any]


def last(states: Iterable[T]) -> T:
    """Run an algorithm to its end, and give its last state."""
    (state,) = deque(states, maxlen=1)
    return state


def after_the_start(states: Iterator[State]) -> Iterator[State]:
    """Leave out the state before the first step, unless no step follows it."""
    start = next(states)
    yield next(states, start)
    yield from states


def step_by_step(variables: Mapping[str, Iterable[Any]]) -> Iterator[State]:
    """Turn each variable's values at all the steps into a state for each step."""
    for values in zip(*variables.values(), strict=True):
        yield dict(zip(variables, values, strict=True))


def with_reached(states: Iterable[State]) -> Iterator[State]:
    """Add the variable `reached`, which is true where `distance` is finite."""
    for state in states:
        yield {**state, "reached": np.isfinite(state["distance"])}
