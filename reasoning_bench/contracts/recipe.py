"""A task's training budget, which all architectures share."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from typing import Annotated, Any, Literal

from reasoning_bench.contracts.parameters import Range

Count = Annotated[int, Range(1, 100_000_000)]
LearningRate = Annotated[float, Range(1e-12, 1e6)]


@dataclass(frozen=True)
class Recipe:
    """How much data a cell gets, and how it is trained. The defaults are the `quick` preset's.

    Args:
        train_size: The number of training problems.
        validation_size: The number of problems that choose the weights to test.
        test_size: The number of test problems.
        harder_size: The number of problems in each harder split.
        overlap: Whether a problem may occur in more than one split.
        steps: The number of training steps.
        batch_size: The number of problems in one step.
        lr: The peak learning rate.
        optimiser: "adamw"; "adam", which adds the weight decay to the gradient; or "muon", with
            which weight matrices follow Muon (Jordan et al., 2024) and other parameters AdamW.
        schedule: After the warm-up, "linear" lets the learning rate fall to zero, and "halving"
            halves it after each third of the steps.
        warmup: The share of the steps in which the learning rate rises.
        weight_decay: How strongly the optimiser pulls the weights towards zero.
        beta2: The decay of Adam's running mean of squared gradients.
        clip: The largest gradient norm, or 0 for no limit.
        validations: How often the network is validated. The best of these weights are tested.
        threads: The number of threads for each cell on a CPU.
        capture: On a GPU, whether to replay the step as a CUDA graph.
        tf32: On a GPU, whether matrix products may round their inputs to 10 bits.
        traces: "none"; "decoded", with which each round predicts the state of the task's
            algorithm after one more step; or "fed", with which it also sees its last prediction.
        trace_weight: The weight of the loss on those states. With 0 only the rounds follow them.
        teacher_forcing: The chance that a round in training is fed the true state.
        true_steps: Whether a network that trains on traces is told the number of steps at test
            time too, as in CLRS. Otherwise it decides when to stop.
    """

    train_size: Count = 50_000
    validation_size: Count = 5_000
    test_size: Count = 5_000
    harder_size: Count = 1_000
    overlap: bool = False
    steps: Annotated[int, Range(1, 1_000_000_000)] = 5_000
    batch_size: Annotated[int, Range(2, 65_536)] = 128
    lr: LearningRate = 5e-3
    optimiser: Literal["adamw", "adam", "muon"] = "adamw"
    schedule: Literal["linear", "halving"] = "linear"
    warmup: Annotated[float, Range(0, 1)] = 0.05
    weight_decay: Annotated[float, Range(0, 100)] = 0.01
    beta2: Annotated[float, Range(0, 0.999999)] = 0.99
    clip: Annotated[float, Range(0, 1e6)] = 1.0
    validations: Annotated[int, Range(1, 1_000)] = 10
    threads: Annotated[int, Range(1, 1_024)] = 1
    capture: bool = True
    tf32: bool = True
    traces: Literal["none", "decoded", "fed"] = "none"
    trace_weight: Annotated[float, Range(0, 1_000)] = 1.0
    teacher_forcing: Annotated[float, Range(0, 1)] = 0.0
    true_steps: bool = False


TRACE_KEYS = ("traces", "trace_weight", "teacher_forcing", "true_steps")


# What each preset changes in the defaults.
PRESETS: Mapping[str, Mapping[str, Any]] = {
    "smoke": {
        "train_size": 512,
        "validation_size": 128,
        "test_size": 128,
        "harder_size": 32,
        "steps": 20,
        "batch_size": 32,
        "validations": 2,
    },
    "quick": {},
    "full": {"steps": 20_000, "validations": 20},
}


def departures(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Select those of a dataclass's values that differ from its defaults."""
    return {key: value for key, value in values.items() if value != getattr(cls, key, MISSING)}


def trace_keys_in(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Select a recipe's keys on traces that differ from their defaults."""
    return departures(Recipe, {key: recipe[key] for key in TRACE_KEYS if key in recipe})


def steps_for(epochs: float, recipe: Recipe) -> int:
    """Count the steps that pass through the training set `epochs` times."""
    return max(1, math.ceil(epochs * recipe.train_size / recipe.batch_size))
