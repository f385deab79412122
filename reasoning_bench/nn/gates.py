"""Learnt gates, with which a network chooses its own inputs."""

import math
from collections.abc import Callable, Collection, Sequence

import torch
from torch import Tensor, nn

# The hard concrete distribution of Louizos, Welling and Kingma (ICLR 2018), with their constants.
TEMPERATURE = 2 / 3
STRETCH = 0.1

# Gates begin mostly closed, or the network would come to rely on inputs that it could do without.
# They never close further, so that an input whose use takes long to learn is still being tried.
FIRST_LOGIT = -3.0
PRICE = 0.003  # the loss that an open gate adds, which its inputs must earn back
CLEAR_GAIN = 0.01


class Gates(nn.Module):
    """Switches groups of features on or off, for a price on each group that is on.

    In training each problem draws its own gates, which are mostly just 0 or 1. In evaluation a gate
    is open if it was so more often than not.

    Args:
        gates: For each feature the name of its gate, or None if it is always on.
        open_at_first: The gates that begin mostly open. The others begin mostly closed.

    Attributes:
        names: The gates' names, in the order of `logits`.
        logits: The log-odds of each gate, which is open in evaluation if they are positive.

    Example:
        >>> gates = rb.nn.Gates([None, "size", "size"]).eval()
        >>> gates(torch.ones(1, 3)).tolist(), gates.open_names()
        ([[1.0, 0.0, 0.0]], [])
    """

    places: Tensor

    def __init__(self, gates: Sequence[str | None], open_at_first: Collection[str] = ()) -> None:
        super().__init__()
        self.names = [name for name in dict.fromkeys(gates) if name is not None]
        logits = [-FIRST_LOGIT if name in open_at_first else FIRST_LOGIT for name in self.names]
        self.logits = nn.Parameter(torch.tensor(logits))
        choices = [None, *self.names]
        places = torch.tensor([choices.index(gate) for gate in gates])
        self.register_buffer("places", places, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        """Multiply each feature by its gate.

        Args:
            features: [batch, ..., features].

        Returns:
            The same, with zeros where a gate is closed.
        """
        logits = self.logits.expand(len(features), -1)
        if self.training:
            # In place: below a clamp in the graph, a logit would get no gradient to rise by.
            self.logits.data.clamp_(min=FIRST_LOGIT)
            noise = torch.rand_like(logits).logit(eps=1e-6)
            soft = torch.sigmoid((logits + noise) / TEMPERATURE)
            gates = (soft * (1 + 2 * STRETCH) - STRETCH).clamp(0, 1)
        else:
            gates = (logits > 0).to(features.dtype)
        gates = nn.functional.pad(gates, (1, 0), value=1)  # for the features that have none
        other_axes = [1] * (features.dim() - 2)
        return features * gates[:, self.places].view(len(features), *other_axes, -1)

    def price(self) -> Tensor:
        """Compute the loss of the gates: a price for each, times its chance of not being closed."""
        threshold = TEMPERATURE * math.log(STRETCH / (1 + STRETCH))
        return PRICE * torch.sigmoid(self.logits - threshold).sum()

    @torch.no_grad()
    def revise(self, score: Callable[[], float]) -> None:
        """Close each gate that the score can do without, and open each one that clearly raises it.

        A short training may end before a gate has crossed over.

        Args:
            score: Scores the network as it is now, from 0 to 1.
        """
        before = score()
        for logit in self.logits:
            needed = before if logit > 0 else before + CLEAR_GAIN
            logit.neg_()
            after = score()
            if after >= needed:
                before = after
            else:
                logit.neg_()

    def open_names(self) -> list[str]:
        """Name the gates that are open in evaluation."""
        named = zip(self.names, self.logits.tolist(), strict=True)
        return [name for name, logit in named if logit > 0]
