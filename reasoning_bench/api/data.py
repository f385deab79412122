"""The functions that give a task's problems and score answers to them. They train nothing."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from reasoning_bench.api.arguments import lists_options, request_with_task
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.tracing import fit_tracing
from reasoning_bench.elsewhere import store_predictions
from reasoning_bench.errors import InputError
from reasoning_bench.exporting import export_split
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.options import FLAGS, Options
from reasoning_bench.planning.planner import Planner
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.stored import FolderCells
from reasoning_bench.training.own_loop import EncodedSplit

if TYPE_CHECKING:
    from torch_geometric.data import Data

logger = logging.getLogger(__name__)

DATA_OPTIONS = ("preset", "recipe", "config", "plugins", "tests", "test_sizes", "out")
SCORE_OPTIONS = (*DATA_OPTIONS, "reference")


@lists_options(SCORE_OPTIONS)
def score(
    task: object,
    predictions: object,
    name: str,
    *,
    split: str = "test",
    seed: int | str = 0,
    missing: str = "refuse",
    **options: Unpack[Options],
) -> Results:
    """Score answers that were made elsewhere, and store them as a cell.

    Args:
        task: A task, as `run` takes it.
        predictions: The answers to the split's problems, in their order: an array, a list, a
            mapping of named outputs, or the path of a file. For graphs, the tensor of a PyG
            batch will do too, or the graphs themselves.
        name: What tables call the model.
        split: The name of the split.
        seed: The seed with which the split was drawn.
        missing: With "wrong", a problem whose prediction is missing or malformed counts as wrong,
            and a note says how many there were. With "refuse", it is an error.

    Returns:
        That cell, and then the stored cells of its table.

    Example:
        >>> truth = rb.dataset("count", "test", preset="smoke").answers
        >>> results = rb.score("count", truth, "oracle", preset="smoke")
        >>> results.cells[0]["accuracy"]["test"]
        1.0
    """
    if options.get("dry_run"):
        raise InputError("score has no dry run, as it trains nothing; leave dry_run out")
    _name_unused_options("score", options, SCORE_OPTIONS)
    planner = Planner(request_with_task(task, None, options))
    chosen = OneSplit(planner.only_task(), split, seed)
    record = store_predictions(planner, chosen, predictions, name, missing)
    stored = FolderCells(planner.request.out)
    stored.write_page()
    return stored.beside_its_peers(record)


@lists_options(DATA_OPTIONS)
def dataset(
    task: object, split: str = "train", *, seed: int = 0, **options: Unpack[Options]
) -> EncodedSplit:
    """Draw a split as a torch `Dataset`, encoded as it is for the built-in architectures.

    Args:
        task: A task, as `run` takes it.
        split: "train", "validation", "test", or the name of a harder split or a shift.
        seed: The seed of the run whose problems are wanted.

    Returns:
        The data set, which also has the task's `shape`, `loss` and `decode`.

    Example:
        >>> len(rb.dataset("count", "test", recipe={"train_size": 100, "test_size": 10}))
        10
    """
    _name_unused_options("dataset", options, DATA_OPTIONS)
    planner = Planner(request_with_task(task, None, options))
    chosen = OneSplit(planner.only_task(), split, seed)
    prepared = chosen.prepared
    tracing = fit_tracing(prepared.task, chosen.ordinary.splits["train"].problems, prepared.recipe)
    units = tracing.units if tracing else {}
    return EncodedSplit(chosen.data, chosen.ordinary, prepared.hints, chosen.traced, units)


@lists_options(DATA_OPTIONS)
def pyg_data(
    task: object, count: int, *, seed: int = 0, split: str = "train", **options: Unpack[Options]
) -> "list[Data]":
    """Draw raw problems as PyG graphs. A set becomes a complete graph.

    Args:
        task: A task, as `run` takes it.
        count: How many problems to take from the start of the split.
        seed: The seed of the run whose problems are wanted.
        split: "train", "validation", "test", or the name of a harder split or a shift.

    Returns:
        PyG `Data` with the answer as `y`, or with each named output as `y_NAME`.

    Example:
        >>> graphs = rb.pyg_data("maxdiff:objects=5", 2, split="test", preset="smoke")
        >>> graphs[0].num_nodes, graphs[0].num_edges
        (5, 20)
    """
    from reasoning_bench.training.pyg_data import as_pyg

    _name_unused_options("pyg_data", options, DATA_OPTIONS)
    planner = Planner(request_with_task(task, None, options))
    return as_pyg(OneSplit(planner.only_task(), split, seed).first(count))


@lists_options(DATA_OPTIONS)
def export(
    task: object,
    to: str | Path,
    *,
    split: str = "train",
    seed: int | str = 0,
    count: int | str | None = None,
    **options: Unpack[Options],
) -> int:
    """Write a task's raw problems and their answers to a file.

    Args:
        task: A task, as `run` takes it.
        to: An .npz or a .jsonl file. It replaces only a file of problems that the task does not
            read.
        split: "train", "validation", "test", or the name of a harder split or a shift.
        seed: The seed of the run whose problems are wanted.
        count: How many problems to take from the start of the split. By default it is all.

    Returns:
        The number of problems that were written.

    Example:
        >>> rb.export("count", "count.npz", split="test", count=5, preset="smoke")
        5
    """
    _name_unused_options("export", options, DATA_OPTIONS)
    return export_split(task, to, split, seed, count, options)


def task(spec: object, plugins: Iterable[object] = ()) -> Task:
    """Make the task that a spec names.

    Args:
        spec: A name with any parameters, or a mapping of `name` and parameters.
        plugins: Plugin files or classes, if the task is not installed.

    Example:
        >>> rb.task("maxdiff:objects=50").objects
        50
    """
    return choose(Registry(plugins).tasks, spec).plugin


def _name_unused_options(function: str, options: Options, used: Sequence[str]) -> None:
    """Warn of options that only training has a use for. Programs share them, so they are taken."""
    unused = [name for name in FLAGS if options.get(name) and name not in (*used, "quiet")]
    if unused:
        logger.warning("%s trains nothing, so it ignores %s.", function, ", ".join(unused))
