"""Scoring a stored cell's weights on problems that may be larger than those it trained on."""

from dataclasses import replace

import torch

from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.encoding import Encoding, has_parallel_edges
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.store.record import Record
from reasoning_bench.training.evaluate import Evaluator, Score
from reasoning_bench.training.network import restore, shape_from_json


def score_stored(
    record: Record,
    weights: bytes,
    trained_on: Task,
    architecture: Architecture,
    split: Labelled,
    task: Task,
    device: torch.device,
) -> tuple[Score, list[str]]:
    """The score on a split of `task`, and what a reader should know about it."""
    assert record.shape and record.encoding
    hints, encoding = trained_on.hints(), Encoding.from_json(record.encoding)
    trained = shape_from_json(record.shape, encoding.kinds)
    shape = replace(
        trained,
        steps=task.hints().steps or trained.steps,
        parallel_edges=has_parallel_edges(split.problems),
    )
    notes = encoding.unseen(split.problems, hints)

    def load(shape: Shape) -> torch.nn.Module:
        return restore(architecture, shape, weights).to(device)

    try:
        spare = load(shape)
    except RuntimeError:  # it has weights for each step
        notes.append(f"{record.architecture} keeps its {trained.steps} steps, not {shape.steps}.")
        spare = load(shape := trained)
    return Evaluator(split, encoding, hints, spare, device).score(load(shape)), notes
