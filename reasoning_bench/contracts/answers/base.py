"""The base class of the kinds of answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from reasoning_bench.contracts import first_release
from reasoning_bench.contracts.answers.scoring import best_constant_score, count_per_problem
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.errors import InputError, unknown

if TYPE_CHECKING:
    from torch import Tensor

    from reasoning_bench.contracts.batch import Batch

Per = Literal["problem", "node", "edge", "pair"]
# The axes of an answer array, after that of the problems.
AXES_PER: dict[Per, tuple[str, ...]] = {
    "problem": (),
    "node": ("node",),
    "edge": ("edge",),
    "pair": ("node", "node"),
}
# The decoder's layer for an output. A "link" is an edge or a node's loop to itself.
Head = Literal["problem", "node", "pair", "edge", "link", "edge-to-node", "pair-to-node"]
Drawing = Literal["value", "highlight", "arrow"]


class RefusedAnswer(InputError):
    """An answer that its kind does not allow."""

    problem: int  # its index
    fault: str  # the answer and the rule that it breaks


class Answer:
    """The kind of one output of a task.

    A kind is a subclass, made with `@dataclass(frozen=True, repr=False)`, that has a field
    `per`. The defaults here suit a choice among `width` alternatives, so it overrides only what
    differs:

    - which values are allowed: `checked`, `as_prediction`, `renumbered`;
    - what counts as right: `is_right`, `counts`, `baseline`;
    - what a network must give: `width`, `score_axes`, `head`;
    - how that is learnt and read: `losses`, `decode`, `probabilities`.

    Attributes:
        per: What there is one answer for: each problem, node, edge or pair of nodes.
        pooled: Whether it is scored over a whole split, and not within each problem first.
        continuous: Whether networks learn it in standardised units.
        points: Whether its values are the indices of objects.
        drawing: How a picture of a problem shows it.
    """

    per: Per
    pooled: ClassVar[bool] = False
    continuous: ClassVar[bool] = False
    points: ClassVar[bool] = False
    drawing: ClassVar[Drawing] = "value"

    def __post_init__(self) -> None:
        if self.per not in AXES_PER:
            raise unknown("value of per", self.per, AXES_PER)

    def __repr__(self) -> str:
        return first_release.hashed_repr(self)

    def to_json(self) -> dict[str, Any]:
        """Describe the kind as files store it: its lower-case name and its arguments."""
        return {"kind": type(self).__name__.lower(), **first_release.stored_arguments(self)}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> Answer:
        """Make a kind from its description.

        Args:
            stored: What `to_json` gave. Arguments that have defaults may be left out.

        Raises:
            InputError: If no kind has that name.

        Example:
            >>> rb.Mask.from_json({"kind": "mask", "per": "edge"})
            Mask(per='edge')
        """
        classes = _kinds_by_name(Answer)
        name = stored.get("kind")
        if name not in classes:
            raise unknown("kind of answer", name, classes)
        arguments = {key: value for key, value in stored.items() if key != "kind"}
        if "per" in arguments:  # `per_node` then says the same again, for the first release
            arguments.pop("per_node", None)
        return classes[name](**arguments)

    # Which values are allowed

    @property
    def axes(self) -> tuple[str, ...]:
        """Name the axes of its array of answers, after that of the problems."""
        return AXES_PER[self.per]

    def checked(self, values: Array, scored: Array, problems: Problems) -> Array:
        """Check a task's answers, and convert them to the type in which they are kept.

        Args:
            values: `[problems, *axes]`, finite, and zero where they are not scored.
            scored: `[problems, *axes]`, true for answers that are neither padding nor masked.
            problems: The problems that they answer.

        Raises:
            InputError: If a value is not allowed. It names the first such problem.
        """
        return values

    def as_prediction(self) -> Answer:
        """Give the kind that checks a prediction. It may allow more than a true answer can be."""
        return self

    def renumbered(self, values: Array, numbers: Array) -> Array:
        """Give the values that the answers take once the objects are renumbered.

        Args:
            values: Answers of any shape. They stay in their places.
            numbers: [objects], where object `i` becomes object `numbers[i]`.
        """
        return values

    def _refuse_where(self, bad: Array, values: Array, rule: str) -> None:
        """Raise an error about the first answer that breaks a rule, if any does."""
        if not bad.any():
            return
        index = tuple(np.argwhere(bad)[0])
        problem, *place = index
        answer = f"the answer {values[index]}"
        if place:
            answer += f" at {self.per} {', '.join(map(str, place))}"
        error = RefusedAnswer(f"problem {problem} has {answer}, but {rule}")
        error.problem = int(problem)
        error.fault = f"{answer}, but {rule}"
        raise error

    # What counts as right

    def is_right(self, predicted: Array, truth: Array) -> Array:
        """Mark the predictions that count as right.

        Args:
            predicted: Answers of any shape.
            truth: The true answers, of the same shape.
        """
        return np.asarray(predicted == truth)

    def mistakes(self, predicted: Array, truth: Array) -> Array:
        """Mark the predictions that are wrong.

        Args:
            predicted: Answers of any shape.
            truth: The true answers, of the same shape. Where they are masked, nothing is wrong.
        """
        right = self.is_right(np.ma.getdata(predicted), np.ma.getdata(truth))
        return np.asarray(~right & ~np.ma.getmaskarray(truth))

    def counts(self, predicted: Array, truth: Array, scored: Array) -> tuple[Array, Array]:
        """Count what each problem's score is a fraction of.

        Args:
            predicted: `[problems, *axes]`.
            truth: `[problems, *axes]`.
            scored: `[problems, *axes]`, true for the answers that count.

        Returns:
            The numerators [problems] and the denominators [problems].
        """
        right = self.is_right(predicted, truth) & scored
        return count_per_problem(right), count_per_problem(scored)

    def baseline(self, truth: Array, scored: Array, problems: Problems) -> float:
        """Find the best score that needs no look at the input.

        Args:
            truth: `[problems, *axes]`.
            scored: `[problems, *axes]`, true for the answers that count.
            problems: The problems that they answer.
        """
        return best_constant_score(truth, scored, window=1.0)

    # What a network must give

    @property
    def width(self) -> int | None:
        """Give the length of the scores' last axis, or None if they end with `score_axes`."""
        return 1

    @property
    def score_axes(self) -> tuple[str, ...]:
        """Name the axes of the scores: `node`, `edge`, or `link` for the edges and then nodes."""
        return self.axes

    @property
    def needs_edges(self) -> bool:
        """Tell whether only a graph can have such an answer."""
        return "edge" in self.score_axes or "link" in self.score_axes

    @property
    def head(self) -> Head:
        """Name the decoder's layer that gives its scores."""
        return self.per

    # How that is learnt and read

    def losses(self, scores: Tensor, targets: Tensor, batch: Batch) -> Tensor:
        """Compute the loss of each answer.

        Args:
            scores: `[batch, *score_axes, width]`, as the network gives them.
            targets: `[batch, *axes]`, the true answers, standardised if they are `continuous`.
            batch: The problems.

        Returns:
            `[batch, *axes]`, with any value where an answer is not scored.
        """
        log_probabilities = scores.log_softmax(-1)
        return -log_probabilities.gather(-1, targets.long()[..., None])[..., 0]

    def decode(self, scores: Tensor, batch: Batch) -> Tensor:
        """Turn scores into answers.

        Args:
            scores: `[batch, *score_axes, width]`, as the network gives them.
            batch: The problems.

        Returns:
            `[batch, *axes]`, with -1 where a choice's score is NaN.
        """
        best = scores.max(-1)
        return best.indices.masked_fill(best.values.isnan(), -1)

    def probabilities(self, scores: Tensor, batch: Batch) -> Tensor:
        """Turn scores into the probability of each choice.

        Args:
            scores: `[batch, *score_axes, width]`, as the network gives them.
            batch: The problems.

        Returns:
            `[batch, *axes, choices]`.
        """
        return scores.softmax(-1)


Kinds = Mapping[str, Answer]  # a task's outputs, by name


def _kinds_by_name(base: type[Answer]) -> dict[str, type[Answer]]:
    """Find every subclass by its lower-case name. Of two with one name, the parent wins."""
    kinds: dict[str, type[Answer]] = {}
    for cls in base.__subclasses__():
        kinds |= _kinds_by_name(cls)
    for cls in base.__subclasses__():
        kinds[cls.__name__.lower()] = cls
    return kinds


def is_not_a_choice(values: Array, choices: int | Array) -> Array:
    """Mark the values that are not whole numbers from 0 to `choices - 1`."""

    return np.asarray((values < 0) | (values >= np.asarray(choices)) | (values != np.round(values)))
