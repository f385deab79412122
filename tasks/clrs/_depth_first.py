"""Depth-first search, on which six of the tasks are built."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

Neighbours = Sequence[Collection[int]]


@dataclass(frozen=True)
class Forest:
    parents: list[int]  # a root is its own
    discovered: list[int]  # the nodes in the order in which they are reached
    finished: list[int]  # and in the order in which they are left


def depth_first(neighbours: Neighbours, roots: Iterable[int] | None = None) -> Forest:
    """Roots, by default all nodes, and each node's neighbours are tried in the order given."""
    forest, seen = Forest(list(range(len(neighbours))), [], []), set()
    # The path from a made-up node above the roots, with what each node on it has yet to try.
    path = [(-1, iter(range(len(neighbours)) if roots is None else roots))]
    while path:
        node, untried = path[-1]
        for child in untried:
            if child not in seen:
                seen.add(child)
                forest.parents[child] = child if node < 0 else node
                forest.discovered.append(child)
                path.append((child, iter(neighbours[child])))
                break
        else:
            forest.finished.append(path.pop()[0])
    forest.finished.pop()
    return forest


def low_points(neighbours: Neighbours) -> tuple[list[int], dict[int, int], dict[int, int]]:
    """Each node's parent, its time of discovery, and the earliest that its subtree links to."""
    forest = depth_first(neighbours)
    times = {node: time for time, node in enumerate(forest.discovered)}
    low = dict(times)
    for node in forest.finished:
        for other in neighbours[node]:
            if other != forest.parents[node]:
                is_child = forest.parents[other] == node
                low[node] = min(low[node], low[other] if is_child else times[other])
    return forest.parents, times, low
