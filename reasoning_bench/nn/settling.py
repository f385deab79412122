"""Running a round until nothing changes, and training it so that this works.

A network that always takes the same few rounds learns to time its answer to them. After a random
number of rounds without gradient it cannot, and has to learn a step that is right from any state
on the way (Bansal et al., NeurIPS 2022).
"""

from collections.abc import Callable

import torch
from torch import Tensor

Round = Callable[[Tensor], Tensor]

# A state has settled once none of its numbers moves by more than STILL in PATIENCE rounds. From one
# round to the next, a flicker that goes on for ever can be as large as slow progress.
STILL = 0.5
PATIENCE = 4
MOST_ROUNDS_PER_OBJECT = 2
PRICE_OF_CHANGE = 0.1
OFTEN = 0.5


def head_start(one_round: Round, state: Tensor, objects: int) -> tuple[Tensor, Tensor]:
    """Take up to a round for each object without gradient, in half of all batches.

    Returns:
        The state, and whether it had a head start.
    """
    has_head_start = torch.rand((), device=state.device) < OFTEN
    rounds = has_head_start * torch.randint(1, objects + 1, (), device=state.device)
    # Off the CPU, reading the number would stall the device.
    most_rounds = int(rounds) if state.is_cpu else objects
    with torch.no_grad():
        ahead = state
        for is_due in torch.arange(most_rounds, device=state.device) < rounds:
            new_state = one_round(ahead)
            ahead = new_state if state.is_cpu else torch.where(is_due, new_state, ahead)
    return torch.where(has_head_start, ahead, state), has_head_start


def price_of_change(state: Tensor, new_state: Tensor, mask: Tensor) -> Tensor:
    """Compute a loss that draws a state which is still changing to a fixed point."""
    return PRICE_OF_CHANGE * _change(state, new_state, mask).square().mean()


def until_still(one_round: Round, state: Tensor, mask: Tensor) -> Tensor:
    """Apply a round to each problem until its state stays as it is, or it runs out of rounds."""
    other_axes = [1] * (state.dim() - 1)
    rounds_left = MOST_ROUNDS_PER_OBJECT * mask.sum(1)
    while (rounds_left > 0).any():
        new_state = state
        for _round in range(PATIENCE):
            new_state = one_round(new_state)
        is_running = rounds_left > 0
        has_changed = _change(state, new_state, mask).abs().flatten(1).amax(1) > STILL
        state = torch.where(is_running.view(-1, *other_axes), new_state, state)
        rounds_left = (rounds_left - PATIENCE) * (is_running & has_changed)
    return state


def _change(state: Tensor, new_state: Tensor, mask: Tensor) -> Tensor:
    """Subtract two states of objects or of pairs, with zeros for padding."""
    is_real = mask
    if state.dim() == 4:
        is_real = mask[:, :, None] & mask[:, None]
    return (new_state - state) * is_real[..., None]
