"""Saving a training, so that it can go on as if nothing had happened."""

import io
from collections.abc import Sequence

import torch

from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.learner import Learner
from reasoning_bench.training.shared_weights import Sharing


def save_checkpoint(learners: Sequence[Learner], shared: Sharing) -> bytes:
    """Save the learners, what they share, and the random state."""
    state = {
        "learners": [learner.state_dict() for learner in learners],
        "shared": shared.state_dict(),
        "random": random_state(learners[0].optimiser.device),
    }
    file = io.BytesIO()
    torch.save(state, file)
    return file.getvalue()


def load_checkpoint(checkpoint: bytes, learners: Sequence[Learner], shared: Sharing) -> None:
    """Undo `save_checkpoint`."""
    state = torch.load(io.BytesIO(checkpoint), "cpu", weights_only=True)
    for learner, saved in zip(learners, state["learners"], strict=True):
        learner.load_state_dict(saved)
    shared.load_state_dict(state["shared"])
    device = learners[0].optimiser.device
    if state["random"].shape == random_state(device).shape:  # the same kind of device
        set_random_state(device, state["random"])
