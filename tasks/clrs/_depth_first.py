"""Depth-first search, on which six of the tasks are built."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .._steps import last

# For each node, the nodes to which it has an edge.
Neighbours = Sequence[Collection[int]]


@dataclass(frozen=True)
class Forest:
    """What a depth-first search finds."""

    parents: list[int]  # for each node; a root is its own parent
    discovered: list[int]  # the nodes in the order in which the search reaches them
    finished: list[int]  # the nodes in the order in which it leaves them for good


@dataclass(frozen=True)
class LowPoints:
    """What shows where an undirected graph can be cut. Each list has an entry for each node."""

    parents: list[int]  # in the depth-first forest
    discovery: list[int]  # the time at which the search reaches the node
    low: list[int]  # the earliest discovery in its subtree, or at the end of a back edge from there


def depth_first(neighbours: Neighbours, roots: Iterable[int] | None = None) -> Forest:
    """Search from each root in turn, by default from every node.

    Roots and neighbours are tried in the order given.
    """
    forest, _ = last(depth_first_steps(neighbours, roots))
    return forest


def depth_first_steps(
    neighbours: Neighbours, roots: Iterable[int] | None = None
) -> Iterator[tuple[Forest, int]]:
    """Yield the forest so far and a node, whenever the search reaches or leaves that node."""
    if roots is None:
        roots = range(len(neighbours))
    forest = Forest(parents=list(range(len(neighbours))), discovered=[], finished=[])
    seen = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        forest.discovered.append(root)
        yield forest, root
        # The stack stands in for recursion, which Python limits to fewer calls than a graph may
        # have nodes. It holds the path from the root, with the neighbours that each has yet to try.
        stack = [(root, iter(neighbours[root]))]
        while stack:
            node, untried = stack[-1]
            for neighbour in untried:
                if neighbour not in seen:
                    seen.add(neighbour)
                    forest.discovered.append(neighbour)
                    forest.parents[neighbour] = node
                    stack.append((neighbour, iter(neighbours[neighbour])))
                    yield forest, neighbour
                    break
            else:  # the node has no new neighbour left
                stack.pop()
                forest.finished.append(node)
                yield forest, node


def low_points(neighbours: Neighbours) -> LowPoints:
    """Search an undirected graph, and find how far back each subtree reaches."""
    forest = depth_first(neighbours)
    parents = forest.parents
    discovery = [0] * len(neighbours)
    for time, node in enumerate(forest.discovered):
        discovery[node] = time

    low = discovery.copy()
    for node in forest.finished:  # children come before their parents
        for neighbour in neighbours[node]:
            if neighbour == parents[node]:
                continue
            if parents[neighbour] == node:  # a tree edge
                low[node] = min(low[node], low[neighbour])
            else:  # a back edge
                low[node] = min(low[node], discovery[neighbour])
    return LowPoints(parents, discovery, low)
