"""`search`: short trials, the best of them again at full length, the winner on fresh seeds."""

from collections.abc import Sequence
from typing import Annotated

import yaml

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.errors import InputError
from reasoning_bench.execution.listener import Listener
from reasoning_bench.execution.runner import Runner
from reasoning_bench.files import write_atomically
from reasoning_bench.planning.cells import Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.reporting.building.search import search_view
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.summaries.comparisons import summarise
from reasoning_bench.searching.candidates import candidates_for
from reasoning_bench.searching.conclusions import judge_prediction, trial_json, what_mattered
from reasoning_bench.searching.contest import Contest
from reasoning_bench.searching.development import for_trials
from reasoning_bench.searching.trial_runner import TrialRunner
from reasoning_bench.searching.trials import Trial, ranked
from reasoning_bench.searching.tuned_file import portable_label, relative_plugins
from reasoning_bench.specs import syntax
from reasoning_bench.specs.conversion import convert
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.labels import FIRST_FRESH_SEED, SEARCHED
from reasoning_bench.store.record import Record

TRIALS_IN_ALL = 32  # when the search chooses among architectures
TRIALS_EACH = 12  # when it tunes the named ones
FRESH_SEEDS = 3


def search_structures(planner: Planner, trials: int | None, listener: Listener) -> Results:
    """Find the architecture that fits the task, or tune each of the named ones."""
    _check_request(planner.request)
    (prepared,) = planner.prepared_tasks()
    tuning = bool(planner.pairer.named_for(prepared))
    count = trial_count(trials, TRIALS_EACH if tuning else TRIALS_IN_ALL)
    planner.pairings(prepared, [])  # a bad reference should be an error now, not after the search
    contests = _contests(planner, prepared, count, tuning)

    with Runner(planner, listener) as runner:
        runner.folder.create()
        TrialRunner(planner, runner).hold(contests)
        winners = [contest.finalists[0] for contest in contests if contest.finalists]
        if not winners:
            return _results_without_a_winner(contests)

        pairings = _final_pairings(planner, prepared, winners, tuning)
        seeds = planner.request.seed_list(FIRST_FRESH_SEED, FRESH_SEEDS)
        finished = runner.run(planner.cells(pairings, seeds))

    winner = ranked(winners, planner.registry.defaults.families)[0]
    best = _describe_winner(prepared, winner, contests, finished, tuning)
    best["config"] = _write_config(planner.request, prepared, pairings) if tuning else None
    before, remarks = search_view(best)
    return Results(finished, best=best, before=before, remarks=remarks)


def _check_request(request: Request) -> None:
    _, shard_count = request.shard
    if request.dry_run or shard_count > 1:
        raise InputError("a search plans as it goes, so it takes neither --dry-run nor --shard")
    if request.division not in (None, "open"):
        raise InputError("the winner of a search is in the open division; see tune")
    if len(request.tasks) > 1:
        raise InputError("a search takes one task at a time")


def trial_count(given: int | None, default: int = TRIALS_EACH) -> int:
    """Read the number of short trials in each contest."""
    if given is None:
        return default
    count: int = convert("trials", given, Annotated[int, Range(1, 10_000)])
    return count


def _contests(planner: Planner, prepared: PreparedTask, count: int, tuning: bool) -> list[Contest]:
    """Set up one contest among all the candidates, or when tuning, one for each."""
    plain, split = for_trials(prepared)
    candidates = candidates_for(planner, plain)
    fields = [[candidate] for candidate in candidates] if tuning else [candidates]
    families = planner.registry.defaults.families
    return [Contest(plain, split, field, count, families) for field in fields]


def _results_without_a_winner(contests: Sequence[Contest]) -> Results:
    """Show the short trials themselves, which say why they failed or declined."""
    records = []
    for contest in contests:
        records += [trial.record for trial in contest.trials + contest.declined]
    return Results(records)


def _final_pairings(
    planner: Planner, prepared: PreparedTask, winners: Sequence[Trial], tuning: bool
) -> list[Pairing]:
    """Choose what runs on fresh seeds: the winners, the reference, and the task's prediction."""
    won = [winner.record.labels.architecture for winner in winners]
    labels = list(won)
    # Only now, with the winner fixed, is the task's prediction read.
    if prepared.task.aligned and not tuning:
        labels.append(prepared.task.aligned)

    reference = None
    if tuning and not planner.request.reference:
        reference = _tuned_reference(prepared, winners)
    pairings = planner.pairings(prepared, [], labels, reference)
    final = []
    for pairing in pairings:
        if pairing.architecture.label in won:
            pairing = pairing.with_labels(division="open", division_note=SEARCHED)
        final.append(pairing.with_labels(searched=True, suite=None))
    return final


def _tuned_reference(prepared: PreparedTask, winners: Sequence[Trial]) -> str | None:
    """Find the tuned form of the task's reference, from which gaps are then measured."""
    name = syntax.parse(prepared.task.reference).name
    for winner in winners:
        if winner.record.spec.architecture.name == name:
            return winner.record.labels.architecture
    return None


def _describe_winner(
    prepared: PreparedTask,
    winner: Trial,
    contests: Sequence[Contest],
    finished: Sequence[Record],
    tuning: bool,
) -> dict[str, object]:
    """Gather what `--json` shows as `best`."""
    trials = []
    finalists = []
    for contest in contests:
        trials += contest.trials + contest.declined
        finalists += contest.finalists

    comparison = summarise(finished)[0]
    rows = {row.label: row for row in comparison.rows}
    prediction = None
    if prepared.task.aligned and not tuning:
        prediction = judge_prediction(rows, winner)

    record = winner.record
    return {
        "task": prepared.configured.label,
        "architecture": record.labels.architecture,
        "name": record.spec.architecture.name,
        "family": record.labels.family,
        "parameters": record.spec.architecture.parameters,
        "lr": record.spec.recipe["lr"],
        "validation": record.accuracy("validation"),
        "judged_on": winner.split,
        "test": rows[record.labels.architecture].accuracy("test"),
        "split": comparison.split,
        "score": rows[record.labels.architecture].accuracy(comparison.split),
        "metric": comparison.metric,
        "choices": what_mattered(trials, winner),
        "prediction": prediction,
        "trials": [trial_json(trial, finalists) for trial in trials],
    }


def _write_config(request: Request, prepared: PreparedTask, pairings: Sequence[Pairing]) -> str:
    """Write a config that runs the tuned architectures again, and give its path."""
    config = {
        "tasks": [portable_label(prepared.configured)],
        "architectures": [pairing.architecture.label for pairing in pairings],
        "reference": pairings[0].labels.reference or "none",
        "preset": request.preset,
        "recipe": request.recipe,
        "plugins": relative_plugins(request, request.out),
    }

    # Named by its content, so that it never replaces another search's config.
    path = request.out / f"tuned-{prepared.configured.name}-{digest(config)[:6]}.yaml"
    if not path.exists():
        not_empty = {key: value for key, value in config.items() if value}
        write_atomically(path, yaml.safe_dump(not_empty, sort_keys=False).encode())
    return str(path)
