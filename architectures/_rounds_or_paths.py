"""A recurrent network with `paths` beside it, which answers in its place if it is right."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

import reasoning_bench as rb

from .paths.architecture import Paths

RIGHT = 0.999  # `paths` answers only with this validation score, as a near miss is no algorithm
NEARLY_RIGHT = 0.95  # below this share of the rounds' score, it is not worth rounding


class RoundsOrPaths(rb.nn.EncodeProcessDecode):
    """The shared shell, to which `paths` can be added. The two share no weights."""

    paths: nn.Module | None
    paths_answer: Tensor

    def add_paths(self, shape: rb.Shape, wanted: bool) -> None:
        """Build `paths` beside the rounds, if it is wanted and takes the task."""
        self.paths = None
        if wanted:
            with suppress(rb.Unsupported):
                self.paths = Paths().build(shape)
                self.register_buffer("paths_answer", torch.tensor(False))

    def chosen_paths(self) -> nn.Module | None:
        """Give the network of `paths` if that answers, and None if the rounds do."""
        if self.paths is not None and self.paths_answer:
            return self.paths
        return None

    def try_paths(self, validation: rb.Validation) -> None:
        """Round `paths`, and let it answer from now on if it is right."""
        if self.paths is None:
            return
        self.paths_answer.fill_(False)  # it may have started from stored weights
        score_of_rounds = validation.score(self)
        if validation.score(self.paths) < NEARLY_RIGHT * score_of_rounds:
            return
        Paths().round_weights(self.paths, validation)
        self.paths_answer.fill_(validation.score(self.paths) >= max(score_of_rounds, RIGHT))

    def forward(self, batch: rb.Batch) -> Any:
        """Answer with the rounds or with `paths`. In training, each has its own loss."""
        if self.paths is None:
            return super().forward(batch)
        if not self.training:
            return self.paths(batch) if self.paths_answer else super().forward(batch)

        of_rounds, *losses_of_rounds = as_tuple(super().forward(batch))
        of_paths, *losses_of_paths = as_tuple(self.paths(batch))
        no_loss = batch.nodes.new_zeros(())
        return of_rounds, sum(losses_of_rounds + losses_of_paths, no_loss), of_paths


def as_tuple(result: Any) -> tuple[Any, ...]:
    """Give a network's scores, followed by its extra loss if it has one."""
    return result if isinstance(result, tuple) else (result,)
