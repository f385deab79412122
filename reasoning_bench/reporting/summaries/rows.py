"""A row: the seeds of one architecture on one task, and their scores."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from statistics import fmean

import numpy as np

from reasoning_bench.contracts.division import Division
from reasoning_bench.reporting.summaries.cells import first_asked, fits, own_keys
from reasoning_bench.reporting.summaries.statistics import (
    Estimate,
    Interval,
    deviation_of,
    of_scores,
    over_seeds,
)
from reasoning_bench.store.evaluation import UNSCORED, Evaluation, unpack
from reasoning_bench.store.labels import PublishedScore
from reasoning_bench.store.record import Record


class Absence(Enum):
    """Why a row has no score on a split."""

    FAILED = auto()
    DECLINED = auto()
    NOT_SCORED = auto()


@dataclass(frozen=True, eq=False)
class Row:
    """One architecture's seeds on one task, at one budget."""

    cells: list[Record]

    # Its cells.

    @cached_property
    def done(self) -> list[Record]:
        """The cells that finished."""
        return [cell for cell in self.cells if cell.status == "done"]

    @property
    def first(self) -> Record:
        """The cell that speaks for all: the first that finished, if any did."""
        return (self.done or self.cells)[0]

    @cached_property
    def first_asked(self) -> str:
        """When a run first asked for any of its cells, as text that sorts by time."""
        return min(first_asked(cell) for cell in self.cells)

    @property
    def has_failed_seed(self) -> bool:
        """Whether the training of any seed failed."""
        return any(cell.status == "failed" for cell in self.cells)

    @property
    def is_partial(self) -> bool:
        """Whether some of its seeds finished, and others did not."""
        return 0 < len(self.done) < len(self.cells)

    # Its architecture.

    @property
    def label(self) -> str:
        """The architecture as tables name it, with any values that the user gave."""
        return self.first.labels.architecture

    @property
    def name(self) -> str:
        """The architecture's name, without values."""
        return self.first.spec.architecture.name

    @property
    def family(self) -> str:
        """The architecture's family."""
        return self.first.labels.family

    @property
    def description(self) -> str:
        """What the architecture does, in a sentence, if its cells say."""
        return self.first.labels.about.architecture

    @property
    def values(self) -> dict[str, object]:
        """The architecture's parameters, by name."""
        return self.first.spec.architecture.parameters

    @property
    def suggested(self) -> dict[str, object]:
        """The values that the task gave the architecture, in place of its defaults."""
        return self.first.labels.suggested

    @property
    def suggested_choices(self) -> dict[str, str]:
        """Those of the suggested values that are words, and so may belie its name."""
        return {key: value for key, value in self.suggested.items() if isinstance(value, str)}

    @property
    def division(self) -> Division:
        """The terms on which it got its values."""
        return self.first.labels.division

    @property
    def division_note(self) -> str:
        """Why it is in the open division, or with how many trials it was tuned."""
        return self.first.labels.division_note

    @property
    def is_focus(self) -> bool:
        """Whether a report chose it as the row whose gaps are shown."""
        return any(cell.labels.is_focus for cell in self.cells)

    @property
    def is_chosen_reference(self) -> bool:
        """Whether a report chose to measure gaps from it."""
        return any(cell.labels.is_chosen_reference for cell in self.cells)

    @property
    def parameter_count(self) -> int | None:
        """The size of the network, if one was built."""
        return self.first.parameters

    @property
    def is_aligned(self) -> bool:
        """Whether it is the architecture that the task predicts to learn best."""
        return self.first.labels.is_aligned

    @property
    def aligned_label(self) -> str | None:
        """The architecture that the task declared as aligned, if any."""
        return self.first.labels.aligned

    @property
    def reference_label(self) -> str:
        """The architecture that it was run against. For an ablation, that is the whole network."""
        return self.first.labels.reference

    @property
    def ablated(self) -> str | None:
        """The part of the whole network that it lacks, if it is an ablation."""
        return self.first.labels.ablated

    def matches(self, label: str) -> bool:
        """Tell whether this architecture has the name, and all the values, that a spec gives."""
        return fits(label, self.name, self.own_keys | self.values)

    def published(self) -> PublishedScore | None:
        """Find the published score of this architecture on the task."""
        if self.ablated:
            return None
        for score in self.first.labels.published:
            if score.architecture and self.matches(score.architecture):
                return score
        return None

    # Its training.

    @property
    def preset(self) -> str:
        """The preset under which it ran."""
        return self.first.labels.preset

    @property
    def own_keys(self) -> dict[str, object]:
        """The recipe's learning rate, and any keys on traces that it sets."""
        return dict(own_keys(self.first.spec.recipe))

    @property
    def made_elsewhere(self) -> bool:
        """Whether it holds predictions that were handed in, and no model."""
        return self.first.elsewhere

    @property
    def is_untuned(self) -> bool:
        """Whether it finished with a recipe that was not tuned for it."""
        return bool(self.done) and not self.first.labels.tuned

    @property
    def has_own_training(self) -> bool:
        """Whether the architecture brought a loss or an optimiser of its own."""
        training = self.first.training
        return training is not None and bool(training.extra_loss or training.optimiser)

    @cached_property
    def is_improving(self) -> bool:
        """Whether any seed was still improving when its training ended."""
        return any(cell.still_improving for cell in self.done)

    @property
    def seconds(self) -> float:
        """The mean time of a finished seed."""
        return fmean(cell.seconds for cell in self.done)

    @property
    def validation_steps(self) -> list[int]:
        """The steps after which it was validated. There are none if it was not trained."""
        return [point.step for point in self.first.curve]

    def validation_curves(self) -> list[list[float]]:
        """Return each finished seed's validation accuracy at the `validation_steps`."""
        curves = []
        for cell in self.done:
            curves.append([point.validation_accuracy for point in cell.curve])
        return curves

    # Its scores.

    @property
    def headline_split(self) -> str:
        """The split by which its task is judged."""
        return self.first.labels.headline

    @property
    def splits_to_pass(self) -> list[str]:
        """The splits of its verdict. There are none unless a seed was scored on a shift."""
        splits = [split for cell in self.cells for split in cell.splits_to_pass]
        return list(dict.fromkeys(splits))

    def splits(self, name: str) -> dict[int, Evaluation]:
        """Return the result on one split of each finished seed that has it."""
        return {
            cell.spec.seed: cell.evaluations[name] for cell in self.done if name in cell.evaluations
        }

    def lacks_seeds(self, split: str) -> bool:
        """Tell whether a split was asked of only some of the finished seeds."""
        return 0 < len(self.splits(split)) < len(self.done)

    def accuracy(self, split: str) -> float | None:
        """Return the mean accuracy, if every seed that was asked for the split has one."""
        return self._mean([result.accuracy for result in self.splits(split).values()])

    def deviation(self, split: str) -> float | None:
        """Return the standard deviation of the accuracy over the seeds, if there are several."""
        scores = [result.accuracy for result in self.splits(split).values()]
        return deviation_of([score for score in scores if score is not None])

    def exact(self, split: str) -> float | None:
        """Return the mean share of wholly right problems, if each of those seeds has one."""
        return self._mean([result.exact for result in self.splits(split).values()])

    def seed_accuracies(self, split: str) -> dict[int, float]:
        """Return each finished seed's accuracy, or 0 where it has none."""
        return {cell.spec.seed: cell.accuracy(split) or 0.0 for cell in self.done}

    def absence(self, split: str) -> Absence | None:
        """Tell why there is no accuracy on a split, or return None if there is one."""
        if self.accuracy(split) is not None:
            return None
        if not self.done:
            return Absence.FAILED if self.has_failed_seed else Absence.DECLINED
        results = self.splits(split).values()
        if any(result.failed for result in results):
            return Absence.FAILED
        if any(result.reason for result in results):
            return Absence.DECLINED
        return Absence.NOT_SCORED

    def has_outcomes(self, split: str) -> bool:
        """Tell whether any seed kept its outcome on each problem, which intervals need."""
        return any(result.outcomes for result in self.splits(split).values())

    def estimates(self, split: str, among: int = 1) -> dict[int, Estimate]:
        """Estimate the accuracy of each seed that has outcomes. `of_scores` explains `among`."""
        estimates = {}
        for seed, result in self.splits(split).items():
            scores = result.values()
            if scores is not None:
                estimates[seed] = of_scores(scores, shared_problems(result), among, grain(result))
        return estimates

    def interval(self, split: str = "test") -> Interval | None:
        """Return the accuracy with its interval, if each of the split's seeds has its outcomes."""
        return self._over_seeds(list(self.estimates(split).values()), split)

    def exact_interval(self, split: str) -> Interval | None:
        """Return the share of wholly right problems with its interval, if every seed has it."""
        estimates = []
        for result in self.splits(split).values():
            if result.solved:
                solved = unpack(result.solved)
                estimates.append(of_scores(solved[solved != UNSCORED], shared_problems(result)))
        return self._over_seeds(estimates, split)

    def _mean(self, scores: list[float | None]) -> float | None:
        known = [score for score in scores if score is not None]
        if not known or len(known) < len(scores):
            return None
        return fmean(known)

    def _over_seeds(self, estimates: list[Estimate], split: str) -> Interval | None:
        if not estimates or len(estimates) < len(self.splits(split)):
            return None
        return over_seeds(estimates)


def grain(split: Evaluation) -> float:
    """Return the share of a problem's score that hangs on a single answer, on average."""
    if split.judged is not None:  # a problem is judged as a whole: yes or no, or on a scale
        is_yes_or_no = np.isin(split.judged.fractions(), (0, 1)).all()
        return 1.0 if is_yes_or_no else 0.0
    by_output = []
    for outcomes in split.outcomes.values():
        _, asked = outcomes.counts()
        if outcomes.pooled or not asked.any():
            by_output.append(1 / max(1.0, asked.mean()))
        else:
            by_output.append((1 / asked[asked > 0]).mean())
    return fmean(by_output)


def shared_problems(split: Evaluation) -> float:
    """Return the share of a split's problems that two seeds have in common, on average."""
    if not split.pool:
        return 0.0
    return split.problems / split.pool
