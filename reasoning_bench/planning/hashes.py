"""The hashes of a task's data, by which a stored cell is known to have seen the same.

A hint or a field of an answer kind counts only where it departs from its default, so one that is
added later changes no hash until somebody sets it.
"""

import hashlib
from collections.abc import Mapping
from typing import Literal

import numpy as np

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe, departures
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import SPLITS, Dataset
from reasoning_bench.data.encoding import Encoding, derived_values
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.data.traces import required_trace_kinds
from reasoning_bench.data.tracing import one_by_one
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.plugins.fingerprint import fingerprint
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.folder import DataHashes
from reasoning_bench.store.spec import TRAINING_VERSION
from reasoning_bench.training.judge import metric_of


def of_task(task: Task, parameters: Mapping[str, object], examples: Labelled) -> str:
    """Hash a task's declarations and its example problems, and its source if it is a user's."""
    names = task.dataset_splits()
    own_splits = None if names is None else digest([str(name) for name in names])
    parts = [task.name, task.version, parameters, _code(task), examples.digest(), own_splits]
    judge = _judge(task)
    if judge:  # a harder split is scored again when its task's judge changes
        parts.append(judge)
    return digest(*parts)


def of_encoded(split: Labelled, hints: Hints) -> str:
    """Hash what networks would see of some problems, were they the training set."""
    encoding = Encoding.fit(split, hints)
    encoding.shape({"train": split}, hints)  # refuses hints that do not fit the data
    codes = []
    for code in (*encoding.nodes, *(encoding.edges or ()), *(encoding.context or ())):
        # Rounded, as the last bits of a mean may differ between processors.
        codes.append((code.name, f"{code.centre:.6g} {code.scale:.6g}", code.categories))
    columns = (*hints.columns, *hints.edge_columns, *hints.context_columns)
    declared = [column.encoding for column in columns if not isinstance(column, str)]
    set_hints = departures(Hints, vars(hints))
    facts = {key: value for key, value in set_hints.items() if "columns" not in key}
    return digest(split.digest(), repr(split.kinds), codes, declared, _derived(split, hints), facts)


def of_data(task: Task, dataset: Dataset) -> DataHashes:
    """Hash the ordinary splits twice: as they are drawn, and as they are encoded and judged."""
    first, *others = [dataset.splits[name] for name in SPLITS]
    words = [repr(as_given(first.kinds))]
    words += [split.digest() for split in (first, *others)]
    drawn = hashlib.sha256(" ".join(words).encode()).hexdigest()

    hints = task.hints()
    encoded: list[object] = [of_encoded(first, hints), [_derived(split, hints) for split in others]]
    # Format 2 took the range from all three splits, and its cells hold where that is the same.
    sizes = np.concatenate([split.problems.sizes for split in (first, *others)])
    if dataset.size_range != (sizes.min(), sizes.max()):
        encoded.append(dataset.size_range)
    return DataHashes(data=drawn, inputs=digest(encoded, _judge(task)))


def of_examples_and_judge(examples_hash: str, task: Task) -> str:
    """Hash a task's encoded examples with its way of scoring. All its seeds have them in common."""
    return digest(examples_hash, _judge(task))


def of_traces(task: Task, examples: Labelled) -> str:
    """Hash the traces of a task's example problems, and its source if it is a user's."""
    values = hashlib.sha256()
    for traces in one_by_one(task, examples.problems):
        for name, scored in traces.scored.items():
            # In float32, as the last bits of a sum may differ between processors.
            values.update(traces.values[name].astype("<f4").tobytes() + scored.tobytes())
    return digest(repr(required_trace_kinds(task)), values.hexdigest(), _code(task))


def of_data_request(task_hash: str, examples_hash: str, recipe: Recipe, seed: int) -> str:
    """Hash all that decides the ordinary splits, without drawing them."""
    sizes = recipe.train_size, recipe.validation_size, recipe.test_size, recipe.overlap
    return digest(TRAINING_VERSION, task_hash, examples_hash, sizes, seed)


def of_split_request(task_hash: str, problems: int, seed: int) -> str:
    """Hash all that decides a harder split, without drawing it."""
    return digest(task_hash, problems, seed)


def of_split(request: str, split: Labelled, hints: Hints) -> str:
    """Hash a harder split whose task may draw on more than its source shows."""
    return digest(request, split.digest(), _derived(split, hints), hints.steps)


def _judge(task: Task) -> str | Literal[False]:
    """Hash how a task scores predictions. Stored keys hold False if it goes by its labels.

    Release 0.2.0 scored a task with `accepts` by its labels, and hashed the code without the name.
    So its cells of such a task have other keys, and are not reused.
    """
    metric = metric_of(task)
    if metric is None:
        return False
    return digest(metric, _code(task))


def _code(task: Task) -> str:
    """Hash the source of a user's task. A built-in raises its version when it changes."""
    return "" if is_built_in(task) else fingerprint(type(task))


def _derived(split: Labelled, hints: Hints) -> list[str]:
    columns = derived_values(split.problems, hints)
    return [hashlib.sha256(values.astype("<f4").tobytes()).hexdigest() for values in columns]
