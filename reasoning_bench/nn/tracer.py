"""The part of the shared shell that follows an algorithm's trace, with a round for each step.

Outside training it is not told how many steps there are, so it also learns when to stop.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.batch import Batch, Trace
from reasoning_bench.contracts.tracing import Tracing
from reasoning_bench.nn.blocks import MLP
from reasoning_bench.nn.decoder import Decoder
from reasoning_bench.nn.feedback import Feedback
from reasoning_bench.nn.pair_states import objects_of_pairs
from reasoning_bench.nn.settling import Round

# A problem stops once the chance that its trace is still going on falls below this. It is low,
# since a round too many does less harm than one too few.
LEAST_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class AfterRound:
    """What is known after one round. A problem that has stopped keeps its last state."""

    state: Tensor
    scores: dict[str, Tensor]  # of each variable, if they were needed
    stop: Tensor  # [batch], the log-odds that this was the last step, if no earlier one was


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
        trace = batch.trace
        is_taught = self.training and trace is not None
        needs_scores = is_taught and self.tracing.weight > 0
        losses = []
        for step, after in enumerate(self.rounds(one_round, state, batch, needs_scores)):
            state = after.state
            if trace is not None and is_taught:
                losses.append(_loss_of_stopping(after.stop, trace, step))
                if needs_scores:
                    losses.append(self._loss_of_state(after.scores, trace, step, batch))
        if not losses:
            return state, None
        return state, torch.stack(losses).sum(0).mean()

    def rounds(
        self, one_round: Round, state: Tensor, batch: Batch, needs_scores: bool
    ) -> Iterator[AfterRound]:
        """Take a round for each step of the batch's trace, or without one until it stops."""
        last_round = self._last_rounds(batch)
        chance_of_more = state.new_ones(len(state))
        is_running = torch.ones_like(batch.mask[:, 0])
        other_axes = [1] * (state.dim() - 1)
        fed = state
        for step in count():
            state = torch.where(is_running.view(-1, *other_axes), one_round(fed), state)
            scores = self.decode(state, batch) if needs_scores or self.tracing.fed else {}
            stop = self._log_odds_of_stopping(state, batch)
            yield AfterRound(state, scores, stop)

            is_running = is_running & (step + 1 < last_round)
            if batch.trace is None:
                chance_of_more = chance_of_more * torch.sigmoid(-stop)
                is_running = is_running & (chance_of_more >= LEAST_CHANCE)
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

    def _log_odds_of_stopping(self, state: Tensor, batch: Batch) -> Tensor:
        """Stop if no object has work left. The rounds learn from this by the trace's weight."""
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
            truth = trace.states[name][:, step]
            is_told = trace.scored[name][:, step] & is_forced.view(-1, *[1] * (truth.dim() - 1))
            if belief.dim() > truth.dim():  # there is a probability for each choice
                truth = nn.functional.one_hot(truth.long(), belief.shape[-1])
                is_told = is_told[..., None]
            beliefs[name] = torch.where(is_told, truth.to(belief.dtype), belief)
        return beliefs

    def _loss_of_state(
        self, scores: dict[str, Tensor], trace: Trace, step: int, batch: Batch
    ) -> Tensor:
        """Compute one step's share of each problem's mean loss over its steps and variables."""
        means = []
        for name, kind in self.tracing.kinds.items():
            scored = trace.scored[name][:, step]
            losses = kind.losses(scores[name], trace.states[name][:, step], batch)
            total = torch.where(scored, losses, 0).reshape(len(scored), -1).sum(1)
            means.append(total / scored.reshape(len(scored), -1).sum(1).clamp(min=1))
        return self.tracing.weight * torch.stack(means).mean(0) / trace.steps.clamp(min=1)


def _loss_of_stopping(stop: Tensor, trace: Trace, step: int) -> Tensor:
    """Compute one step's share of each problem's mean loss on whether it is the last."""
    rounds = trace.steps.clamp(min=1)
    is_last = (rounds == step + 1).to(stop.dtype)
    losses = nn.functional.binary_cross_entropy_with_logits(stop, is_last, reduction="none")
    return losses * (step < rounds) / rounds
