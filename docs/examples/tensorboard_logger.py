"""Logs every cell to TensorBoard. View it with `tensorboard --logdir tensorboard`."""

import re
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

import reasoning_bench as rb


def writer(cell):
    parts = cell["task"], cell["architecture"], f"{cell['train_size']}-seed-{cell['seed']}"
    return SummaryWriter(Path("tensorboard", *(re.sub(r"[^\w=-]", "_", part) for part in parts)))


@rb.hookimpl
def epoch_finished(cell, point):
    with writer(cell) as log:
        log.add_scalar("loss", point["loss"], point["step"])
        log.add_scalar("accuracy/validation", point["validation_accuracy"], point["step"])


@rb.hookimpl
def cell_finished(cell):
    if cell["status"] == "done" and not cell["reused"]:
        with writer(cell) as log:
            log.add_scalar("accuracy/test", cell["accuracy"]["test"], cell["recipe"]["steps"])
