"""Each built-in task against answers worked out from its definition, and its distribution."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from helpers import built_in
from samples import assert_solved_alike, drawn

import reasoning_bench as rb
from reasoning_bench.plugins.configured import choose


@pytest.fixture
def task(registry):
    return lambda spec: choose(registry.tasks, spec).plugin


def treasure(x, value, colour, y=0):
    return [x, y, 0, 0, 0, 0, 0, 0, value, colour]


def graph(nodes, edges):
    both = np.array([*edges, *([v, u, w] for u, v, w in edges)]).reshape(-1, 3)
    return rb.Problem(np.array(nodes)[:, None], both[:, :2], both[:, 2:])


@pytest.mark.parametrize(
    ("name", "nodes", "answer"),
    [
        ("maxdiff", [treasure(20, 3, 6), treasure(0, 100, 1), treasure(7, 50, 2)], 97),
        ("maxdiff", [treasure(1, 8, 1), treasure(9, 8, 5)], 0),
        ("furthest-pair", [treasure(0, 0, 2), treasure(9, 0, 1), treasure(4, 99, 6)], 1),
        ("furthest-pair", [treasure(0, 0, 2), treasure(9, 0, 2), treasure(4, 0, 6)], 6),
        # By L1 the diagonal is furthest (14 against 13); by L2 it would not be.
        ("furthest-pair", [treasure(0, 0, 6), treasure(7, 0, 6, y=7), treasure(13, 0, 1)], 20),
        # Straight to level 2 costs 2 * 4; by way of level 1, 2 + 2.
        ("monster-trainer", [[4, 0, 2, 2], [0, 0, 0, 2], [2, 0, 1, 2]], 4),
        ("monster-trainer", [[1, 0, 2, 2], [0, 0, 0, 2], [9, 9, 1, 2]], 2),
        ("subset-sum", [[5], [7], [11], [13], [17], [0]], 1),
        ("subset-sum", [[1], [2], [4], [8], [16], [-31]], 1),
        ("subset-sum", [[1], [2], [4], [8], [16], [-32]], 0),
        # A small red cylinder counts once, and a large cylinder not at all.
        ("count", [[0, 2, 0, 0], [0, 2, 5, 1], [1, 0, 0, 0], [1, 2, 3, 0], [0, 1, 3, 0]], 3),
    ],
)
def test_worked_sets(task, name, nodes, answer):
    assert task(name).solve(rb.Problem(np.array(nodes))) == answer


def test_worked_graphs(task):
    edges = [[0, 1, 10], [0, 2, 3], [2, 1, 4], [1, 3, 1]]
    assert task("shortest-path").solve(graph([1, 0, 0, 0], edges)) == [0, 7, 3, 8]
    assert task("shortest-path").solve(graph([0, 0, 0, 1], edges)) == [8, 1, 5, 0]
    assert task("max-degree").solve(graph([1] * 4, edges)) == 3
    assert task("max-degree").solve(graph([1] * 4, [])) == 0


@pytest.mark.parametrize("name", built_in("tasks"))
def test_the_generator_agrees_with_the_solver(task, name):
    assert_solved_alike(task(name), 100)
    for harder in task(name).harder().values():
        assert_solved_alike(harder, 10)


def test_maxdiff_spans_its_ranges(task):
    nodes = drawn(task("maxdiff"), 500).problems.nodes
    assert nodes.shape == (500, 25, 10)
    assert set(nodes[..., 8].flat) == set(range(101))
    assert set(nodes[..., 9].flat) == set(range(1, 7))
    assert 0 <= nodes[..., :8].min() < 0.1 < 19.9 < nodes[..., :8].max() <= 20
    larger = drawn(task("maxdiff:objects=200,random_range=true"), 500).answers
    assert max(Counter(larger.tolist()).values()) < 30


def test_furthest_pair_has_one_right_answer(task):
    for problem in drawn(
        task("furthest-pair:dimensions=2,max_coordinate=3,objects=6"), 200
    ).problems:
        places, colours = problem.nodes[:, :2], problem.nodes[:, -1]
        distance = np.abs(places[:, None] - places).sum(axis=2)
        assert (
            len({frozenset(colours[pair]) for pair in np.argwhere(distance == distance.max())}) == 1
        )


def test_monster_trainer_has_equal_shares_of_route_lengths(task):
    lengths = []
    for problem in drawn(task("monster-trainer"), 50).problems:
        rows = problem.nodes[problem.nodes[:, 2].argsort()]
        quest = rows[0, 3]
        assert rows[:, 2].tolist() == list(range(11)) and set(rows[:, 3]) == {quest}
        assert len({(x, y) for x, y in rows[:, :2]}) == 11 and rows[:, :2].max() <= 10
        routes = [
            (0, *via, quest) for n in range(quest) for via in combinations(range(1, quest), n)
        ]
        cost = np.abs(rows[:, None, :2] - rows[:, :2]).sum(axis=2).tolist()
        priced = [(sum((b - a) * cost[a][b] for a, b in pairwise(r)), len(r) - 1) for r in routes]
        lengths.append(min(priced)[1])
    assert Counter(lengths) == dict.fromkeys(range(3, 8), 10)
    assert task("monster-trainer:classes=true").answer() == rb.Classes(201)


def test_subset_sum_is_balanced_and_thins_out_easy_problems(task):
    def share_with_a_zero(spec):
        data = drawn(task(spec), 4000)
        assert data.answers.mean() == 0.5
        return (data.problems.nodes[data.answers == 1] == 0).any(axis=(1, 2)).mean()

    assert 0 < share_with_a_zero("subset-sum") < share_with_a_zero("subset-sum:keep_single=1") / 5


@pytest.mark.parametrize(
    ("name", "low", "high"), [("shortest-path", 8, 16), ("max-degree", 20, 30)]
)
def test_graphs_are_simple_and_undirected(task, name, low, high):
    problems = drawn(task(name), 200).problems
    assert (problems.sizes.min(), problems.sizes.max()) == (low, high)
    for problem in problems:
        edges = {
            (u, v): w
            for (u, v), w in zip(
                problem.edges.tolist(), problem.edge_features.tolist(), strict=True
            )
        }
        assert len(edges) == len(problem.edges)
        assert all(u != v and edges[v, u] == w for (u, v), w in edges.items())


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("monster-trainer:max_coordinate=2", "do not fit in 9 cells"),
        ("monster-trainer:moves=[3,11]", "from 1 to monsters=10"),
        ("monster-trainer:monsters=30,moves=30", "cheapest route of 30 moves"),
        ("subset-sum:objects=1,keep_single=0", "have the answer yes"),
        ("shortest-path:min_nodes=20", "above max_nodes"),
        ("furthest-pair:objects=300,dimensions=1,max_coordinate=1", "one furthest pair"),
    ],
)
def test_impossible_parameters_are_errors(task, spec, message):
    with pytest.raises(rb.InputError, match=message):
        drawn(task(spec), 10)
