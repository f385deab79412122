"""Asking a task for its declarations and its problems, and checking what comes back."""

import hashlib
import re
from collections.abc import Iterable, Mapping

import numpy as np

from reasoning_bench import machine
from reasoning_bench.contracts.answers import UNNAMED, Answer, Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.validation import checked
from reasoning_bench.errors import InputError, blamed_on

EXAMPLE_BYTES = 2**20  # the limit of `example_problems`
# A draw that would be larger is cut down. The limits decide the data, so no machine changes them.
MOST_DRAW_BYTES = 2**29
CUT_DRAW_BYTES = 2**24
# A cell holds its data three times over: raw in the main process, raw and encoded in its worker.
COPIES = 3
ENCODED_BYTES = 4  # for each value, as a float32


def stream(seed: int, *keys: str | int) -> np.random.Generator:
    """Make a random stream that is independent of every other seed's and key's."""
    spawn_key = []
    for key in keys:
        key_hash = hashlib.sha256(str(key).encode()).digest()
        spawn_key.append(int.from_bytes(key_hash[:4]))
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))


def defines(task: Task, method: str) -> bool:
    """Tell whether a task overrides one of the optional methods of `Task`."""
    return getattr(type(task), method) is not getattr(Task, method)


def kinds_of(task: Task) -> Kinds:
    """Ask a task for the kinds of its outputs, and give them by name."""
    with blamed_on(f"task {task.name!r}"):
        declared = task.answer()
        kinds = dict(declared) if isinstance(declared, Mapping) else {UNNAMED: declared}
        if not kinds or not all(isinstance(kind, Answer) for kind in kinds.values()):
            raise InputError(
                "answer() must return rb.Classes(n), rb.Number(), rb.Pointer() or rb.Mask(), or a "
                f"mapping of names to those, not {declared!r}"
            )
        refuse_odd_names(kinds, "an output")
        return kinds


def refuse_odd_names(names: Iterable[object], owner: str) -> None:
    """Refuse a name that could not be part of an array's name in a file."""
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name)):
            raise InputError(f"{owner}'s name is letters, digits, _ and -, not {name!r}")


def hints_of(task: Task) -> Hints:
    """Ask a task for its hints."""
    with blamed_on(f"task {task.name!r}"):
        hints: object = task.hints()
        if not isinstance(hints, Hints):
            raise InputError(f"hints() must return rb.Hints(...), not {hints!r}")
        return hints


def sample(task: Task, rng: np.random.Generator, count: int) -> Labelled:
    """Ask a task to draw problems and their answers."""
    kinds = kinds_of(task)
    with blamed_on(f"task {task.name!r}"):
        return checked(task.sample(rng, count), kinds, count)


def fixed_data(task: Task) -> Labelled | None:
    """Ask a task for its fixed data set. None if it samples."""
    kinds = kinds_of(task)
    with blamed_on(f"task {task.name!r}"):
        whole = task.dataset()
        if whole is None:
            return None
        return checked(whole, kinds)


def example_problems(task: Task, problems: int) -> Labelled:
    """Draw a few problems, the same for every seed, or give all of a fixed data set.

    It also refuses, before anything large is allocated, if `problems` of them would not fit.
    """
    whole = fixed_data(task)
    if whole is not None:
        return whole
    first = _draw_examples(task, 1)
    memory_needed(task.name, first, problems)
    count = min(task.problems_per_plan, 1 + EXAMPLE_BYTES // first.nbytes())
    examples = first if count == 1 else _draw_examples(task, count)
    memory_needed(task.name, examples, problems)
    return examples


def problems_per_draw(task: Task, problems: int) -> int:
    """Choose how many problems to ask `sample` for at a time, from the size of one.

    It also refuses, before anything large is allocated, if `problems` of them would not fit.
    """
    if task.problems_per_draw == 1:
        return 1
    first = _draw_examples(task, 1)
    memory_needed(task.name, first, problems)
    if task.problems_per_draw * first.nbytes() <= MOST_DRAW_BYTES:
        return task.problems_per_draw
    return max(1, CUT_DRAW_BYTES // first.nbytes())


def _draw_examples(task: Task, count: int) -> Labelled:
    # These problems are part of a task's identity, so the stream's key cannot change.
    return sample(task, stream(0, task.name, "probe"), count)


def memory_needed(name: str, example: Labelled, problems: int) -> int:
    """Estimate the bytes that a cell needs for this many problems like those of `example`.

    Raises:
        InputError: If the machine has less. It names the task by `name`.
    """
    values = sum(array.size for array in example.arrays().values())
    example_bytes = max(example.nbytes(), ENCODED_BYTES * values)
    needed = COPIES * example_bytes * problems // max(1, len(example))
    available = machine.memory()
    if needed <= available:
        return needed

    largest = f"{example.problems.nodes.shape[1]:,} objects"
    if example.problems.edges is not None:
        largest += f", {example.problems.edges.shape[1]:,} edges"
    raise InputError(
        f"task {name!r}: {problems:,} problems, each padded to the largest ({largest}), "
        f"need about {needed / 1e9:,.0f} GB, but this machine has {available / 1e9:,.0f} GB. "
        "Ask for fewer or smaller problems."
    )
