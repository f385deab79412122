"""`tune`: a contest for each architecture on each task, and a config with the winners."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoning_bench.errors import InputError
from reasoning_bench.execution.dry_run import plan_of
from reasoning_bench.execution.estimate import Work
from reasoning_bench.execution.runner import WORTH_TIMING, Runner
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.tuned_values import entry_of
from reasoning_bench.plugins.configured import changed_values, choose
from reasoning_bench.progress import Progress
from reasoning_bench.reporting.building.tuning import tuning_section
from reasoning_bench.reporting.results import Results
from reasoning_bench.reporting.text import counted, duration
from reasoning_bench.searching.candidates import candidate_for
from reasoning_bench.searching.conclusions import trial_json
from reasoning_bench.searching.contest import Contest
from reasoning_bench.searching.development import for_trials
from reasoning_bench.searching.trial_runner import TrialRunner
from reasoning_bench.searching.tuned_file import TunedFile, portable_label
from reasoning_bench.specs.syntax import Spec, parse

Contests = dict[Contest, str]  # each with the label of its architecture, as the user gave it


def tune_to_file(planner: Planner, count: int, path: Path) -> Results:
    """Tune each architecture on each task with `count` short trials, and write the config."""
    request = planner.request
    file = TunedFile(path, request)
    contests = _contests(planner, count)

    progress = Progress(request.quiet)
    with Runner(planner, progress) as runner:
        trial_runner = TrialRunner(planner, runner)
        if request.dry_run:
            return Results([], plan=_plan(trial_runner, list(contests)))
        if max(contest.short_steps for contest in contests) >= WORTH_TIMING:
            plan = _plan(trial_runner, list(contests))
            trials = counted(len(plan["cells"]), "trial")
            progress.say(f"Up to {trials} in all, which take about {duration(plan['seconds'])}.")
        runner.folder.create()
        trial_runner.hold(list(contests))

    outcomes = [_outcome(planner, contest, label) for contest, label in contests.items()]
    _write(file, outcomes, count)
    best = {"config": str(path), "trials": count, "tuned": outcomes}
    failures = []
    for contest in contests:
        if not contest.finalists:
            failures += [trial.record for trial in contest.trials]
    return Results(failures, best=best, before=[tuning_section(best)])


def _contests(planner: Planner, count: int) -> Contests:
    registry = planner.registry
    contests = {}
    for prepared in planner.prepared_tasks():
        plain, split = for_trials(prepared)
        for spec in _architectures(planner, prepared):
            candidate = candidate_for(registry, _with_aligned_values(spec, prepared), plain)
            contest = Contest(plain, split, [candidate], count, registry.defaults.families)
            contests[contest] = spec.label
    return contests


def _architectures(planner: Planner, prepared: PreparedTask) -> list[Spec]:
    named = planner.pairer.named_for(prepared)
    if not named and planner.suite:
        named = [parse(text) for text in planner.suite.architectures]
    if not named:
        raise InputError("name an architecture to tune with --arch. See `reasoning-bench list`.")
    return list({spec.label: spec for spec in named}.values())


def _with_aligned_values(spec: Spec, prepared: PreparedTask) -> Spec:
    """Hold the values that make an architecture the task's aligned one, unless it has others."""
    if not prepared.task.aligned:
        return spec
    aligned = parse(prepared.task.aligned)
    if aligned.name != spec.name:
        return spec
    return replace(spec, values=aligned.values | spec.values)


def _plan(trial_runner: TrialRunner, contests: Sequence[Contest]) -> dict[str, Any]:
    """Estimate the cost, as if every trial took as long as the first and none were stored."""
    work = {}
    for contest in contests:
        (proposal,) = contest.first_wave()
        lengths = [True] * contest.count + [False] * contest.survivor_count
        for is_short in lengths:
            cell = trial_runner.cell(contest, proposal, is_short)
            work[cell] = Work(training=True, splits=list(contest.prepared.harder))
    return plan_of(trial_runner.runner, list(work), work)


def _outcome(planner: Planner, contest: Contest, label: str) -> dict[str, Any]:
    """Describe one contest as `--json` shows it. One without a winner has no values."""
    trials = contest.trials + contest.declined
    outcome: dict[str, Any] = {
        "task": portable_label(contest.prepared.configured),
        "architecture": label,
        "split": contest.split,
        "score": None,
        "values": None,
        "trials": [trial_json(trial, contest.finalists) for trial in trials],
    }
    if contest.finalists:
        winner = contest.finalists[0]
        spec = winner.candidate.spec
        chosen = replace(spec, values={**spec.values, **winner.values})
        architecture = choose(planner.registry.architectures, chosen)
        outcome["score"] = winner.score
        outcome["values"] = {**changed_values(architecture.plugin), **architecture.trace_keys}
        if architecture.lr is not None:
            outcome["values"]["lr"] = architecture.lr
    return outcome


def _write(file: TunedFile, outcomes: Sequence[dict[str, Any]], count: int) -> None:
    tuned: dict[str, dict[str, object]] = {}
    for outcome in outcomes:
        task = outcome["task"]
        architecture = outcome["architecture"]
        if outcome["values"] is not None:
            entry = entry_of(task, architecture, outcome["values"], count)
            tuned.setdefault(task, {})[architecture] = entry
    if tuned:
        tasks = [outcome["task"] for outcome in outcomes]
        file.add(tasks, [outcome["architecture"] for outcome in outcomes], tuned)
