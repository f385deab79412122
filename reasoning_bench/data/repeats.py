"""Finding problems that occur twice, in any order of their objects unless that order matters.

A quick fingerprint finds the candidates. Graphs that share one are then told apart exactly, since
colour refinement alone takes one ring of six nodes for two rings of three.
"""

from dataclasses import dataclass

import numpy as np

from reasoning_bench.contracts.problems import Array, Problems
from reasoning_bench.data.labelled import Labelled, join


class Seen:
    """Problems that must not come again."""

    def __init__(self, ordered: bool, *parts: Labelled) -> None:
        self.ordered = ordered
        self.parts = [(part, fingerprints(part.problems, ordered)) for part in parts]
        self.marks = np.unique(
            np.concatenate([np.zeros(0, np.uint64), *(x[1] for x in self.parts)])
        )

    def holds(self, data: Labelled) -> Array:
        """[problems]: which of these are among them."""
        if not len(self.marks):
            return np.zeros(len(data), bool)
        marks = fingerprints(data.problems, self.ordered)
        places = np.searchsorted(self.marks, marks).clip(max=len(self.marks) - 1)
        found = np.asarray(self.marks[places] == marks)
        if found.any() and _needs_exact_form(data.problems, self.ordered):
            alike = [part.take(np.isin(own, marks[found])) for part, own in self.parts]
            exact = _exact_fingerprints(join([data.take(found), *alike]).problems)
            count = int(found.sum())
            found[found.copy()] = np.isin(exact[:count], exact[count:])
        return found


def first_copies(data: Labelled, ordered: bool) -> Array:
    """[problems]: the index of the first problem that is the same as each."""
    marks = fingerprints(data.problems, ordered)
    _, groups, counts = np.unique(marks, return_inverse=True, return_counts=True)
    if (shared := counts[groups] > 1).any() and _needs_exact_form(data.problems, ordered):
        marks[shared] = _exact_fingerprints(join([data.take(shared)]).problems)
    _, firsts, groups = np.unique(marks, return_index=True, return_inverse=True)
    return np.asarray(firsts[groups])


def contradicts(data: Labelled, firsts: Array) -> Array:
    """[problems]: whose answers no renumbering could turn into those of its first copy."""
    repeats, found = np.flatnonzero(firsts != np.arange(len(data))), np.zeros(len(data), bool)
    anywhere = np.zeros(data.problems.nodes.shape[1], int)
    for name, kind in data.kinds.items() if len(repeats) else ():
        mine, theirs = (
            np.sort(kind.renumbered(data.outputs[name][rows], anywhere).reshape(len(rows), -1))
            for rows in (repeats, firsts[repeats])
        )
        found[repeats] |= ~kind.is_right(mine, theirs).all(axis=1)
    return found


def fingerprints(problems: Problems, ordered: bool) -> Array:
    """64 bits per problem, which are equal for equal problems."""
    colours = _hash_rows(problems.nodes)
    if ordered:
        colours = _mix(colours + np.arange(colours.shape[1], dtype=np.uint64))
    if problems.edges is None:
        return _total(colours, problems)
    edges = _Edges.of(problems)
    return _total(edges.refine(colours if ordered else edges.refine(colours)), problems)


def _needs_exact_form(problems: Problems, ordered: bool) -> bool:
    return problems.edges is not None and not ordered


def _exact_fingerprints(problems: Problems) -> Array:
    """Equal only for graphs that are renumberings of each other, and comparable within one call.

    Colours are refined, and where that stalls one node of a tie is singled out, until every node
    has its own. Without backtracking this can miss copies of some very regular graphs.
    """
    edges, colours, real = _Edges.of(problems), _hash_rows(problems.nodes), problems.mask
    padding = _mix(np.arange(1, real.shape[1] + 1, dtype=np.uint64))
    ties = np.full(len(problems), -1)
    while ties.any():
        colours = np.where(real, edges.refine(colours), padding)
        order = colours.argsort(axis=1)
        tied = np.diff(np.take_along_axis(colours, order, 1), axis=1) == 0
        before, ties = ties, tied.sum(axis=1)
        if len(stalled := np.flatnonzero((ties == before) & (ties > 0))):
            colours[stalled, order[stalled, tied[stalled].argmax(axis=1)]] += np.uint64(1)
    return _total(edges.refine(colours), problems)


@dataclass(frozen=True)
class _Edges:
    """The real edges of all problems, with nodes numbered through all of them."""

    sources: Array
    targets: Array
    labels: Array

    @classmethod
    def of(cls, problems: Problems) -> "_Edges":
        used, firsts = problems.edge_mask, np.arange(len(problems)) * problems.nodes.shape[1]
        ends = np.asarray(problems.edges)[used].T + np.repeat(
            firsts, np.asarray(problems.edge_counts)
        )
        return cls(ends[0], ends[1], _hash_rows(np.asarray(problems.edge_features)[used]))

    def refine(self, colours: Array) -> Array:
        """Mix into each node's colour those of its neighbours, with the edges between."""
        flat, refined = colours.ravel(), _mix(colours).ravel()
        np.add.at(refined, self.targets, _mix(flat[self.sources] + self.labels))
        np.add.at(refined, self.sources, _mix(flat[self.targets] + ~self.labels))
        return _mix(refined).reshape(colours.shape)


def _total(colours: Array, problems: Problems) -> Array:
    total: Array = (colours * problems.mask).sum(axis=1, dtype=np.uint64)
    return total if problems.context is None else _mix(total) + _hash_rows(problems.context)


def _hash_rows(rows: Array) -> Array:
    hashes = np.ones(rows.shape[:-1], np.uint64)
    for column in np.moveaxis(rows, -1, 0):
        hashes = _mix(hashes + (column.astype(np.float64) + 0.0).view(np.uint64))  # -0.0 is 0.0
    return hashes


def _mix(x: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), with its constants."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x ^ (x >> np.uint64(31)))
