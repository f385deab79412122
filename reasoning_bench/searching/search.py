"""`search`: short trials, the best of them again at full length, the winner on fresh seeds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import yaml

from reasoning_bench.contracts.parameters import Range
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.execution.events import Listener
from reasoning_bench.execution.runner import Interrupted, Runner
from reasoning_bench.files import write_atomically
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import choose
from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.reporting.search import search_view
from reasoning_bench.reporting.summary import Row, summarise
from reasoning_bench.searching.trials import (
    RATES,
    Candidate,
    TpeSampler,
    Trial,
    explore,
    ranked,
    tie_margin,
    what_mattered,
)
from reasoning_bench.specs import syntax
from reasoning_bench.specs.parameters import as_json, convert, digest
from reasoning_bench.store.folder import Folder

TRIALS, TRIALS_EACH = 32, 12
FIRST_RATE = 1e-2  # for the first trial of an architecture that has no default
SHORT = 1 / 3  # a trial's share of the recipe's steps
EXPLORING = 0.6  # the share of the trials that is dealt out evenly, before the sampler chooses
SURVIVING = 1 / 8  # the share that goes on to the full number of steps
WAVE = 4  # trials suggested at a time; fixed, so that the result does not depend on the workers
PATIENCE = 50  # suggestions for one wave; the sampler likes to repeat its favourite
FIRST_FRESH_SEED, FRESH_SEEDS = 10_000, 3  # beyond any seed that `--seeds` reaches

Proposal = tuple[Candidate, Mapping[str, Any]]


class TrialRunner:
    """A search among some candidates. It never sees the task's `aligned`, nor any test score."""

    def __init__(self, planner: Planner, runner: Runner, prepared: PreparedTask) -> None:
        self.planner, self.runner, self.prepared = planner, runner, prepared
        self.folder = Folder(planner.request.out / "trials")

    def hold(self, candidates: list[Candidate], count: int) -> tuple[list[Trial], list[Trial]]:
        """The short trials, and the ranked survivors at full length."""
        steps = self.prepared.recipe.steps
        short = max(1, round(SHORT * steps))
        trials = self._run([(one, explore(one, 0)) for one in candidates], short)
        declined = [one for one in trials if one.record.status == "unsupported"]
        able = [one.candidate for one in trials if one.record.status != "unsupported"]
        trials = [one for one in trials if one.record.status != "unsupported"]
        if not able:
            return declined, []
        if len(candidates) == 1 and able[0].sweep_length <= count:
            for key, options in able[0].space.items():
                best = (ranked(trials) or trials)[0].values
                changed = ((able[0], {**best, key: x}) for x in options)
                trials += self._run(_untried(changed, trials, len(options)), short)
        # Each candidate in turn, for long enough to reach every corner of a small space.
        even = ((one, explore(one, turn)) for turn in range(1, 100 + count) for one in able)
        exploring = math.ceil(EXPLORING * count / len(able)) * len(able)
        trials += self._run(_untried(even, trials, min(exploring, count) - len(trials)), short)

        sampler = TpeSampler(able)
        while len(trials) < count:
            sampler.tell(trials)
            asked = (sampler.ask() for _ in range(PATIENCE))
            if not (wave := _untried(chain(asked, even), trials, min(WAVE, count - len(trials)))):
                break
            trials += self._run(wave, short)
        survivors = ranked(trials)[: max(2, round(SURVIVING * count))]
        # Where short trials all tie, the simplest survive, but they may gain least from more steps.
        highest = max(ranked(trials), key=lambda one: one.score, default=None)
        survivors += [highest] if highest and highest not in survivors else []
        finalists = self._run([(x.candidate, x.values) for x in survivors], steps)
        # A tuned rival is given the benefit of the doubt, so that its gap is not overstated.
        return trials + declined, ranked(finalists, allow_for_noise=len(candidates) > 1)

    def pairing(self, candidate: Candidate, values: Mapping[str, Any]) -> Pairing:
        """Its label is a spec that the task's own suggestions cannot alter."""
        spec = syntax.Spec(candidate.spec.name, {**candidate.spec.values, **values})
        pinned = {
            key: candidate.defaults[key]
            for key in self.prepared.suggested(spec) or ()
            if key not in spec.values and key in candidate.defaults
        }
        return self.planner.pairing(self.prepared, syntax.write(spec.name, pinned | spec.values))

    def _run(self, wanted: Sequence[Proposal], steps: int) -> list[Trial]:
        cells = [Cell(self.pairing(*one).with_recipe(steps=steps), seed=0) for one in wanted]
        results = self.runner.run(cells, self.folder) if cells else []
        return [Trial(*one, result.record) for one, result in zip(wanted, results, strict=True)]


def _untried(proposals: Iterator[Proposal], trials: list[Trial], count: int) -> list[Proposal]:
    """The next `count` proposals that are new, or fewer if they run out."""
    known: list[Proposal] = [(one.candidate, one.values) for one in trials]
    while len(known) < len(trials) + count and (proposal := next(proposals, None)):
        if proposal not in known:
            known.append(proposal)
    return known[len(trials) :]


