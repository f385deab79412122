"""The words for the theory, and for whether it held."""

from collections.abc import Sequence

from reasoning_bench.reporting.summaries.comparisons import Comparison
from reasoning_bench.reporting.summaries.theory import Outcome, TheoryTest
from reasoning_bench.reporting.text import counted
from reasoning_bench.reporting.wording.caveats import ONE_SEED
from reasoning_bench.reporting.wording.divisions import ACROSS_KEY

ALIGNMENT = (
    "A network aligns with an algorithm when its structure mirrors the algorithm's, so that each "
    "of its parts has only a simple step to learn. "
    "The theory of Xu et al. (2020) predicts that such a network needs fewer samples than others. "
    "Each task here names the network that aligns with it, and all networks train on the same "
    "problems for the same number of steps."
)
RULE = (
    "The theory held where the aligned network is clearly ahead of its best rival in some way, "
    "and behind in none. Clearly means by a point, by a factor of two in samples, or by a shift."
)
ASK_FOR_SAMPLES = "The theory is about samples, which `reasoning-bench curve --bisect` measures."
OTHER_OUTCOMES: dict[Outcome, str] = {
    "tied": "a rival tied",
    "mixed": "the evidence is mixed",
    "did not hold": "a rival was ahead",
}


def conclusion(tests: Sequence[TheoryTest]) -> str:
    """Say on how many of the tasks the theory held, and what happened on the others."""
    outcomes = [test.outcome for test in tests]
    tasks = {test.comparison.task for test in tests}
    noun = "task" if len(tasks) == len(tests) else "comparison"  # a task may have several budgets
    sentences = [f"The theory held on {outcomes.count('held')} of {counted(len(tests), noun)}."]
    for outcome, clause in OTHER_OUTCOMES.items():
        if outcome in outcomes:
            sentences.append(f"On {outcomes.count(outcome)}, {clause}.")
    return " ".join(sentences)


def about_verdicts(tests: Sequence[TheoryTest], untested: Sequence[str]) -> list[str]:
    """State the rule of the verdicts, and what they rest on."""
    lines = [RULE]
    if untested:
        names = ", ".join(untested)
        lines.append(f"There is no verdict on {names}: it takes an aligned network and a rival.")
    targets = sorted({test.samples.target for test in tests if test.samples})
    if targets:
        percentages = " or ".join(f"{100 * target:g}%" for target in targets)
        lines.append(f"Samples are those needed for a test score of {percentages}.")
    else:
        lines.append(ASK_FOR_SAMPLES)
    if any(test.shifts for test in tests):
        lines.append("Shifts are those that every seed passes, with the harder splits.")
    if any(test.score.gap.seeds == 1 for test in tests):
        lines.append(ONE_SEED)
    if any(test.score.gap.across_divisions for test in tests):
        lines.append(ACROSS_KEY)
    return lines


def task_introduction(comparison: Comparison) -> list[str]:
    """Say what a task asks, and why the theory predicts the network that it does."""
    labels = comparison.newest.labels
    paragraphs = [labels.about.task]
    if labels.aligned:
        paragraphs.append(f"The theory predicts {labels.aligned}. {labels.about.why_aligned}")
    return [paragraph.strip() for paragraph in paragraphs if paragraph]
