"""The part of the shared shell that follows an algorithm's trace, with a round for each step.

Outside training it is not told how many steps there are, so it also learns when to stop.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.batch import Batch, Trace
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.nn.blocks import MLP
from reasoning_bench.nn.decoder import Decoder
from reasoning_bench.nn.feedback import Feedback
from reasoning_bench.nn.pair_states import objects_of_pairs
from reasoning_bench.nn.settling import Round

# A problem stops once its trace has ended with this chance. It is high, since a round too many
# does less harm than one too few.
SURE = 0.95


@dataclass(frozen=True, eq=False)
class AfterRound:
    """What is known after one round."""

    state: Tensor
    scores: dict[str, Tensor]  # of each variable, if they were needed
    has_ended: Tensor  # [batch], the log-odds that the trace has no further step
    was_running: Tensor  # [batch], false for a problem that had stopped before this round


class Tracer(nn.Module):
    """Decodes a trace's variables from each state, feeds them back, and decides when to stop.

    Args:
        tracing: The trace's variables, and how they are used.
        shape: The task's shape.
        state: Any state of the network, which shows its width and whether it is on pairs.
    """

    def __init__(self, tracing: Tracing, shape: Shape, state: Tensor) -> None:
        super().__init__()
        self.tracing = tracing
        self.on_pairs = state.dim() == 4
        width = state.shape[-1]
        node_width = shape.inputs + (2 * width if self.on_pairs else width)
        # Numbered, so that none is taken for a task's one unnamed answer.
        variables = {str(index): kind for index, kind in enumerate(tracing.kinds.values())}
        self.decoder = Decoder(
            replace(shape, answers=variables),
            node_width,
            layers=0,
            pair_width=width if self.on_pairs else 0,
        )
        self.has_work = MLP(node_width, width, 1)
        self.feedback = Feedback(tracing.kinds, width, self.on_pairs) if tracing.fed else None

    def forward(
        self, one_round: Round, state: Tensor, batch: Batch
    ) -> tuple[Tensor, Tensor | None]:
        """Take all the rounds. Give the last state, and in training the loss on the way to it."""
        trace = batch.trace if self.training else None
        needs_scores = trace is not None and self.tracing.weight > 0
        last_state = state
        losses = []
        for step, after in enumerate(self.rounds(one_round, state, batch, needs_scores)):
            last_state = _select(after.was_running, after.state, last_state)
            if trace is not None:
                losses.append(self._loss(after, trace, step, batch))
        if not losses:
            return last_state, None
        return last_state, torch.stack(losses).mean()

    def rounds(
        self, one_round: Round, state: Tensor, batch: Batch, needs_scores: bool
    ) -> Iterator[AfterRound]:
        """Take a round for each step of the batch's trace, or without one until it stops.

        A problem that has stopped keeps its state. In training it goes on with the rest of its
        batch, so that the network learns to hold the last step and to see that it is past.
        """
        last_round = self._last_rounds(batch)
        is_running = torch.ones_like(batch.mask[:, 0])
        fed = state
        for step in count():
            new_state = one_round(fed)
            state = new_state if self.training else _select(is_running, new_state, state)
            scores = self.decode(state, batch) if needs_scores or self.tracing.fed else {}
            has_ended = self._log_odds_of_the_end(state, batch)
            yield AfterRound(state, scores, has_ended, is_running)

            is_running = is_running & (step + 1 < last_round)
            if batch.trace is None:
                is_running = is_running & (has_ended.sigmoid() < SURE)
            if not is_running.any():
                return
            fed = state
            if self.feedback is not None:
                fed = state + self.feedback(self._beliefs(scores, batch, step), state, batch)

    def decode(self, state: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Give the scores of each variable, by name."""
        pairs = state if self.on_pairs else None
        scores = self.decoder(self._objects(state, batch), batch, pairs)
        return dict(zip(self.tracing.kinds, scores.values(), strict=True))

    def _objects(self, state: Tensor, batch: Batch) -> Tensor:
        """Join each object's inputs and its state."""
        if self.on_pairs:
            state = objects_of_pairs(state, batch.mask)
        return torch.cat([batch.inputs(), state], dim=-1)

    def _last_rounds(self, batch: Batch) -> Tensor:
        if batch.trace is not None:
            return batch.trace.steps
        sizes = batch.mask.sum(1).tolist()
        return torch.tensor(list(map(self.tracing.most_rounds, sizes)), device=batch.mask.device)

    def _log_odds_of_the_end(self, state: Tensor, batch: Batch) -> Tensor:
        """Ask if no object has work left. The rounds learn from this by the trace's weight."""
        state = state.detach().lerp(state, self.tracing.weight)
        has_work: Tensor = self.has_work(self._objects(state, batch))[..., 0]
        return -has_work.masked_fill(~batch.mask, -math.inf).amax(1)

    def _beliefs(self, scores: dict[str, Tensor], batch: Batch, step: int) -> dict[str, Tensor]:
        """Give each variable's probabilities, or for some problems in training the truth."""
        kinds = self.tracing.kinds
        beliefs = {name: kind.probabilities(scores[name], batch) for name, kind in kinds.items()}
        trace = batch.trace
        if trace is None or not self.training or not self.tracing.teacher_forcing:
            return beliefs

        is_forced = torch.rand(len(trace.steps), device=trace.steps.device)
        is_forced = is_forced < self.tracing.teacher_forcing
        for name, belief in beliefs.items():
            truth, scored = _at_step(trace, name, step)
            is_told = _select(is_forced, scored, torch.zeros_like(scored))
            if belief.dim() > truth.dim():  # there is a probability for each choice
                truth = nn.functional.one_hot(truth.long(), belief.shape[-1])
                is_told = is_told[..., None]
            beliefs[name] = torch.where(is_told, truth.to(belief.dtype), belief)
        return beliefs

    def _loss(self, after: AfterRound, trace: Trace, step: int, batch: Batch) -> Tensor:
        """Compute each problem's loss in one round: on whether it has ended, and on its state."""
        has_ended = (trace.steps <= step + 1).to(after.has_ended.dtype)
        loss = binary_cross_entropy_with_logits(after.has_ended, has_ended, reduction="none")
        if not self.tracing.weight:
            return loss

        means = []
        for name, kind in self.tracing.kinds.items():
            truth, scored = _at_step(trace, name, step)
            losses = torch.where(scored, kind.losses(after.scores[name], truth, batch), 0)
            total = losses.reshape(len(scored), -1).sum(1)
            means.append(total / scored.reshape(len(scored), -1).sum(1).clamp(min=1))
        return loss + self.tracing.weight * torch.stack(means).mean(0)


def _at_step(trace: Trace, name: str, step: int) -> tuple[Tensor, Tensor]:
    """Give a variable and where it is scored, at a step or else at a problem's last."""
    problems = torch.arange(len(trace.steps), device=trace.steps.device)
    steps = (trace.steps - 1).clamp(0, step)
    return trace.states[name][problems, steps], trace.scored[name][problems, steps]


def _select(chosen: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Take the chosen problems' entries from the first tensor, and the others from the second."""
    other_axes = [1] * (first.dim() - 1)
    return torch.where(chosen.view(-1, *other_axes), first, second)