def search_structures(planner: Planner, trials: int | None, listener: Listener) -> Results:
    request = planner.request
    if request.dry_run or request.shard[1] > 1:
        raise InputError("a search plans as it goes, so it takes neither --dry-run nor --shard")
    if len(request.tasks) > 1:
        raise InputError("a search takes one task at a time")
    (prepared,), (bare,) = planner.prepared_tasks(), planner.prepared_tasks(harder=False)
    tuning = bool(planner.named_for(prepared))
    count = TRIALS_EACH if tuning else TRIALS
    count = convert("trials", count if trials is None else trials, Annotated[int, Range(1, 10_000)])
    planner.pairings(prepared, [])  # a bad reference should be an error now, not after the search
    candidates = _candidates(planner, bare)
    with Runner(planner, listener) as runner:
        runner.folder.create()
        trial_runner = TrialRunner(planner, runner, bare)
        try:
            fields = [[one] for one in candidates] if tuning else [candidates]
            held = [trial_runner.hold(field, count) for field in fields]
        except Interrupted as interrupt:
            raise Interrupted(
                Results([], unfinished=interrupt.results.to_json()["unfinished"])
            ) from None
        every = [trial for short, _ in held for trial in short]
        finalists = [trial for _, final in held for trial in final]
        if not finalists:
            return Results(
                [Finished(one.record, False, trial_runner.folder.path(one.record)) for one in every]
            )
        winners = [final[0] for _, final in held if final]
        labels = [one.record.architecture for one in winners]
        # Only now, with the winner fixed, is the task's prediction read.
        predicted = [prepared.task.aligned] if prepared.task.aligned and not tuning else []
        pairings = _with_tuned_reference(planner, prepared, winners, [*labels, *predicted], tuning)
        seeds = request.seed_list(FIRST_FRESH_SEED, FRESH_SEEDS)
        finished = runner.run(planner.cells(pairings, seeds))

    winner = ranked(winners)[0]
    rows = {row.label: row for row in summarise(one.record for one in finished)[0].rows}
    best = {
        "task": prepared.configured.label,
        "architecture": winner.record.architecture,
        "name": winner.record.architecture_name,
        "family": winner.record.family,
        "parameters": winner.record.architecture_parameters,
        "lr": winner.record.recipe["lr"],
        "validation": winner.score,
        "test": rows[winner.record.architecture].accuracy("test"),
        "choices": what_mattered(every, winner),
        "prediction": _verdict(rows, winner) if predicted else None,
        "trials": [_trial_json(one, finalists) for one in every],
        "config": _write_config(planner, prepared, pairings) if tuning else None,
    }
    before, remarks = search_view(best)
    return Results(finished, best=best, before=before, remarks=remarks)


def _candidates(planner: Planner, prepared: PreparedTask) -> list[Candidate]:
    """The named architectures; or else all that have a structure, which a flat network has not."""
    table = planner.registry.architectures
    unnamed = [name for name in table.defaults() if table.find(name).cls.family != "flat"]
    candidates = []
    for spec in planner.named_for(prepared) or map(syntax.parse, unnamed):
        choice = choose(table, spec)
        with blamed_on(f"the search space of architecture {spec.name!r}"):
            space = {key: as_json(list(values)) for key, values in choice.plugin.space().items()}
            space.setdefault("lr", [prepared.user_lr] if prepared.user_lr else list(RATES))
            space = {
                key: values for key, values in space.items() if key not in spec.values and values
            }
            for key, values in space.items():
                for value in values:
                    choose(table, replace(spec, values={**spec.values, key: value}))
        defaults = {"lr": choice.plugin.default_lr or FIRST_RATE} | choice.parameters
        candidates.append(Candidate(spec, space, defaults))
    return candidates


def _with_tuned_reference(
    planner: Planner, prepared: PreparedTask, winners: list[Trial], named: list[str], tuning: bool
) -> list[Pairing]:
    """If the reference was among those tuned, gaps are measured from its tuned form."""
    name = syntax.parse(prepared.task.reference).name
    tuned = [one.record.architecture for one in winners if one.record.architecture_name == name]
    reference = tuned[0] if tuning and tuned and not planner.request.reference else None
    return planner.pairings(prepared, [], named, reference)


def _verdict(rows: Mapping[str, Row], winner: Trial) -> dict[str, Any]:
    """The prediction holds if the aligned architecture wins, or ties on validation."""
    won = rows[winner.record.architecture]
    aligned = (
        won if won.first.is_aligned else next(row for row in rows.values() if row.first.is_aligned)
    )
    mine, theirs = aligned.accuracy("validation") or 0.0, won.accuracy("validation") or 0.0
    ties = mine >= theirs - tie_margin(theirs, winner.record.splits["validation"].problems)
    how = "won" if aligned is won else "tied" if ties else "lost"
    return {
        "aligned": won.first.aligned,
        "held": how != "lost",
        "how": how,
        "validation": [mine, theirs],
    }


def _trial_json(trial: Trial, finalists: Sequence[Trial]) -> dict[str, Any]:
    record = trial.record
    full = [one.score for one in finalists if one.record.architecture == record.architecture]
    return {
        "architecture": record.architecture,
        "family": record.family,
        "status": "pruned" if record.status == "done" and not full else record.status,
        "reason": record.reason,
        "parameters": record.parameters,
        "short": record.accuracy("validation"),
        "full": full[0] if full else None,
    }


def _write_config(planner: Planner, prepared: PreparedTask, pairings: Sequence[Pairing]) -> str:
    request = planner.request
    files = [str(Path(one).resolve()) for one in request.plugins if isinstance(one, str | Path)]
    config = {
        "tasks": [prepared.configured.label],
        "architectures": [one.architecture.label for one in pairings],
        "reference": pairings[0].reference or "none",
        "preset": request.preset,
        "recipe": request.recipe,
        "plugins": files,
    }
    text = yaml.safe_dump(
        {key: value for key, value in config.items() if value}, sort_keys=False
    ).encode()
    # Named by its content, so that it never replaces another search's config.
    path = request.out / f"tuned-{prepared.configured.name}-{digest(config)[:6]}.yaml"
    if not path.exists():
        write_atomically(path, text)
    return str(path)
