"""The trials of a search: what to try next, which to drop, and which one wins.

A trial is an ordinary cell. Suggestions depend only on a seed and on earlier trials' results, so
an interrupted search replays itself from the stored cells and goes on where it stopped.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna

from reasoning_bench.data.task_calls import stream
from reasoning_bench.specs.syntax import Spec
from reasoning_bench.store.record import Record

RATES = (1e-3, 3e-3, 1e-2, 2e-2)
HALF_A_POINT = 0.005
# From the least to the most that a family does with a problem's objects.
FAMILIES = ("sets", "pairs", "relaxation", "subsets", "attention")


@dataclass(frozen=True)
class Candidate:
    """An architecture, with the values that are fixed and those that may be tried."""

    spec: Spec
    space: Mapping[str, Sequence[Any]]
    defaults: Mapping[str, Any]

    @property
    def sweep_length(self) -> int:
        """The trials that it takes to try every value, changing one parameter at a time."""
        return 1 + sum(len(options) - 1 for options in self.space.values())


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    values: Mapping[str, Any]
    record: Record

    @property
    def score(self) -> float:
        return self.record.accuracy("validation") or 0.0

    @property
    def complexity(self) -> tuple[int, int]:
        family = self.record.family
        rank = FAMILIES.index(family) if family in FAMILIES else len(FAMILIES)
        return rank, self.record.parameters or 0


def tie_margin(accuracy: float, problems: int) -> float:
    """Accuracies tie within two standard errors of their difference, or half a point."""
    return max(HALF_A_POINT, 2 * math.sqrt(2 * accuracy * (1 - accuracy) / problems))


def ranked(trials: Sequence[Trial], allow_for_noise: bool = True) -> list[Trial]:
    """The finished trials, best first. Among those that tie, the simplest and then the earliest."""
    left, order = [one for one in trials if one.record.status == "done"], []
    while left:
        best = max(left, key=lambda one: one.score)
        problems = best.record.splits["validation"].problems
        floor = best.score - (tie_margin(best.score, problems) if allow_for_noise else HALF_A_POINT)
        tied = [one for one in left if one.score >= floor]
        order.append(min(tied, key=lambda one: one.complexity))
        left = [one for one in left if one is not order[-1]]
    return order


def explore(candidate: Candidate, turn: int) -> dict[str, Any]:
    """First its defaults; then each parameter cycles through its values, in an order of its own."""
    values = {}
    for key, options in candidate.space.items():
        rng = stream(0, "explore", candidate.spec.name, key, turn // len(options))
        cycle = [options[index] for index in rng.permutation(len(options))]
        if turn < len(options):
            default = candidate.defaults.get(key)
            cycle.insert(0, cycle.pop(cycle.index(default if default in options else options[0])))
        values[key] = cycle[turn % len(options)]
    return values


class TpeSampler:
    """Optuna's TPE sampler over the candidates and their spaces."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self.candidates = {one.spec.label: one for one in candidates}
        self.told = 0
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=1, multivariate=False)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def tell(self, trials: Sequence[Trial]) -> None:
        """All the trials so far, of which it takes in the new ones."""
        for trial in trials[self.told :]:
            self._add(trial)
        self.told = len(trials)

    def _add(self, trial: Trial) -> None:
        label, space = trial.candidate.spec.label, trial.candidate.space
        chosen = {"architecture": label} | {
            f"{label} {key}": list(space[key]).index(value) for key, value in trial.values.items()
        }
        options = {"architecture": list(self.candidates)} | {
            f"{label} {key}": list(range(len(space[key]))) for key in trial.values
        }
        shapes: Any = {
            key: optuna.distributions.CategoricalDistribution(x) for key, x in options.items()
        }
        self.study.add_trial(
            optuna.trial.create_trial(params=chosen, distributions=shapes, value=trial.score)
        )

    def ask(self) -> tuple[Candidate, dict[str, Any]]:
        asked = self.study.ask()
        label = str(asked.suggest_categorical("architecture", list(self.candidates)))
        candidate = self.candidates[label]
        values = {
            key: options[asked.suggest_categorical(f"{label} {key}", list(range(len(options))))]
            for key, options in candidate.space.items()
        }
        # Its result comes back through `tell`, like that of a trial which was not asked for.
        self.study.tell(asked, state=optuna.trial.TrialState.FAIL)
        return candidate, values


def what_mattered(trials: Sequence[Trial], winner: Trial) -> list[dict[str, Any]]:
    """For each choice, the best validation accuracy that each of its values reached.

    Families are compared over all trials, and other choices within the winner's family. A choice
    mattered if its best and worst values do not tie, and if no other choice could account for that
    alone. Trials vary several things at once, so this is a lead and not an ablation.
    """
    done = [one for one in trials if one.record.status == "done"]
    found = []
    for choice in ("family", "architecture", *winner.values):
        tried = [
            (made, one.score)
            for one in done
            if choice in (made := _choices(one))
            and (choice == "family" or one.record.family == winner.record.family)
        ]
        best = {made[choice]: score for made, score in sorted(tried, key=lambda pair: pair[1])}
        high, low = max(best.values()), min(best.values())
        if len(best) > 1:
            problems = winner.record.splits["validation"].problems
            differs = high - low > max(0.02, tie_margin((high + low) / 2, problems))
            others = _confounders(choice, [made for made, _ in tried]) if differs else []
            values = dict(sorted(best.items(), key=lambda pair: -pair[1]))
            verdict = {"mattered": differs and not others, "confounded_with": others}
            found.append({"choice": choice, "best": values} | verdict)
    return found


def _choices(trial: Trial) -> dict[str, str]:
    values = {key: str(value) for key, value in trial.values.items()}
    return values | {"family": trial.record.family, "architecture": trial.record.architecture_name}


def _confounders(choice: str, trials: Sequence[Mapping[str, str]]) -> list[str]:
    """The other choices that never kept their value while this one changed."""
    shared = set.intersection(*map(set, trials)) - {choice, "architecture" * (choice == "family")}
    return [
        other
        for other in sorted(shared)
        if len({(x[other], x[choice]) for x in trials}) == len({x[other] for x in trials})
    ]
