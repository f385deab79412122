"""Cells with chosen scores, for tests that need no training."""

from pathlib import Path

import numpy as np

from reasoning_bench.reporting.results import Finished, Results
from reasoning_bench.store.record import Record, pack


def split(accuracy, **fields):
    """One in which the first problems are right."""
    outcomes = {
        "right": pack(np.arange(1000) < round(1000 * accuracy)),
        "asked": pack(np.ones(1000)),
    }
    scores = {
        "accuracy": accuracy,
        "outputs": {"answer": accuracy},
        "outcomes": {"answer": outcomes},
    }
    return scores | {"baseline": 0.1, "problems": 1000} | fields


def cell(
    architecture,
    test,
    seed=0,
    validation=None,
    size=1000,
    steps=10,
    earlier=None,
    more=(),
    **fields,
):
    scores = {"train": 1.0, "validation": validation or test, "test": test}
    point = {
        "step": 1,
        "epoch": 1,
        "loss": 1,
        "validation_loss": 1,
        "validation_accuracy": earlier or scores["validation"],
    }
    names = dict.fromkeys(
        ("architecture", "architecture_name", "family", "identity", "variant"), architecture
    )
    record = names | {
        "task": "t",
        "task_name": "t",
        "task_version": "1",
        "task_parameters": {},
        "architecture_parameters": {},
        "data": f"data {seed}",
        "seed": seed,
        "tuned": True,
        "preset": "quick",
        "parameters": 1,
        "reference": "mlp",
        "aligned": "gnn",
        "is_aligned": architecture == "gnn",
        "status": "done",
        "recipe": {"train_size": size, "steps": steps, "batch_size": 8},
        "splits": {name: split(x) for name, x in scores.items()} | dict(more),
        "curve": [point],
    }
    return Record.model_validate(record | fields)


def results(*cells, **options):
    return Results([Finished(one, False, Path()) for one in cells], **options)
