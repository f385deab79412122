"""The shell of a recurrent network: encode once, apply one round again and again, and decode."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.batch import Batch
from reasoning_bench.nn.decoder import Scores
from reasoning_bench.nn.settling import Round, head_start, price_of_change, until_still

if TYPE_CHECKING:
    from reasoning_bench.nn.tracer import Tracer


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoded:
    """What an encoder makes of a batch. It is the same in every round.

    Args:
        initial_state: The state before the first round: [batch, objects, width] for states on the
            objects, or [batch, objects, objects, width] for states on their pairs.
        inputs: The encoded inputs, on the same objects or pairs, for every round to read again.
        graph: The batch as the processor should see it: its mask, and the edges along which
            messages pass.
        extra_loss: A loss of the encoder's own in training, such as the price of its gates.
    """

    initial_state: Tensor
    inputs: Tensor
    graph: Batch
    extra_loss: Tensor | None = None


class EncodeProcessDecode(nn.Module):
    """A network that encodes a problem, repeats one round on its state, and decodes the last state.

    What depends on the task belongs in the encoder and the decoder. The processor is one round: all
    that it remembers is in the state, and it is not told which round it is in.

    If the recipe asks for traces, the runner adds the layers that decode them and feed them back.
    The rounds then follow the trace, in place of `rounds` and `settle`.

    Args:
        encoder: `encoder(batch)` gives an `Encoded`, as `NodeEncoder` and `PairEncoder` do.
        processor: `processor(state, encoded)` gives the next state, of the same shape.
        decoder: `decoder(state, encoded, batch)` gives the scores of the task's answer, as
            `NodeDecoder` and `PairDecoder` do.
        rounds: Gives the number of rounds for a number of objects. It must not decrease.
        settle: Whether, after those, it goes on until the state no longer changes, for about two
            rounds for each object. Half of the training batches then begin with a random number of
            rounds without gradient, and pay for any change in their last round. The state should
            be normalised, as a change of less than 0.5 in four rounds counts as none.

    Example:
        >>> class Round(torch.nn.Module):
        ...     def forward(self, state, encoded):
        ...         return (state + encoded.inputs).tanh()
        >>> shape = rb.Shape(features=3, objects=5, outputs=2, per_node=True)
        >>> encoder = rb.nn.NodeEncoder(shape, 16)
        >>> decoder = rb.nn.NodeDecoder(shape, 16)
        >>> network = rb.nn.EncodeProcessDecode(encoder, Round(), decoder, lambda objects: objects)
        >>> network(rb.Batch(torch.zeros(1, 5, 3), torch.ones(1, 5, dtype=torch.bool))).shape
        torch.Size([1, 5, 2])
    """

    def __init__(
        self,
        encoder: nn.Module,
        processor: nn.Module,
        decoder: nn.Module,
        rounds: Callable[[int], int],
        settle: bool = False,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.processor = processor
        self.decoder = decoder
        self.rounds = rounds
        self.settle = settle
        self.tracer: Tracer | None = None

    def forward(self, batch: Batch) -> Scores | tuple[Scores, Tensor]:
        """Answer a batch, giving each problem the rounds of its own size.

        Args:
            batch: The problems.

        Returns:
            The decoder's scores. If training has a loss of its own, it comes with them.

        Raises:
            ValueError: If the processor changes the shape of the state.
        """
        encoded: Encoded = self.encoder(batch)
        one_round = round_of(self.processor, encoded)
        state = encoded.initial_state
        loss_of_rounds = None
        if self.tracer is not None:
            state, loss_of_rounds = self.tracer(one_round, state, batch)
        elif self.settle and self.training:
            state, loss_of_rounds = self._learn_to_settle(one_round, state, batch.mask)
        else:
            state = self.repeat(one_round, state, batch.mask)
            if self.settle:
                state = until_still(one_round, state, batch.mask)

        scores: Scores = self.decoder(state, encoded, batch)
        extra_losses = [loss for loss in (encoded.extra_loss, loss_of_rounds) if loss is not None]
        if extra_losses:
            return scores, torch.stack(extra_losses).sum()
        return scores

    def repeat(self, one_round: Round, state: Tensor, mask: Tensor) -> Tensor:
        """Give each problem its `rounds`. A subclass may know a shorter way to the same state.

        Args:
            one_round: Gives the next state from a state.
            state: The state before the first round.
            mask: [batch, objects], true for real objects.
        """
        return repeat(one_round, state, mask, self.rounds)

    def _learn_to_settle(
        self, one_round: Round, state: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Take the rounds after a head start. Give the last state, and the price of its change."""
        state, had_head_start = head_start(one_round, state, mask.shape[1])
        before = repeat(one_round, state, mask, lambda objects: self.rounds(objects) - 1)
        state = one_round(before)
        return state, had_head_start * price_of_change(before, state, mask)


def round_of(processor: nn.Module, encoded: Encoded) -> Round:
    """Make the function that applies a processor once, and checks what it returns."""

    def one_round(state: Tensor) -> Tensor:
        new_state: Tensor = processor(state, encoded)
        if new_state.shape != state.shape:
            raise ValueError(
                f"the processor must return a state of the shape that it is given, "
                f"{list(state.shape)}, not {list(new_state.shape)}"
            )
        return new_state

    return one_round


def repeat(
    one_round: Callable[[Tensor], Tensor], state: Tensor, mask: Tensor, rounds: Callable[[int], int]
) -> Tensor:
    """Apply a round `rounds(n)` times to each problem of n objects, whatever its padding.

    Args:
        one_round: Gives the next state from a state.
        state: [batch, ...], before the first round.
        mask: [batch, objects], true for real objects.
        rounds: Gives the number of rounds for a number of objects. It must not decrease.

    Returns:
        Each problem's state after its own last round.

    Example:
        >>> mask = torch.tensor([[True, True, True], [True, False, False]])
        >>> rb.nn.repeat(lambda x: x + 1, torch.zeros(2), mask, lambda n: 2 * n).tolist()
        [6.0, 2.0]
    """
    objects = mask.shape[1]
    other_axes = [1] * (state.dim() - 1)
    sizes = mask.sum(1).view(-1, *other_axes)
    # Off the CPU, reading the smallest size would stall the device.
    smallest = int(sizes.min()) if mask.is_cpu else 1

    for done in range(rounds(objects)):
        # Problems of up to this many objects have had all their rounds.
        largest_finished = bisect_right(range(1, objects), done, key=rounds)
        new_state = one_round(state)
        if smallest > largest_finished:
            state = new_state
        else:
            state = torch.where(sizes > largest_finished, new_state, state)
    return state
