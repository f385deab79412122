"""What a report will say of a task, which by then need not be installed."""

from contextlib import suppress

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.example import BEST_SIZE, example_as_text
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.data.task_calls import hints_of, sample, stream
from reasoning_bench.errors import InputError
from reasoning_bench.planning.shifts import resized
from reasoning_bench.plugins.configured import is_built_in
from reasoning_bench.specs.docstrings import summary_of
from reasoning_bench.store.labels import About


def about_task(task: Task, examples: Labelled, hints: Hints) -> About:
    """Describe a task, given the example problems that were drawn to plan its cells."""
    why_aligned = task.why_aligned  # a released plugin may use this name for its own ends
    return About(
        task=summary_of(type(task)),
        why_aligned=why_aligned if isinstance(why_aligned, str) else "",
        example=_example(task, examples, hints),
    )


def _example(task: Task, examples: Labelled, hints: Hints) -> str:
    """Choose a problem to draw. A fixed data set gives none, as it may be private."""
    if type(task).dataset is not Task.dataset:
        return ""
    # A user's sampler might never end at a size that it was not written for.
    if is_built_in(task) and examples.problems.sizes.min() > BEST_SIZE:
        with suppress(InputError):  # its other parameters may not allow so few objects
            small = resized(task, BEST_SIZE)
            if small is not None:
                return example_as_text(sample(small, stream(0, "example"), 1), hints_of(small))
    return example_as_text(examples, hints)
