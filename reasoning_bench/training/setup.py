"""Making a cell ready to train: its data on the device, its network probed and then built anew."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch

from reasoning_bench.contracts.architecture import Architecture, Shape
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import Labelled
from reasoning_bench.training.evaluate import Evaluator, on_device
from reasoning_bench.training.loop import Training
from reasoning_bench.training.network import build
from reasoning_bench.training.probe import Probed, probe
from reasoning_bench.training.step import Step

TRAINING_SCORED = 5_000  # training accuracy is that of this many of the first problems


@dataclass(frozen=True)
class Setup:
    encoding: Encoding
    shape: Shape
    probed: Probed
    evaluators: dict[str, Evaluator]
    model: torch.nn.Module
    training: Training | None  # None for a heuristic


def set_up(
    architecture: Architecture,
    hints: Hints,
    splits: Mapping[str, Labelled],
    recipe: Recipe,
    seed: int,
    device: torch.device,
) -> Setup:
    encoding = Encoding.fit(splits["train"], hints)
    shape = encoding.shape(splits, hints)

    def make() -> torch.nn.Module:
        return build(architecture, shape, seed).to(device)

    data = on_device(splits["train"], encoding, hints, device)
    probed, spare = probe(make, data, recipe), make()
    scored = {**splits, "train": splits["train"].take(slice(TRAINING_SCORED))}
    evaluators = {name: Evaluator(x, encoding, hints, spare, device) for name, x in scored.items()}
    model = make()  # last, so that the random generators are as it leaves them
    if probed.heuristic:
        return Setup(encoding, shape, probed, evaluators, model, None)
    if probed.lazy:
        model.load_state_dict(probed.lazy, strict=False)
    optimiser: object = architecture.optimiser(model, recipe.lr)
    if not isinstance(optimiser, torch.optim.Optimizer | None):
        raise TypeError(
            f"optimiser() must return a torch optimiser, not {type(optimiser).__name__}"
        )
    training = Training(
        Step(model, data, recipe, optimiser), probed, evaluators["validation"], seed
    )
    return Setup(encoding, shape, probed, evaluators, model, training)
