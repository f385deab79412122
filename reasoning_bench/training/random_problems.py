"""Random problems that fit a shape, on which a network is tried without any task."""

from collections.abc import Sequence

import numpy as np
import torch

from reasoning_bench.contracts.architecture import Shape
from reasoning_bench.contracts.problems import Array, real_entries
from reasoning_bench.training.device_split import DeviceSplit


def random_split(
    shape: Shape, sizes: Sequence[int], device: str = "cpu", low: float = -2
) -> DeviceSplit:
    """Inputs from `low` to 2. Targets are 0 or 1, and a pointer along edges names its own node."""
    rng, counts = np.random.default_rng(0), np.array(sizes)[:, None]

    def values(real: Array, columns: int) -> Array:
        return np.asarray(rng.uniform(low, 2, (*real.shape, columns)) * real[..., None], np.float32)

    places = np.arange(counts.max())
    mask, used = places < counts, np.arange(2 * counts.max()) < 2 * counts - 2
    inputs = {"nodes": values(mask, shape.features), "mask": mask}
    if shape.graph:
        sources = rng.integers(0, counts, used.shape)
        targets = (sources + rng.integers(1, counts.clip(2), used.shape)) % counts
        inputs["edges"] = np.stack([sources, targets], axis=-1) * used[..., None]
        inputs |= {"edge_features": values(used, shape.edge_features), "edge_mask": used}
    if shape.context:
        inputs["context"] = values(mask[:, 0], shape.context)
    if shape.positions:
        inputs["positions"] = (places / counts * mask).astype(np.float32)
    answers = {}
    for name, kind in shape.answers.items():
        real = real_entries(kind.axes, mask, used)
        answers[name] = real * (
            places
            if "link" in kind.score_axes
            else rng.integers(0, min(2, kind.width or 1), real.shape)
        )
    return DeviceSplit(shape.answers, torch.device(device), inputs, answers)
