"""Every hash that decides whether a stored cell is reused.

A recipe key, a hint or a field of an answer kind counts only where it departs from its default, so
one that is added later changes no hash until somebody sets it.
"""

import hashlib
import json
from dataclasses import asdict

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe, departures
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import SPLITS, Dataset
from reasoning_bench.data.encoding import Encoding, derived_values
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.plugins.configured import ConfiguredPlugin
from reasoning_bench.plugins.fingerprint import fingerprint
from reasoning_bench.specs.parameters import as_json, values_of

# Raise it when a change to the core alters what training gives.
TRAINING_VERSION = 1


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(as_json(parts), sort_keys=True).encode()).hexdigest()


def of_task(task: Task, example: Labelled) -> str:
    """A task's code, parameters and first problems."""
    code = fingerprint(type(task))
    return digest(task.name, task.version, values_of(task), code, example.digest())


def of_encoding(example: Labelled, kind: Answer, hints: Hints) -> str:
    """What networks see of a task. It is the same for every seed."""
    encoding = Encoding.fit(example, kind, hints)
    encoding.shape({"train": example}, hints)  # refuses hints that do not fit the data
    codes = [  # rounded, as the last bits of a mean may differ between processors
        (code.name, f"{code.centre:.6g} {code.scale:.6g}", code.categories)
        for code in (*encoding.nodes, *(encoding.edges or ()))
    ]
    derived = derived_values(example.problems, hints)
    values = [hashlib.sha256(x.astype("<f4").tobytes()).hexdigest() for x in derived]
    facts = {key: x for key, x in departures(Hints, vars(hints)).items() if "columns" not in key}
    return digest(example.digest(), repr(kind), codes, values, facts)


def of_data(dataset: Dataset) -> str:
    """The three ordinary splits, as drawn."""
    parts = [repr(dataset.kind), *(dataset.splits[name].digest() for name in SPLITS)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def of_data_request(task: str, recipe: Recipe, seed: int) -> str:
    """All that decides the ordinary splits, known without drawing them. `task` is `of_task`."""
    sizes = recipe.train_size, recipe.validation_size, recipe.test_size, recipe.overlap
    return digest(TRAINING_VERSION, task, sizes, seed)


def of_split_request(task: str, recipe: Recipe, seed: int) -> str:
    """The same for a harder split."""
    return digest(task, recipe.harder_size, seed)


def of_pairing(
    task: ConfiguredPlugin[Task],
    encoding: str,
    architecture: ConfiguredPlugin[Architecture],
    recipe: Recipe,
) -> str:
    """A cell, ignoring its seed."""
    return digest(
        TRAINING_VERSION,
        (task.name, task.plugin.version, task.parameters, encoding),
        (architecture.name, architecture.parameters, fingerprint(type(architecture.plugin))),
        departures(Recipe, asdict(recipe)) | {"harder_size": None},
    )


def of_cell(pairing: str, seed: int, data: str) -> str:
    return digest(pairing, seed, data)
