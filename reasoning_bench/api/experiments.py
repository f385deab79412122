"""The functions that train networks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from reasoning_bench.api.arguments import lists_options, request_with_task
from reasoning_bench.errors import InputError
from reasoning_bench.execution.bisection import bisected
from reasoning_bench.execution.dry_run import dry_run
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.ablation import ablation_cells
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.curve import checked_target, curve_cells
from reasoning_bench.planning.options import FLAGS, NOT_FOR_TUNING, OF_TRANSFER, Options
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.request import Request, make_request
from reasoning_bench.planning.shifts import may_have_shifts
from reasoning_bench.progress import Progress
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.stored import FolderCells
from reasoning_bench.reporting.summaries.curves import DEFAULT_TARGET
from reasoning_bench.reporting.wording.verdicts import ASK_FOR_SHIFTS

TUNE_OPTIONS = tuple(name for name in FLAGS if name not in (*NOT_FOR_TUNING, *OF_TRANSFER))


@lists_options()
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
    planner = Planner(request_with_task(task, architectures, options))
    return _compare(planner, planner.registry.defaults.architectures)


@lists_options()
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


@lists_options(name for name in FLAGS if name != "shared")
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
    planner = Planner(request_with_task(task, architectures, options))
    _refuse_transfer("curve", planner.request, ["shared"])
    if bisect and (planner.request.dry_run or planner.request.shard != (0, 1)):
        raise InputError("--bisect chooses its cells as it goes, so it has no --dry-run or --shard")
    return _carry_out(planner, curve_cells(planner, sizes, bisect), fraction, bisect=bisect)


@lists_options(name for name in FLAGS if name not in ("shard", "dry_run", "division", *OF_TRANSFER))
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

    planner = Planner(request_with_task(task, architectures, options))
    _refuse_transfer("search", planner.request)
    results = search_structures(planner, trials, Progress(planner.request.quiet))
    if results.cells:
        FolderCells(planner.request.out).write_page()
    return results


@lists_options(TUNE_OPTIONS)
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


@lists_options(name for name in FLAGS if name not in ("reference", *OF_TRANSFER))
def ablate(task: object = None, architecture: object = None, **options: Unpack[Options]) -> Results:
    """Train a network whole, and without each part that it declares.

    The cells go to the folder `ablations` under `out`.

    Args:
        task: A task, as `run` takes it.
        architecture: One architecture. By default it is the task's aligned one.

    Returns:
        The cells, and each one's gap to the whole network.
    """
    request = request_with_task(task, architecture, options)
    _refuse_transfer("ablate", request)
    planner = Planner(replace(request, out=request.out / "ablations"))
    return _carry_out(planner, ablation_cells(planner))


def _refuse_transfer(command: str, request: Request, names: Sequence[str] = OF_TRANSFER) -> None:
    for name in names:
        if getattr(request, name):
            raise InputError(f"{command} does not take --{name}, as run and matrix do")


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
    stored = FolderCells(planner.request.out)
    stored.write_page(target)
    return Results(records, target=target, next_step=next_step, stored=stored.in_rows_of(records))
