"""What `inspect` returns."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.data.labelled import Labelled, as_given
from reasoning_bench.errors import InputError
from reasoning_bench.reporting.document import Document, Picture, Section
from reasoning_bench.reporting.figures import canvas
from reasoning_bench.reporting.inspecting import sections
from reasoning_bench.reporting.inspecting.graph_measures import degrees, depths
from reasoning_bench.reporting.inspecting.growth import Growth, SizeTrial
from reasoning_bench.reporting.inspecting.mistakes import Mistakes, WrongProblem
from reasoning_bench.reporting.inspecting.rounds import Rounds
from reasoning_bench.reporting.json_output import JsonObject
from reasoning_bench.reporting.renderers import terminal
from reasoning_bench.reporting.text import rendered
from reasoning_bench.specs.parameters import as_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Inspection:
    """What one stored cell gets wrong on one split, and on its task at growing sizes.

    `inspect` returns one. Print it for the accuracy by size and by answer, and for the smallest
    wrong problems, which `save` draws. The growing sizes are tried when they are first needed.

    Args:
        title: Names the cell and the split.
        data: The split's problems and their true answers.
        answered: The cell's scored answers to them, or the reason for which it declines them.
        grow: Judges the cell at growing sizes.
        hints: The task's hints, which name the columns.
        count: How many of the wrong problems to show.
        explanation: What the architecture says that its weights compute.
        watch: Follows the network's rounds on a wrong problem, or given None on a training problem.

    Attributes:
        problems: The split's problems.
        answers: Their true answers, as an array, or as a dictionary if the task names its outputs.
        predictions: The cell's answers, in the same form, and masked where they were unusable.
        accuracy: The score on the split, from 0 to 1.
        metric: What that score measures, if the task has `accepts` or a metric. Otherwise None.
        exact: The share of problems that are wholly right.
        wrong: The indices of the wrong problems, smallest first.
        declined: Why the network declines the split, if it does. It then has no predictions, no
            scores and empty tables.
        explanation: What the network has learnt, as lines of text, if its architecture can say.

    Example:
        >>> predictions = rb.dataset("maxdiff", "test", preset="smoke").answers.copy()
        >>> predictions[7] = (predictions[7] + 1) % 2
        >>> _ = rb.score("maxdiff", predictions, "mine", preset="smoke")
        >>> rb.inspect("maxdiff", "mine").wrong.tolist()
        [7]
    """

    def __init__(
        self,
        title: str,
        data: Labelled,
        answered: Mistakes | str,
        grow: Callable[[], Growth],
        hints: Hints,
        count: int,
        explanation: Sequence[str] = (),
        watch: Callable[[WrongProblem | None], Rounds | None] | None = None,
    ) -> None:
        self._title = title
        self._kinds = data.kinds
        self._grow = grow
        self._watch = watch
        self._hints = hints
        self._count = count
        self.explanation = list(explanation)
        self.problems = data.problems
        self.answers = data.answers

        mistakes = answered if isinstance(answered, Mistakes) else None
        self._mistakes = mistakes
        self.declined = answered if isinstance(answered, str) else None
        self.predictions = as_given(mistakes.predicted) if mistakes else None
        self.accuracy = mistakes.result.accuracy if mistakes else None
        self.metric = mistakes.result.metric if mistakes else None
        self.exact = mistakes.result.exact if mistakes else None
        self.wrong = mistakes.wrong if mistakes else np.zeros(0, int)

    @property
    def by_size(self) -> list[JsonObject]:
        """A dictionary for each size, or for each of up to ten ranges of sizes.

        It holds the range's `low` and `high`, its number of `problems`, `accuracy` and `exact`.
        """
        if self._mistakes is None:
            return []
        return [asdict(group) for group in self._mistakes.by_size()]

    @property
    def by_answer(self) -> list[JsonObject]:
        """A dictionary for each output and each true answer, or each of up to ten ranges of them.

        It holds the `output`, the range's `low` and `high`, its number of `answers`, and as
        `accuracy` the share of them that is right. With a `metric`, an answer has its problem's
        score.
        """
        if self._mistakes is None:
            return []
        return [asdict(group) for group in self._mistakes.by_answer()]

    @property
    def by_depth(self) -> list[JsonObject]:
        """For graphs, the like of `by_answer` by how many hops an answer hangs on.

        `meaning` says which hops are counted. `low` and `high` are None where no path leads.
        """
        if self._mistakes is None:
            return []
        return [asdict(group) for group in self._mistakes.by_measure(depths)]

    @property
    def by_degree(self) -> list[JsonObject]:
        """For graphs, the like of `by_depth` by a node's number of neighbours."""
        if self._mistakes is None:
            return []
        return [asdict(group) for group in self._mistakes.by_measure(degrees)]

    @property
    def growth(self) -> list[JsonObject]:
        """A dictionary for each size at which the split's task was tried, from the smallest up.

        It holds the `size`, the spec of the resized `task`, its number of `problems`, and how many
        are `wrong`. Its `outcome` is "right" or "wrong", or else "undrawn", "declined" or "failed"
        with a `reason`.
        """
        return [_trial_json(trial) for trial in self._growth.trials]

    @property
    def largest_right(self) -> JsonObject | None:
        """The last entry of `growth` in which no problem is wrong, if there is any."""
        trial = self._growth.largest_right
        return None if trial is None else _trial_json(trial)

    @property
    def counterexample(self) -> JsonObject | None:
        """The smallest wrong problem, of the split or of any size in `growth`, if there is any.

        It holds the problem's arrays, its `answer` and the `prediction`. It also has its `index` if
        it is in the split, and otherwise the spec of the resized `task`.
        """
        if not self._smallest:
            return None
        return _problem_json(self._smallest[0])

    @property
    def rounds(self) -> JsonObject | None:
        """For a network with rounds, what each does on the smallest wrong problem, or on any other.

        It holds the problem's `objects`, the `steps` of its trace, and the round after which the
        state has settled as `settled_after`. Under `each` is every round's `change` of the state,
        and the share of right values in each of the `outputs` and the `traces`.
        """
        return None if self._rounds is None else self._rounds.to_json()

    def to_json(self) -> JsonObject:
        """Return the object that `inspect --json` prints.

        Returns:
            `accuracy`, `metric`, `exact`, the number of `problems`, the four tables, `wrong`,
            `declined`, `explanation`, `growth`, `largest_right`, `counterexample` and `rounds`.
            Under `mistakes` are the inputs, answer and prediction of the split's smallest wrong
            problems. A prediction that was missing or malformed is null.
        """
        return {
            "accuracy": self.accuracy,
            "metric": self.metric,
            "exact": self.exact,
            "problems": len(self.problems),
            "by_size": self.by_size,
            "by_answer": self.by_answer,
            "by_depth": self.by_depth,
            "by_degree": self.by_degree,
            "wrong": self.wrong.tolist(),
            "mistakes": [as_json(_problem_json(wrong)) for wrong in self._smallest_of_split()],
            "declined": self.declined,
            "explanation": self.explanation,
            "growth": self.growth,
            "largest_right": self.largest_right,
            "counterexample": as_json(self.counterexample),
            "rounds": self.rounds,
        }

    def save(self, path: str | Path) -> Path:
        """Draw the smallest wrong problems, with the truth and the prediction.

        Args:
            path: A file that ends in .png, .svg or .pdf.

        Returns:
            The file that was written.

        Raises:
            InputError: If the ending is none of those.
        """
        file = Path(path).expanduser()
        canvas.save(self._draw_mistakes, file)
        return file

    def save_rounds(self, path: str | Path) -> Path:
        """Draw the network's answer after each round, beside the task's trace if it has one.

        Args:
            path: A file that ends in .png, .svg or .pdf.

        Returns:
            The file that was written.

        Raises:
            InputError: If the ending is none of those, or the network has no rounds.
        """
        if self._rounds is None:
            raise InputError("there are no rounds to draw, as no rb.nn.EncodeProcessDecode answers")
        file = Path(path).expanduser()
        canvas.save(self._draw_rounds, file)
        return file

    def figures(self) -> dict[str, "Figure"]:
        """Draw what `save` and `save_rounds` would write, as matplotlib objects.

        Returns:
            "mistakes", and for a network with rounds also "rounds".
        """
        figures = {"mistakes": canvas.drawn(self._draw_mistakes)}
        if self._rounds is not None:
            figures["rounds"] = canvas.drawn(self._draw_rounds)
        return figures

    def __rich__(self) -> RenderableType:
        problems = [sections.problem_section(wrong, self._hints) for wrong in self._smallest]
        return terminal.render(Document(self._sections_around(problems)))

    def __repr__(self) -> str:
        return rendered(self.__rich__())

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.renderers.html import render_fragment  # it needs jinja2

        problems = []
        if self._smallest:
            picture = Picture("wrong problems", self._draw_mistakes)
            problems.append(Section(title="The smallest wrong problems", pictures=[picture]))
        return render_fragment(self._sections_around(problems))

    def _sections_around(self, wrong_problems: Sequence[Section]) -> list[Section]:
        """List the sections, with the wrong problems as text or as a picture."""
        if self._mistakes is None:
            declined = f"The network declines this split: {self.declined}"
            parts = [Section(title=self._title, paragraphs=[declined])]
        else:
            parts = sections.split_sections(self._title, self._mistakes)
        if self.explanation:
            parts.append(Section(title="What it has learnt", paragraphs=self.explanation))
        parts += sections.growth_sections(self._growth)
        parts += wrong_problems
        if self._rounds is not None:
            parts.append(self._rounds.section())
        parts += sections.conclusion_sections(self._growth, next(iter(self._smallest), None))
        return parts

    def _draw_mistakes(self) -> "Figure":
        # It imports matplotlib, which printing does without.
        from reasoning_bench.reporting.inspecting.drawings import Panel, draw_problems

        panels = []
        for wrong in self._smallest:
            title = sections.problem_name(wrong)
            if wrong.prediction is None:
                title += ", without a usable prediction"
            panels.append(Panel(wrong.problem, wrong.truth, wrong.prediction, title))
        heading = self._title
        if not panels:
            heading += ": no wrong problem was found"
        return draw_problems(panels, self._hints, self._kinds, heading)

    def _draw_rounds(self) -> "Figure":
        from reasoning_bench.reporting.inspecting.rounds_drawing import draw_rounds

        assert self._rounds is not None
        return draw_rounds(self._rounds, self._hints, self._title)

    @cached_property
    def _growth(self) -> Growth:
        return self._grow()

    @cached_property
    def _rounds(self) -> Rounds | None:
        return None if self._watch is None else self._watch(next(iter(self._smallest), None))

    @cached_property
    def _smallest(self) -> list[WrongProblem]:
        """Choose the wrong problems to show. Among equals, those of the split come first."""
        found = self._smallest_of_split() + self._growth.wrong_problems()
        found.sort(key=lambda wrong: wrong.size)
        return found[: self._count]

    def _smallest_of_split(self) -> list[WrongProblem]:
        if self._mistakes is None:
            return []
        return [WrongProblem(self._mistakes, index) for index in self.wrong[: self._count].tolist()]


def _trial_json(trial: SizeTrial) -> JsonObject:
    return {name: value for name, value in vars(trial).items() if name != "mistakes"}


def _problem_json(wrong: WrongProblem) -> JsonObject:
    """Collect where a problem is from, its inputs, its answer and the prediction."""
    entries: JsonObject = {"index": wrong.index}
    if wrong.drawn_from is not None:
        entries = {"task": wrong.drawn_from}
    for name, values in vars(wrong.problem).items():
        if values is not None:
            entries[name] = values
    entries["answer"] = as_given(wrong.truth)
    entries["prediction"] = None if wrong.prediction is None else as_given(wrong.prediction)
    return entries
