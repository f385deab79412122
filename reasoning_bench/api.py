"""The commands as Python functions."""

import inspect
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

from reasoning_bench.contracts.task import Task
from reasoning_bench.data.tracing import fit_tracing
from reasoning_bench.elsewhere import store_predictions
from reasoning_bench.errors import InputError
from reasoning_bench.execution.bisection import bisected
from reasoning_bench.execution.dry_run import dry_run
from reasoning_bench.execution.runner import Runner
from reasoning_bench.exporting import export_split
from reasoning_bench.planning.ablation import ablation_cells
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.curve import checked_target, curve_cells
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.options import (
    FLAGS,
    NOT_FOR_TUNING,
    OF_TRANSFER,
    Options,
    describe_options,
)
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import Request, make_request
from reasoning_bench.planning.shifts import may_have_shifts
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.progress import Progress
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.stored import beside_its_peers, same_rows_stored, write_page
from reasoning_bench.reporting.summaries.curves import DEFAULT_TARGET
from reasoning_bench.reporting.wording.verdicts import ASK_FOR_SHIFTS
from reasoning_bench.training.own_loop import EncodedSplit

if TYPE_CHECKING:
    from torch_geometric.data import Data

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., object])
DATA_OPTIONS = ("preset", "recipe", "config", "plugins", "tests", "test_sizes", "out")
SCORE_OPTIONS = (*DATA_OPTIONS, "reference")
TUNE_OPTIONS = tuple(name for name in FLAGS if name not in (*NOT_FOR_TUNING, *OF_TRANSFER))


def _lists_options(names: Iterable[str] = FLAGS) -> Callable[[Function], Function]:
    """Make a decorator that adds these options to a docstring, ahead of what it returns."""

    def decorate(function: Function) -> Function:
        text = inspect.cleandoc(function.__doc__ or "")
        function.__doc__ = text.replace("Returns:", f"{describe_options(names)}\n\nReturns:")
        return function

    return decorate


@_lists_options()
def run(task: object = None, architectures: object = None, **options: Unpack[Options]) -> Results:
    """Train architectures on a task, and measure the gaps between them.

    Args:
        task: A spec such as "maxdiff:objects=50", a mapping, a class or an instance. It may also
            be a list or a data set of PyG or NetworkX graphs.
        architectures: One or several specs, mappings, classes or instances. By default they are an
            MLP, three GNNs and the task's aligned architecture. The reference is always added.

    Returns:
        The cells and their gaps. Print it for the table.

    Raises:
        InputError: If the request cannot be carried out.

    Example:
        >>> results = rb.run("subset-sum", "nes", preset="smoke", recipe={"steps": 50}, quiet=True)
        >>> [cell["architecture"] for cell in results.cells]
        ['mlp', 'nes']
    """
    planner = Planner(_request_with_task(task, architectures, options))
    return _compare(planner, planner.registry.defaults.architectures)


@_lists_options()
def matrix(
    tasks: object = None,
    architectures: object = None,
    *,
    suite: str | None = None,
    **options: Unpack[Options],
) -> Results:
    """Train every architecture of a suite on every one of its tasks.

    Args:
        tasks: One or several tasks, as `run` takes them, in place of the suite's.
        architectures: One or several architectures, in place of the suite's.
        suite: The name of a suite. Without one, it is the default suite and the user's own plugins.

    Returns:
        The cells and their gaps. Print it for the table.

    Example:
        >>> results = rb.matrix(["count", "subset-sum"], "deepsets", preset="smoke", quiet=True)
        >>> [gap["task"] for gap in results.gaps]
        ['count', 'subset-sum']
    """
    planner = Planner(make_request(tasks, architectures, options), suite)
    if planner.suite:
        return _compare(planner, planner.suite.architectures)
    return _compare(planner, planner.registry.architectures.defaults())


@_lists_options(name for name in FLAGS if name != "shared")
def curve(
    task: object = None,
    architectures: object = None,
    *,
    sizes: str | Sequence[int] | None = None,
    target: float | str = DEFAULT_TARGET,
    bisect: bool = False,
    **options: Unpack[Options],
) -> Results:
    """Train on nested training sets, and find how many samples reach a target accuracy.

    Args:
        task: A task, as `run` takes it.
        architectures: One or several architectures, as `run` takes them.
        sizes: The sizes of the training sets. By default they go from a hundredth of the recipe's
            size up to it.
        target: The test accuracy to reach, as a fraction or as text such as "90%".
        bisect: Whether to train only at the sizes that it takes to find the samples needed. The
            default sizes then start from ten.

    Returns:
        The cells, and `samples_needed`.

    Example:
        >>> results = rb.curve("count", "deepsets", sizes=[32, 512], preset="smoke", quiet=True)
        >>> [entry["architecture"] for entry in results.samples_needed]
        ['mlp', 'deepsets']
    """
    fraction = checked_target(target)
    planner = Planner(_request_with_task(task, architectures, options))
    _refuse_transfer("curve", planner.request, ["shared"])
    if bisect and (planner.request.dry_run or planner.request.shard != (0, 1)):
        raise InputError("--bisect chooses its cells as it goes, so it has no --dry-run or --shard")
    return _carry_out(planner, curve_cells(planner, sizes, bisect), fraction, bisect=bisect)


