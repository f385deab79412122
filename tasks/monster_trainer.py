"""Monster trainer (Xu et al., 2020): a shortest path in disguise, solved by dynamic programming."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import reasoning_bench as rb

from ._sampling import by_rejection, equal_shares, figure_3
from ._tuning import tuned

X, Y, LEVEL, QUEST = range(4)
MOVE_BITS = 6  # a route is one integer, cost << MOVE_BITS | moves, so that min breaks ties by moves


@dataclass(frozen=True)
class MonsterTrainer(rb.Task):
    """The least cost of rising from level 0 to the quest's level, by way of ever higher monsters.

    A move costs the difference in level times the L1 distance.
    """

    name = "monster-trainer"
    aligned = "bellman-ford:aggregation=min"
    published = figure_3(
        {"mlp": 8, "deepsets": 11}
        | {f"gnn-sum:layers={n}": x for n, x in {1: 27, 2: 62, 3: 91, 4: 94, 7: 96}.items()}
    )

    monsters: Annotated[int, rb.Range(1, 50)] = 10
    max_coordinate: Annotated[int, rb.Range(1, 1_000)] = 10
    moves: tuple[int, ...] = (3, 4, 5, 6, 7)  # lengths of the cheapest route, in equal shares
    classes: bool = False  # answer with a class for each cost, as the paper does
    raw: bool = False  # give the four columns unscaled, and no others, as the paper does

    def __post_init__(self) -> None:
        if self.monsters >= (cells := (self.max_coordinate + 1) ** 2):
            raise rb.InputError(
                f"{self.monsters} monsters and a trainer do not fit in {cells} cells"
            )
        if not self.moves or not all(1 <= moves <= self.monsters for moves in self.moves):
            raise rb.InputError(
                f"moves must list route lengths from 1 to monsters={self.monsters}, "
                f"not {list(self.moves)}"
            )

    def answer(self) -> rb.Classes | rb.Number:
        dearest = 2 * self.max_coordinate * self.monsters
        return rb.Classes(dearest + 1) if self.classes else rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, NDArray[Any]]:
        rows = self.monsters + 1
        nodes, answers = np.zeros((count, rows, 4), int), np.zeros(count, int)
        shares = equal_shares(rng, count, len(self.moves))
        for share, moves in enumerate(self.moves):
            chosen = shares == share
            nodes[chosen], answers[chosen] = by_rejection(
                partial(self._maps_with, rng, moves),
                int(chosen.sum()),
                f"have a cheapest route of {moves} moves",
                most=1_000_000 // rows**2,
            )
        order = rng.random((count, rows)).argsort(axis=1)
        return rb.Problems(np.take_along_axis(nodes, order[..., None], axis=1)), answers

    def _maps_with(
        self, rng: np.random.Generator, moves: int, tries: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Of `tries` random maps, those with a quest that takes `moves` moves, and its cost."""
        rows, side = self.monsters + 1, self.max_coordinate + 1
        cells = rng.integers(0, side * side, (rows, tries), np.int32)  # [level, map]
        for level in range(1, rows):
            clashes = np.flatnonzero((cells[:level] == cells[level]).any(axis=0))
            while len(clashes):
                cells[level, clashes] = rng.integers(0, side * side, len(clashes))
                clashes = clashes[(cells[:level, clashes] == cells[level, clashes]).any(axis=0)]
        x = cells // side
        y = cells - x * side

        routes = np.zeros_like(cells)
        for level in range(1, rows):
            distance = np.abs(x[:level] - x[level]) + np.abs(y[:level] - y[level])
            rise = np.arange(level, 0, -1, dtype=np.int32)[:, None]
            routes[level] = (routes[:level] + distance * (rise << MOVE_BITS)).min(axis=0) + 1

        fits = routes & (2**MOVE_BITS - 1) == moves
        maps = np.flatnonzero(fits.any(axis=0))
        quest = np.where(fits[:, maps], rng.random((rows, len(maps))), -1).argmax(axis=0)
        columns = np.broadcast_arrays(x[:, maps].T, y[:, maps].T, np.arange(rows), quest[:, None])
        return np.stack(columns, axis=-1), routes[quest, maps] >> MOVE_BITS

    def solve(self, problem: rb.Problem) -> int:
        place = {level: (x, y) for x, y, level, _ in problem.nodes.tolist()}

        def move(low: int, high: int) -> int:
            (x1, y1), (x2, y2) = place[low], place[high]
            return int((high - low) * (abs(x1 - x2) + abs(y1 - y2)))

        @cache
        def cost(level: int) -> int:
            return min((cost(lower) + move(lower, level) for lower in range(level)), default=0)

        return cost(int(problem.nodes[0, QUEST]))

    def hints(self) -> rb.Hints:
        columns: list[rb.Column | str] = [
            "x",
            "y",
            "level",
            "quest",
            rb.Column("is the trainer", "raw", lambda rows: rows[..., LEVEL] == 0),
            rb.Column("is the quest", "raw", lambda rows: rows[..., LEVEL] == rows[..., QUEST]),
        ]
        if self.raw:
            columns = [rb.Column(str(name), "raw") for name in columns[:4]]
        return rb.Hints(columns, sort_by="level", steps=max(self.moves))

    def harder(self) -> dict[str, rb.Task]:
        if self.classes:  # a larger map has costs for which there is no class
            return {}
        return {"larger-values": replace(self, max_coordinate=self.max_coordinate * 3 // 2 + 1)}

    def recipe(self, preset: str) -> dict[str, Any]:
        if preset == "smoke":
            return {}
        return {
            "train_size": 200_000,
            "validation_size": 6_000,
            "test_size": 6_000,
            "batch_size": 64,
            "steps": 12_000 if preset == "quick" else 24_000,
        }

    def suggestions(self, preset: str) -> dict[str, dict[str, Any]]:
        return tuned("monster-trainer")


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    return [MonsterTrainer]
