"""Every hash that decides whether a stored cell is reused.

A recipe key, a hint or a field of an answer kind counts only where it departs from its default, so
one that is added later changes no hash until somebody sets it.
"""

import hashlib
from dataclasses import asdict

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe, departures
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import SPLITS, Dataset
from reasoning_bench.data.encoding import Encoding, derived_values
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.data.task_calls import defines
from reasoning_bench.plugins.configured import ConfiguredPlugin
from reasoning_bench.plugins.fingerprint import fingerprint
from reasoning_bench.specs.parameters import digest, values_of
from reasoning_bench.store.record import Behaviour

# Raise it when a change to the core alters what training gives.
TRAINING_VERSION = 2


def of_task(task: Task, example: Labelled) -> str:
    """A task's code, parameters and first problems."""
    code = fingerprint(type(task))
    own = [] if (names := task.dataset_splits()) is None else [digest(list(map(str, names)))]
    return digest(task.name, task.version, values_of(task), code, example.digest(), *own)


def of_encoding(example: Labelled, hints: Hints) -> str:
    """What networks see of a task. It is the same for every seed."""
    encoding = Encoding.fit(example, hints)
    encoding.shape({"train": example}, hints)  # refuses hints that do not fit the data
    codes = [  # rounded, as the last bits of a mean may differ between processors
        (code.name, f"{code.centre:.6g} {code.scale:.6g}", code.categories)
        for code in (*encoding.nodes, *(encoding.edges or ()), *(encoding.context or ()))
    ]
    columns = (*hints.columns, *hints.edge_columns, *hints.context_columns)
    declared = [one.encoding for one in columns if not isinstance(one, str)]
    facts = {key: x for key, x in departures(Hints, vars(hints)).items() if "columns" not in key}
    return digest(
        example.digest(), repr(example.kinds), codes, declared, _derived(example, hints), facts
    )


def of_data(task: Task, dataset: Dataset) -> str:
    """Two hashes of the ordinary splits: as they are drawn, and as they are encoded and judged."""
    splits = [dataset.splits[name] for name in SPLITS]
    drawn = " ".join([repr(as_given(splits[0].kinds)), *(split.digest() for split in splits)])
    hints = task.hints()
    encoded = of_encoding(splits[0], hints), [_derived(split, hints) for split in splits[1:]]
    judge = defines(task, "accepts") and fingerprint(type(task))
    return f"{hashlib.sha256(drawn.encode()).hexdigest()} {digest(encoded, judge)}"


def _derived(data: Labelled, hints: Hints) -> list[str]:
    values = derived_values(data.problems, hints)
    return [hashlib.sha256(x.astype("<f4").tobytes()).hexdigest() for x in values]


def of_data_request(task: str, recipe: Recipe, seed: int) -> str:
    """All that decides the ordinary splits, known without drawing them. `task` is `of_task`."""
    sizes = recipe.train_size, recipe.validation_size, recipe.test_size, recipe.overlap
    return digest(TRAINING_VERSION, task, sizes, seed)


def of_split_request(task: str, recipe: Recipe, seed: int) -> str:
    """The same for a harder split."""
    return digest(task, recipe.harder_size, seed)


def of_split(request: str, split: Labelled, hints: Hints) -> str:
    """A harder split whose task may draw on more than its source shows."""
    return digest(request, split.digest(), _derived(split, hints), hints.steps)


def of_pairing(
    task: ConfiguredPlugin[Task],
    encoding: str,
    architecture: ConfiguredPlugin[Architecture],
    recipe: Recipe,
    behaviour: Behaviour | None,
) -> str:
    """A cell, ignoring its seed."""
    # Few digits, so that another processor nearly always agrees. If not, the cell trains again.
    does = behaviour and (behaviour.structure, [f"{round(x, 7):.3g}" for x in behaviour.numbers])
    return digest(
        TRAINING_VERSION,
        (task.name, task.plugin.version, task.parameters, encoding),
        (architecture.name, architecture.parameters, architecture.code, does),
        departures(Recipe, asdict(recipe)) | {"harder_size": None},
    )


def of_predictions(task: ConfiguredPlugin[Task], name: str) -> str:
    """In place of `of_pairing`, for a model that was trained elsewhere."""
    return digest("elsewhere", task.name, task.plugin.version, task.parameters, name)


def of_cell(pairing: str, seed: int, data: str) -> str:
    return digest(pairing, seed, data)
