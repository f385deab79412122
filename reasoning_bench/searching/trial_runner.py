"""Running contests side by side, so that the trials of a whole suite keep every worker busy."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from reasoning_bench.data.traces import required_trace_kinds
from reasoning_bench.execution.interrupted import Interrupted
from reasoning_bench.execution.runner import Runner
from reasoning_bench.planning.cells import Cell
from reasoning_bench.planning.planner import Planner
from reasoning_bench.searching.contest import Contest, Wave
from reasoning_bench.searching.development import TRIAL_SEED
from reasoning_bench.searching.trials import Proposal, Trial
from reasoning_bench.specs import syntax
from reasoning_bench.store.folder import Folder
from reasoning_bench.store.labels import TRIED


class TrialRunner:
    """Turns proposals into cells, which it keeps in the folder `trials`."""

    def __init__(self, planner: Planner, runner: Runner) -> None:
        self.planner = planner
        self.runner = runner
        self.folder = Folder(planner.request.out / "trials")

    def hold(self, contests: Sequence[Contest]) -> None:
        """Run the next wave of every contest until none has any, and then their survivors."""
        all_waves = [filter(None, contest.waves()) for contest in contests]
        for waves in zip_longest(*all_waves, fillvalue=[]):
            short_trials = self._run(dict(zip(contests, waves, strict=True)), is_short=True)
            for contest, trials in short_trials.items():
                contest.add(trials)

        survivors = {contest: contest.survivors() for contest in contests}
        for contest, trials in self._run(survivors, is_short=False).items():
            contest.finalists = contest.ranked(trials)

    def cell(self, contest: Contest, proposal: Proposal, is_short: bool) -> Cell:
        """Plan a proposal's cell, under a label that the task's suggestions cannot alter."""
        candidate = proposal.candidate
        spec = syntax.Spec(candidate.spec.name, {**candidate.spec.values, **proposal.values})
        pinned = {}
        for key in self.planner.pairer.suggestions(contest.prepared, spec) or ():
            if key not in spec.values and key in candidate.defaults:
                pinned[key] = candidate.defaults[key]
        label = syntax.write(spec.name, pinned | spec.values)

        steps = contest.short_steps if is_short else contest.full_steps
        pairing = self.planner.pairer.pairing(contest.prepared, label).with_recipe(steps=steps)
        if pairing.recipe.traces != "none":
            required_trace_kinds(contest.prepared.task)
        return Cell(pairing.with_labels(division="open", division_note=TRIED), TRIAL_SEED)

    def _run(self, waves: Mapping[Contest, Wave], is_short: bool) -> dict[Contest, list[Trial]]:
        planned = [(contest, proposal) for contest, wave in waves.items() for proposal in wave]
        trials: dict[Contest, list[Trial]] = {contest: [] for contest in waves}
        if not planned:
            return trials
        cells = [self.cell(contest, proposal, is_short) for contest, proposal in planned]
        try:
            records = self.runner.run(cells, self.folder)
        except Interrupted as interrupt:
            # Trials are no results, so only what is unfinished is shown.
            raise Interrupted([], interrupt.unfinished) from None
        for (contest, proposal), record in zip(planned, records, strict=True):
            trials[contest].append(
                Trial(proposal.candidate, proposal.values, record, contest.split)
            )
        return trials
