"""Training in the test's own process, where its parts can be looked at."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import torch
from reasoning_bench.architectures.deepsets import DeepSets
from reasoning_bench.tasks.maxdiff import MaxDiff

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.draw import draw
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.training.batches import Minibatch
from reasoning_bench.training.cell import Setup, train_cell
from reasoning_bench.training.device_split import on_device
from reasoning_bench.training.network import build
from reasoning_bench.training.optimiser import make_optimiser
from reasoning_bench.training.step import Step

RECIPE = Recipe(100, 37, 37, steps=30, batch_size=16, validations=5)
MUON = replace(RECIPE, optimiser="muon")
SMALL = MaxDiff(objects=4, max_value=5, dimensions=1)
CPU = torch.device("cpu")
drawn = cache(draw)


def trained(
    architecture=None,
    recipe=RECIPE,
    wrap=lambda model: model,
    task=SMALL,
    device="cpu",
    checkpoint=None,
):
    """Train a cell, and return its record's parts with the `model` and the `updates`."""
    own = architecture or DeepSets(norm=False)
    models = []
    updates = []

    def build_wrapped(shape):
        models.append(wrap(own.build(shape)))
        return models[-1]

    wrapped = SimpleNamespace(
        name="wrapped",
        order_invariant=True,
        build=build_wrapped,
        optimiser=own.optimiser,
        round_weights=own.round_weights,
    )
    dataset = drawn(task, recipe, 0)
    device = torch.device(device)
    cell = train_cell(Setup(task, wrapped, recipe, 0, dataset), device, updates.append, checkpoint)
    parts = dict(cell.training) | {"evaluations": cell.evaluations, "weights": cell.weights}
    return SimpleNamespace(**parts, model=models[-1], builds=len(models), updates=updates)


def losses(run):
    return [point.loss for point in run.curve]


def first_step(recipe=RECIPE):
    """Return a new network's step, and a batch for it."""
    splits = drawn(SMALL, recipe, 0).splits
    encoding = Encoding.fit(splits["train"], SMALL.hints())
    data = on_device(splits["train"], encoding, SMALL.hints(), CPU)
    model = build(DeepSets(norm=False), encoding.shape(splits, SMALL.hints()))
    step = Step(model, make_optimiser(model, recipe), recipe.batch_size)
    bucket = replace(data.whole, batch_size=recipe.batch_size)
    return step, [Minibatch(data, bucket, torch.arange(recipe.batch_size))]
