"""Asking a model about every problem of a split, in batches sized by memory.

Validation, test and harder splits, `inspect`, `load_model` and a user's own loop all come here.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from reasoning_bench.contracts.answers import Answer
from reasoning_bench.contracts.batch import Batch
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Array, Problems
from reasoning_bench.data.buckets import Bucket
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.training.device_split import TraceOf, on_device
from reasoning_bench.training.memory import footprints, is_out_of_memory
from reasoning_bench.training.outputs import Scores, losses_of, outputs_of

# Bytes and problems in a batch. Small batches stay in a CPU's cache; large ones fill a GPU.
CPU_BATCH = (2**26, 256)
ACCELERATOR_BATCH = (2**29, 4_096)
SHARES_OF_A_CARD = 16  # a batch may take one, if that is more
SMALLEST_BUCKET = 32


class Evaluator:
    """Problems on a device, ready to be answered again and again."""

    def __init__(
        self,
        split: Labelled | Problems,
        encoding: Encoding,
        hints: Hints,
        network: nn.Module,
        device: torch.device,
        trace_of: TraceOf | None = None,
    ) -> None:
        """`network` is run on a few problems, to see how much memory its like will need."""
        self.split = split
        self.encoding = encoding
        self.data = on_device(split, encoding, hints, device, trace_of)
        most_bytes, most_problems = largest_batch(device)
        self.batch_sizes = {}
        for bucket, cost in footprints(network, self.data, SMALLEST_BUCKET).items():
            self.batch_sizes[bucket] = max(1, min(most_problems, most_bytes // cost.evaluation))

    @torch.no_grad()
    def evaluate(
        self, model: nn.Module, probabilities: bool = False
    ) -> tuple[dict[str, Array], float]:
        """Return each output's answers in the task's units, and the mean loss if it is known."""
        model.eval()
        answers: dict[str, Tensor] = {}
        loss_sum = torch.zeros((), device=self.data.device)
        for bucket in self.batch_sizes:
            for rows, batch, scores in self._scores(model, bucket):
                if isinstance(self.split, Labelled):
                    loss_sum += losses_of(scores, batch, self.data.targets(rows, bucket)).sum()
                for name, kind in self.data.kinds.items():
                    read = kind.probabilities if probabilities else kind.decode
                    found = read(scores[name], batch)
                    if name not in answers:
                        answers[name] = self._room_for(kind, found)
                    # The batch is padded to its bucket's size, and the whole to the split's.
                    place: tuple[Tensor | slice, ...] = (rows, *map(slice, found.shape[1:]))
                    answers[name][place] = found
        encoded = {name: x.cpu().numpy() for name, x in answers.items()}
        return self.encoding.decode(encoded), float(loss_sum) / len(self.data)

    def _scores(self, model: nn.Module, bucket: Bucket) -> Iterator[tuple[Tensor, Batch, Scores]]:
        """Yield a bucket's rows and their scores, in smaller batches if memory runs out."""
        size = self.batch_sizes[bucket]
        waiting = torch.as_tensor(bucket.members, device=self.data.device)
        while len(waiting):
            rows = waiting[:size]
            try:
                batch = self.data.batch(rows, bucket)
                scores = outputs_of(model, batch, self.data.kinds).scores
            except RuntimeError as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
                size //= 2
                continue
            yield rows, batch, scores
            waiting = waiting[size:]

    def _room_for(self, kind: Answer, like: Tensor) -> Tensor:
        """Make zeros for one output of all the problems."""
        whole = self.data.whole
        shape = [len(self.data), *map(whole.length, kind.axes)]
        if like.dim() > len(shape):  # a probability for each choice
            shape.append(kind.width or whole.length("node"))
        return like.new_zeros(shape)


def largest_batch(device: torch.device) -> tuple[int, int]:
    """Give the most bytes and problems in a batch. Free memory has no say, so runs repeat."""
    if device.type == "cpu":
        return CPU_BATCH
    most_bytes, most_problems = ACCELERATOR_BATCH
    if device.type == "cuda":
        share = torch.cuda.get_device_properties(device).total_memory // SHARES_OF_A_CARD
        most_bytes = max(most_bytes, share)
    return most_bytes, most_problems
