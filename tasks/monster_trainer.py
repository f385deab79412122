"""Monster trainer (Xu et al., 2020): a shortest path in disguise, solved by dynamic programming."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Self

import numpy as np

import reasoning_bench as rb

from ._arrays import Booleans, Integers, Numbers
from ._published import figure_3
from ._sampling import by_rejection, equal_shares
from ._tuning import Suggestions, tuned

# A problem has a row for the trainer, at level 0, and one for the monster at each level above.
COLUMNS = ("x", "y", "level", "quest")
LEVEL = COLUMNS.index("level")
QUEST = COLUMNS.index("quest")

MOST_MONSTERS = 120
MOVE_BITS = 7  # enough for the number of moves of any route
PAIRS_PER_ROUND = 1_000_000  # bounds the work of a round of rejection sampling


@dataclass(frozen=True)
class MonsterTrainer(rb.Task):
    """The least cost of rising from level 0 to the quest's level, by way of ever higher monsters.

    A move costs the difference in level times the L1 distance.

    Args:
        monsters: The number of monsters, which have the levels from 1 to this.
        max_coordinate: The trainer and the monsters stand on a grid from 0 to this.
        moves: The numbers of moves that the cheapest route may have. They get equal shares of
            the problems.
        classes: Whether to answer with a class for each cost, as the paper does, and not with a
            number.
        raw: Whether to give the four columns unscaled and no others, as the paper does.

    Example:
        Going straight to level 2 costs 2 * 4, and going by way of level 1 costs 2 + 2.

        >>> rows = np.array([[0, 0, 0, 2], [2, 0, 1, 2], [4, 0, 2, 2]])  # x, y, level, quest
        >>> rb.task("monster-trainer").solve(rb.Problem(rows))
        4
    """

    name = "monster-trainer"
    aligned = "bellman-ford:aggregation=min"
    why_aligned = (
        "The least cost follows from repeating a minimum over moves, as this network's rounds do."
    )
    published = figure_3(
        {
            "mlp": 8,
            "deepsets": 11,
            "gnn-sum:layers=1": 27,
            "gnn-sum:layers=2": 62,
            "gnn-sum:layers=3": 91,
            "gnn-sum:layers=4": 94,
            "gnn-sum:layers=7": 96,
        }
    )

    monsters: Annotated[int, rb.Range(1, MOST_MONSTERS)] = 10
    max_coordinate: Annotated[int, rb.Range(1, 1_000)] = 10
    moves: tuple[int, ...] = (3, 4, 5, 6, 7)
    classes: bool = False
    raw: bool = False

    def __post_init__(self) -> None:
        cells = (self.max_coordinate + 1) ** 2
        if self.monsters >= cells:
            raise rb.InputError(
                f"{self.monsters} monsters and a trainer do not fit in {cells} cells"
            )
        if not self.moves or min(self.moves) < 1 or max(self.moves) > self.monsters:
            raise rb.InputError(
                f"moves must list route lengths from 1 to monsters={self.monsters}, "
                f"not {list(self.moves)}"
            )

    def answer(self) -> rb.Classes | rb.Number:
        """Ask for a number that rounds to the cost, or for the cost's class."""
        if self.classes:
            highest_cost = 2 * self.max_coordinate * self.monsters
            return rb.Classes(highest_cost + 1)
        return rb.Number(0.5)

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, Integers]:
        """Draw an equal share of maps for each number of moves."""
        levels = self.monsters + 1
        nodes = np.zeros((count, levels, len(COLUMNS)), int)
        answers = np.zeros(count, int)
        shares = equal_shares(rng, count, len(self.moves))
        for share, moves in enumerate(self.moves):
            in_share = shares == share
            nodes[in_share], answers[in_share] = by_rejection(
                partial(self._draw_with_moves, rng, moves),
                int(in_share.sum()),
                condition=f"have a cheapest route of {moves} moves",
                max_tries=PAIRS_PER_ROUND // levels**2,
            )

        # Shuffled, or a row's position would give its level away.
        order = rng.random((count, levels)).argsort(axis=1)
        nodes = np.take_along_axis(nodes, order[..., None], axis=1)
        return rb.Problems(nodes), answers

    def _draw_with_moves(
        self, rng: np.random.Generator, moves: int, tries: int
    ) -> tuple[Integers, Integers]:
        """Draw `tries` maps, and keep as problems those where some quest takes `moves` moves."""
        levels = self.monsters + 1
        x, y = _draw_places(rng, levels, self.max_coordinate + 1, tries)
        costs, route_moves = _cheapest_routes(x, y)

        could_be_quest = route_moves == moves  # [levels, tries]
        kept = np.flatnonzero(could_be_quest.any(axis=0))
        # Of the levels that would do, the one with the highest random number becomes the quest.
        lottery = rng.random((levels, len(kept)))
        quests = np.where(could_be_quest[:, kept], lottery, -1).argmax(axis=0)  # [kept]

        columns = np.broadcast_arrays(
            x[:, kept].T, y[:, kept].T, np.arange(levels), quests[:, None]
        )
        nodes = np.stack(columns, axis=-1)  # [kept, levels, columns]
        return nodes, costs[quests, kept]

    def solve(self, problem: rb.Problem) -> int:
        """Find the least cost of each level from those of the levels below it."""
        places = {level: (x, y) for x, y, level, _quest in problem.nodes.tolist()}
        quest = int(problem.nodes[0, QUEST])

        def move_cost(lower: int, higher: int) -> int:
            x1, y1 = places[lower]
            x2, y2 = places[higher]
            distance = abs(x1 - x2) + abs(y1 - y2)
            return int((higher - lower) * distance)

        least_cost = {0: 0}
        for level in range(1, quest + 1):
            costs = [least_cost[lower] + move_cost(lower, level) for lower in range(level)]
            least_cost[level] = min(costs)
        return least_cost[quest]

    def hints(self) -> rb.Hints:
        """Name the columns, and unless `raw` add two that mark the route's start and end."""
        columns: list[rb.Column | str]
        if self.raw:
            columns = [rb.Column(name, "raw") for name in COLUMNS]
        else:
            columns = [
                *COLUMNS,
                rb.Column("is the trainer", "raw", _is_trainer),
                rb.Column("is the quest", "raw", _is_quest),
            ]
        return rb.Hints(columns, sort_by="level", steps=max(self.moves))

    def harder(self) -> dict[str, rb.Task]:
        """Test on a grid about half as wide again."""
        if self.classes:  # a larger grid has costs for which there is no class
            return {}
        return {"larger-values": replace(self, max_coordinate=self.max_coordinate * 3 // 2 + 1)}

    def shifts(self) -> dict[str, rb.Task | None]:
        """Ask only for cheapest routes of the most moves, or fill the map with monsters.

        No route has more moves than in training, as the hints promise that to every network.
        """
        cells = (self.max_coordinate + 1) ** 2
        objects = min(10 * (self.monsters + 1), MOST_MONSTERS + 1, cells)
        shifts: dict[str, rb.Task | None] = {"most-objects": None}
        # More monsters have costs for which there is no class.
        if objects > self.monsters + 1 and not self.classes:
            shifts["most-objects"] = self.resized(objects)
        shifts["deeper"] = replace(self, moves=(max(self.moves),))
        return shifts

    def resized(self, objects: int) -> Self:
        """Count the trainer as one object, and shorten any route that needs more monsters."""
        monsters = objects - 1
        if monsters < 1:
            raise rb.InputError("a problem needs two objects: the trainer and a monster")
        moves = dict.fromkeys(min(number, monsters) for number in self.moves)
        return replace(self, monsters=monsters, moves=tuple(moves))

    def recipe(self, preset: str) -> dict[str, int]:
        """Set the sizes of the splits and of a batch, and the number of steps."""
        if preset == "smoke":
            return {}
        return {
            "train_size": 200_000,
            "validation_size": 6_000,
            "test_size": 6_000,
            "batch_size": 64,
            "steps": 12_000 if preset == "quick" else 24_000,
        }

    def suggestions(self, preset: str) -> Suggestions:
        """Suggest each architecture's tuned values."""
        return tuned("monster-trainer")


def _draw_places(
    rng: np.random.Generator, levels: int, side: int, maps: int
) -> tuple[Integers, Integers]:
    """Put each level on a cell of its own in a square grid, and return x and y, [levels, maps]."""
    cell_count = side * side
    cells = rng.integers(0, cell_count, (levels, maps), np.int32)
    for level in range(1, levels):
        # Draw again in those maps where a lower level stands on the same cell.
        is_taken = (cells[:level] == cells[level]).any(axis=0)
        clashing = np.flatnonzero(is_taken)
        while len(clashing) > 0:
            cells[level, clashing] = rng.integers(0, cell_count, len(clashing))
            is_taken = (cells[:level, clashing] == cells[level, clashing]).any(axis=0)
            clashing = clashing[is_taken]
    x = cells // side
    y = cells - x * side
    return x, y


def _cheapest_routes(x: Integers, y: Integers) -> tuple[Integers, Integers]:
    """Find the least cost of reaching each level, and the fewest moves that have that cost.

    The arguments and the results are all [levels, maps].
    """
    # A route is one integer, with its cost in the high bits and its moves in the low bits. One
    # minimum then finds the cheapest route and breaks ties by the number of moves.
    routes = np.zeros_like(x)
    for level in range(1, len(routes)):
        # These have a row for each lower level, from which the last move could start.
        distances = np.abs(x[:level] - x[level]) + np.abs(y[:level] - y[level])
        rises = level - np.arange(level, dtype=np.int32)[:, None]
        move_costs = distances * (rises << MOVE_BITS)
        cheapest = (routes[:level] + move_costs).min(axis=0)
        routes[level] = cheapest + 1  # one more move
    costs = routes >> MOVE_BITS
    moves = routes & (2**MOVE_BITS - 1)
    return costs, moves


def _is_trainer(nodes: Numbers) -> Booleans:
    return np.asarray(nodes[..., LEVEL] == 0)


def _is_quest(nodes: Numbers) -> Booleans:
    return np.asarray(nodes[..., LEVEL] == nodes[..., QUEST])


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `monster-trainer`."""
    return [MonsterTrainer]
