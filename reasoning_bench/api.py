"""The commands as Python functions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from reasoning_bench.contracts.task import Task
from reasoning_bench.elsewhere import store_predictions
from reasoning_bench.errors import InputError
from reasoning_bench.execution.dry_run import dry_run
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.ablation import ablation_cells
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.curve import checked_target, curve_cells
from reasoning_bench.planning.one_split import OneSplit
from reasoning_bench.planning.planner import RUN_DEFAULTS, Planner
from reasoning_bench.planning.request import make_request
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.progress import Progress
from reasoning_bench.reporting.results import DEFAULT_TARGET, Results
from reasoning_bench.reporting.stored import beside_its_peers, write_page
from reasoning_bench.training.own_loop import EncodedSplit


def run(task: Any = None, architectures: Any = None, **options: Any) -> Results:
    """Train architectures on a task: by default the MLP, the three GNNs and the aligned one.

    A task or an architecture is a spec, a mapping, a class or an instance. A task may also be a
    list or a data set of PyG or NetworkX graphs.
    """
    planner = _planner_for(task, architectures, options)
    pairings = [
        one for task in planner.prepared_tasks() for one in planner.pairings(task, RUN_DEFAULTS)
    ]
    return _carry_out(planner, planner.cells(pairings))


def matrix(
    tasks: Any = None, architectures: Any = None, *, suite: str | None = None, **options: Any
) -> Results:
    """Train a suite's architectures on its tasks, or those that are named.

    Without a suite, it is `core` and the user's own plugins.
    """
    planner = Planner(make_request(tasks, architectures, options), suite)
    prepared_tasks, defaults = planner.prepared_tasks(), planner.registry.architectures.defaults()
    every = planner.suite.architectures if planner.suite else defaults
    pairings = [one for task in prepared_tasks for one in planner.pairings(task, every)]
    return _carry_out(planner, planner.cells(pairings))


def curve(
    task: Any = None,
    architectures: Any = None,
    *,
    sizes: str | Sequence[int] | None = None,
    target: float | str = DEFAULT_TARGET,
    **options: Any,
) -> Results:
    """Train on nested training sets, and find how many samples reach the target accuracy."""
    goal = checked_target(target)
    planner = _planner_for(task, architectures, options)
    return _carry_out(planner, curve_cells(planner, sizes), goal)


def search(
    task: Any = None,
    architectures: Any = None,
    *,
    trials: int | None = None,
    **options: Any,
) -> Results:
    """Find the structure that fits a task, or tune the named architectures with equal trials."""
    from reasoning_bench.searching.search import search_structures

    planner = _planner_for(task, architectures, options)
    results = search_structures(planner, trials, Progress(planner.request.quiet))
    if results.cells and not planner.request.dry_run:
        write_page(planner.request.out)
    return results


def ablate(task: Any = None, architecture: Any = None, **options: Any) -> Results:
    """Train a network, by default the aligned one, whole and without each part that it declares.

    The cells go to the folder `ablations` under `out`.
    """
    planner = _planner_for(task, architecture, options)
    planner.request = replace(planner.request, out=planner.request.out / "ablations")
    return _carry_out(planner, ablation_cells(planner))


def score(
    task: Any, predictions: Any, name: str, *, split: str = "test", seed: Any = 0, **options: Any
) -> Results:
    """Score answers to a split's problems, and store them as a cell whose architecture is `name`.

    `predictions` is an array, a list, a mapping of named outputs, or the path of a file.
    """
    planner = _planner_for(task, None, options)
    cell = store_predictions(planner, OneSplit(planner.only_task(), split, seed), predictions, name)
    write_page(planner.request.out)
    return beside_its_peers(cell, planner.request.out)


def dataset(task: Any, split: str = "train", *, seed: int = 0, **options: Any) -> EncodedSplit:
    """A split as a torch `Dataset`, encoded as it is for the built-in architectures."""
    chosen = OneSplit(_planner_for(task, None, options).only_task(), split, seed)
    return EncodedSplit(chosen.data, chosen.ordinary.splits, chosen.prepared.hints)


def pyg_data(
    task: Any, count: int, *, seed: int = 0, split: str = "train", **options: Any
) -> list[Any]:
    """Raw problems as PyG `Data`, with the answer as `y`. A set becomes a complete graph."""
    from reasoning_bench.training.pyg_data import as_pyg

    return as_pyg(OneSplit(_planner_for(task, None, options).only_task(), split, seed).first(count))


def task(spec: Any, plugins: Iterable[object] = ()) -> Task:
    """The task that a spec names, with its parameters set."""
    return choose(Registry(plugins).tasks, spec).plugin


def _planner_for(task: Any, architectures: Any, options: dict[str, Any]) -> Planner:
    request = make_request(task, architectures, options)
    if not request.tasks:
        raise InputError("name a task, as in --task maxdiff. See `reasoning-bench list`.")
    return Planner(request)


def _carry_out(planner: Planner, cells: list[Cell], target: float | None = None) -> Results:
    with Runner(planner, Progress(planner.request.quiet)) as runner:
        if planner.request.dry_run:
            return dry_run(runner, cells)
        finished = runner.run(cells)
    if finished:
        write_page(planner.request.out, target)
    return Results(finished, target=target)
