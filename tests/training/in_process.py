"""Training in the test's own process, where its parts can be looked at."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import torch
from reasoning_bench.architectures.deepsets import DeepSets
from reasoning_bench.tasks.maxdiff import MaxDiff

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.draw import draw
from reasoning_bench.training.setup import set_up

RECIPE = Recipe(100, 37, 37, steps=30, batch_size=16, validations=5)
MUON = replace(RECIPE, optimiser="muon")
SMALL = MaxDiff(objects=4, max_value=5, dimensions=1)
drawn = cache(draw)


def training(architecture=None, recipe=RECIPE, wrap=lambda model: model, task=SMALL, device="cpu"):
    own = architecture or DeepSets(norm=False)
    wrapped = SimpleNamespace(build=lambda shape: wrap(own.build(shape)), optimiser=own.optimiser)
    splits = drawn(task, recipe, 0).splits
    return set_up(wrapped, task.hints(), splits, recipe, 0, torch.device(device)).training


def trained(*arguments, **options):
    run = training(*arguments, **options)
    run.run(lambda message: None)
    return run


def losses(run):
    return [point.loss for point in run.curve]
