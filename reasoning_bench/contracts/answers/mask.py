"""An answer that is yes or no."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reasoning_bench.contracts.answers.base import Answer, Per, is_not_a_choice
from reasoning_bench.contracts.answers.scoring import count_per_problem
from reasoning_bench.contracts.fields import Array
from reasoning_bench.contracts.problems import Problems

if TYPE_CHECKING:
    from torch import Tensor

    from reasoning_bench.contracts.batch import Batch


@dataclass(frozen=True, repr=False)
class Mask(Answer):
    """Yes or no, learnt by binary cross-entropy and scored by one F1 over the whole split.

    Args:
        per: What there is one answer for: each "problem", "node", "edge" or "pair" of nodes.

    Example:
        >>> in_the_tree = rb.Mask(per="edge")
        >>> in_the_tree.axes
        ('edge',)
    """

    per: Per = "problem"
    pooled = True  # its counts are added up over the whole split
    drawing = "highlight"

    def checked(self, values: Array, scored: Array, problems: Problems) -> Array:
        """Refuse any value but 0 and 1."""
        is_bad = is_not_a_choice(values, choices=2)
        self._refuse_where(is_bad, values, "a Mask allows only 0 and 1")
        return values.astype(np.int8)

    def counts(self, predicted: Array, truth: Array, scored: Array) -> tuple[Array, Array]:
        """Count the numerator and the denominator of F1."""
        true_positives = count_per_problem((predicted == 1) & (truth == 1) & scored)
        errors = count_per_problem((predicted != truth) & scored)
        return 2 * true_positives, 2 * true_positives + errors

    def baseline(self, truth: Array, scored: Array, problems: Problems) -> float:
        """Score the answer that is yes everywhere."""
        numerators, denominators = self.counts(np.ones_like(truth), truth, scored)
        return float(numerators.sum() / denominators.sum())

    def losses(self, scores: Tensor, targets: Tensor, batch: Batch) -> Tensor:
        """Compute the binary cross-entropy of each answer, whose one score is a logit."""
        # With logit z and target y it is log(1 + exp(z)) - y z, which cannot overflow in this form.
        softplus = scores[..., 0].logaddexp(scores.new_zeros(()))
        return softplus - scores[..., 0] * targets

    def decode(self, scores: Tensor, batch: Batch) -> Tensor:
        """Answer 1 for a positive logit, -1 for NaN, and otherwise 0."""
        logits = scores[..., 0]
        return (logits > 0).long().masked_fill(logits.isnan(), -1)

    def probabilities(self, scores: Tensor, batch: Batch) -> Tensor:
        """Give the probability of yes: `[batch, *axes]`."""
        return scores[..., 0].sigmoid()
