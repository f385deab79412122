"""Asking a task for its declarations and its problems, and checking what comes back."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from reasoning_bench import machine
from reasoning_bench.contracts.answers import UNNAMED, Answer, Kinds
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.validation import checked
from reasoning_bench.errors import InputError, blamed_on

PROBE_PROBLEMS, PROBE_BYTES = 256, 2**20
# A cell holds its data three times over: raw in the main process, raw and encoded in its worker.
COPIES = 3


def stream(seed: int, *keys: str | int) -> np.random.Generator:
    """A random stream that is independent of every other seed's and key's."""
    words = [int.from_bytes(hashlib.sha256(str(key).encode()).digest()[:4]) for key in keys]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=words))


def kinds_of(task: Task) -> Kinds:
    with blamed_on(f"task {task.name!r}"):
        declared: object = task.answer()
        kinds: dict[Any, Any] = (
            dict(declared) if isinstance(declared, Mapping) else {UNNAMED: declared}
        )
        if not kinds or not all(isinstance(kind, Answer) for kind in kinds.values()):
            raise InputError(
                "answer() must return rb.Classes(n), rb.Number(), rb.Pointer() or rb.Mask(), or a "
                f"mapping of names to those, not {declared!r}"
            )
        for name in kinds:
            if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name)):
                raise InputError(f"an output's name is letters, digits, _ and -, not {name!r}")
        return kinds


def defines(task: Task, method: str) -> bool:
    return getattr(type(task), method) is not getattr(Task, method)


def hints_of(task: Task) -> Hints:
    with blamed_on(f"task {task.name!r}"):
        hints: object = task.hints()
        if not isinstance(hints, Hints):
            raise InputError(f"hints() must return rb.Hints(...), not {hints!r}")
        return hints


def sample(task: Task, rng: np.random.Generator, count: int) -> Labelled:
    """`task.sample`, checked."""
    kinds = kinds_of(task)
    with blamed_on(f"task {task.name!r}"):
        return checked(task.sample(rng, count), kinds, count)


def fixed_data(task: Task) -> Labelled | None:
    """All the problems of a task that has a fixed data set."""
    kinds = kinds_of(task)
    with blamed_on(f"task {task.name!r}"):
        whole = task.dataset()
        return None if whole is None else checked(whole, kinds)


def probe(task: Task, problems: int) -> Labelled:
    """A few problems, the same for every seed, or all of a fixed data set.

    It also refuses, before anything large is allocated, if `problems` of them would not fit.
    """
    if (whole := fixed_data(task)) is not None:
        return whole
    one = sample(task, stream(0, task.name, "probe"), 1)
    memory_needed(task.name, one, problems)
    count = min(PROBE_PROBLEMS, 1 + PROBE_BYTES // one.nbytes())
    few = sample(task, stream(0, task.name, "probe"), count)
    memory_needed(task.name, few, problems)
    return few


def memory_needed(name: str, example: Labelled, problems: int) -> int:
    """The bytes that a cell needs for this many problems, or an error if the machine lacks them."""
    values = sum(array.size for array in example.arrays().values())
    need = COPIES * max(example.nbytes(), 4 * values) * problems // max(1, len(example))
    if need > (limit := machine.memory()):
        edges = example.problems.edges
        largest = f"{example.problems.nodes.shape[1]:,} objects"
        largest += "" if edges is None else f", {edges.shape[1]:,} edges"
        raise InputError(
            f"task {name!r}: {problems:,} problems, each padded to the largest ({largest}), "
            f"need about {need / 1e9:,.0f} GB, but this machine has {limit / 1e9:,.0f} GB. "
            "Ask for fewer or smaller problems."
        )
    return need
