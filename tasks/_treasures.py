"""The objects of `maxdiff` and `furthest-pair`: treasures with a place, a value and a colour."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

VALUE, COLOUR = -2, -1  # columns, after the coordinates


def treasures(
    rng: np.random.Generator, places: NDArray[Any], values: NDArray[Any], colours: int
) -> NDArray[Any]:
    """Rows [problems, objects, columns] of coordinates, a value and a random colour from 1 on."""
    colour = rng.integers(1, colours + 1, values.shape)
    columns = [places, values[..., None], colour[..., None]]
    return np.concatenate(columns, axis=-1, dtype=places.dtype, casting="unsafe")


def coordinates(dimensions: int) -> list[rb.Column]:
    return [rb.Column(f"x{index + 1}") for index in range(dimensions)]
