"""The convex hull: Graham's scan and Jarvis's march."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import reasoning_bench as rb

from ._base import Array, Rng, Sized, published
from ._plane import turn


@dataclass(frozen=True)
class ConvexHull(Sized):
    """Which of some points in a disc of radius 2 are corners of their convex hull."""

    name = "clrs-convex-hull"
    published = published(92.3, 93.1, 99.9)
    columns = ("x", "y")
    for_triples: ClassVar = {"directions": True, "values": False}

    def answer(self) -> rb.Mask:
        return rb.Mask(per="node")

    def draw(self, rng: Rng) -> rb.Problem:
        size = self.size(rng)
        points = 2 * np.sqrt(rng.random(size)) * np.exp(2j * np.pi * rng.random(size))
        return rb.Problem(np.stack([points.real, points.imag], axis=1))

    def algorithm(self, problem: rb.Problem) -> Array:
        points, corners = problem.nodes.tolist(), np.zeros(len(problem.nodes), bool)
        from_the_left = sorted(range(len(points)), key=points.__getitem__)
        for order in (from_the_left, from_the_left[::-1]):  # the lower half, then the upper
            chain: list[int] = []
            for new in order:
                while chain[1:] and turn(points[chain[-2]], points[chain[-1]], points[new]) <= 0:
                    chain.pop()
                chain.append(new)
            corners[chain] = True
        return corners

    def solve(self, problem: rb.Problem) -> Array:
        from scipy import spatial

        return np.isin(np.arange(len(problem.nodes)), spatial.ConvexHull(problem.nodes).vertices)


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [ConvexHull]