@_lists_options(
    name for name in FLAGS if name not in ("shard", "dry_run", "division", *OF_TRANSFER)
)
def search(
    task: object = None,
    architectures: object = None,
    *,
    trials: int | None = None,
    **options: Unpack[Options],
) -> Results:
    """Find the structure that fits a task, or tune the named architectures with equal trials.

    Args:
        task: A task, as `run` takes it.
        architectures: The architectures to tune. Without any, all that have a structure compete.
        trials: By default 32 in all, or 12 for each named architecture.

    Returns:
        The winner's cells on fresh seeds, and the winner and all trials as `best`.
    """
    from reasoning_bench.searching.search import search_structures

    planner = Planner(_request_with_task(task, architectures, options))
    _refuse_transfer("search", planner.request)
    results = search_structures(planner, trials, Progress(planner.request.quiet))
    if results.cells:
        write_page(planner.request.out)
    return results


@_lists_options(TUNE_OPTIONS)
def tune(
    tasks: object = None,
    architectures: object = None,
    *,
    to: str | Path,
    suite: str | None = None,
    trials: int | None = None,
    **options: Unpack[Options],
) -> Results:
    """Tune each architecture on each task as the built-ins are, and write a config for `matrix`.

    Args:
        tasks: One or several tasks, as `run` takes them, in place of the suite's.
        architectures: One or several architectures, in place of the suite's.
        to: The YAML file to write. If `tune` wrote it earlier, its other entries are kept.
        suite: The name of a suite. Without one, and without tasks, it is the default suite.
        trials: The number of short trials for each task and architecture. By default it is 12.

    Returns:
        The winners and all trials as `best`. Its cells are the trials that left no winner.

    Example:
        >>> results = rb.tune("count", "mlp", to="mlp.yaml", trials=1, preset="smoke", quiet=True)
        >>> results.best["tuned"][0]["values"]
        {'lr': 0.001}
    """
    from reasoning_bench.searching.search import trial_count
    from reasoning_bench.searching.tune import tune_to_file

    unused = [name for name in NOT_FOR_TUNING if options.get(name)]
    if unused:
        flags = ", ".join(FLAGS[name].usage.split()[0] for name in unused)
        raise InputError(f"tune has its own seed and split, so give {flags} to matrix instead")
    planner = Planner(make_request(tasks, architectures, options), suite)
    _refuse_transfer("tune", planner.request)
    return tune_to_file(planner, trial_count(trials), Path(to).expanduser())


@_lists_options(name for name in FLAGS if name not in ("reference", *OF_TRANSFER))
def ablate(task: object = None, architecture: object = None, **options: Unpack[Options]) -> Results:
    """Train a network whole, and without each part that it declares.

    The cells go to the folder `ablations` under `out`.

    Args:
        task: A task, as `run` takes it.
        architecture: One architecture. By default it is the task's aligned one.

    Returns:
        The cells, and each one's gap to the whole network.
    """
    request = _request_with_task(task, architecture, options)
    _refuse_transfer("ablate", request)
    planner = Planner(replace(request, out=request.out / "ablations"))
    return _carry_out(planner, ablation_cells(planner))


@_lists_options(SCORE_OPTIONS)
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
    planner = Planner(_request_with_task(task, None, options))
    chosen = OneSplit(planner.only_task(), split, seed)
    record = store_predictions(planner, chosen, predictions, name, missing)
    write_page(planner.request.out)
    return beside_its_peers(record, planner.request.out)


@_lists_options(DATA_OPTIONS)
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
    planner = Planner(_request_with_task(task, None, options))
    chosen = OneSplit(planner.only_task(), split, seed)
    prepared = chosen.prepared
    tracing = fit_tracing(prepared.task, chosen.ordinary.splits["train"].problems, prepared.recipe)
    units = tracing.units if tracing else {}
    return EncodedSplit(chosen.data, chosen.ordinary, prepared.hints, chosen.traced, units)


@_lists_options(DATA_OPTIONS)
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
    planner = Planner(_request_with_task(task, None, options))
    return as_pyg(OneSplit(planner.only_task(), split, seed).first(count))


@_lists_options(DATA_OPTIONS)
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


def _request_with_task(task: object, architectures: object, options: Options) -> Request:
    request = make_request(task, architectures, options)
    if not request.tasks:
        raise InputError("name a task with --task. See `reasoning-bench list`.")
    return request


def _refuse_transfer(command: str, request: Request, names: Sequence[str] = OF_TRANSFER) -> None:
    for name in names:
        if getattr(request, name):
            raise InputError(f"{command} does not take --{name}, as run and matrix do")


def _name_unused_options(function: str, options: Options, used: Sequence[str]) -> None:
    """Warn of options that only training has a use for. Programs share them, so they are taken."""
    unused = [name for name in FLAGS if options.get(name) and name not in (*used, "quiet")]
    if unused:
        logger.warning("%s trains nothing, so it ignores %s.", function, ", ".join(unused))


def _compare(planner: Planner, default_architectures: Sequence[str]) -> Results:
    """Train every pairing of the request."""
    pairings = []
    next_step = ""
    for prepared in planner.prepared_tasks():
        pairings += planner.pairings(prepared, default_architectures)
        if may_have_shifts(prepared.task) and not prepared.shifts_asked:
            next_step = ASK_FOR_SHIFTS
    return _carry_out(planner, planner.cells(pairings), next_step=next_step)


def _carry_out(
    planner: Planner,
    cells: list[Cell],
    target: float | None = None,
    next_step: str = "",
    bisect: bool = False,
) -> Results:
    with Runner(planner, Progress(planner.request.quiet)) as runner:
        if planner.request.dry_run:
            done, plan = dry_run(runner, cells)
            return Results(done, plan=plan)
        if bisect:
            records = bisected(cells, target or DEFAULT_TARGET, runner.run)
        else:
            records = runner.run(cells)
    if not records:
        return Results(records)
    write_page(planner.request.out, target)
    stored = same_rows_stored(records, planner.request.out)
    return Results(records, target=target, next_step=next_step, stored=stored)
