"""Which division a pairing is in, and which pairings `--division` lets through."""

import logging
from collections.abc import Sequence

from reasoning_bench.contracts.division import Division
from reasoning_bench.errors import InputError
from reasoning_bench.planning.cells import Pairing
from reasoning_bench.specs.syntax import Spec

logger = logging.getLogger(__name__)

WAYS_IN = {
    "fixed": "Name it with --arch, which gives it one spec for every task.",
    "tuned": "Run `tune` for it, and pass the file that this writes as --config.",
}
MOST_NAMED = 3  # tasks


def within_division(
    pairings: Sequence[Pairing], division: Division | None, named: Sequence[Spec]
) -> list[Pairing]:
    """Leave out the pairings of other divisions, except for references, and say so.

    Raises:
        InputError: If no task is left for one of the `named` architectures.
    """
    if division is None or division == "open":
        return list(pairings)
    members = [pairing for pairing in pairings if pairing.labels.division == division]
    for spec in named:
        if all(member.architecture.name != spec.name for member in members):
            own = [pairing for pairing in pairings if pairing.architecture.name == spec.name]
            advice = _advice(own, division)
            raise InputError(f"{spec.label} is not in the {division} division. {advice}")

    kept = []
    left_out: dict[str, list[str]] = {}  # the tasks, by architecture
    for pairing in pairings:
        labels = pairing.labels
        if labels.division == division or labels.architecture == labels.reference:
            kept.append(pairing)
        else:
            left_out.setdefault(labels.architecture, []).append(labels.task)
    if not members:
        advice = _advice(pairings, division)
        raise InputError(f"no architecture is in the {division} division. {advice}")
    if left_out:
        clauses = [f"{label} on {_some_of(tasks)}" for label, tasks in left_out.items()]
        logger.warning("Not in the %s division, and left out: %s.", division, "; ".join(clauses))
    return kept


def _advice(pairings: Sequence[Pairing], division: Division) -> str:
    if any(pairing.recipe.traces != "none" for pairing in pairings):
        return "Training on traces is in the open division."
    if any(pairing.stored is not None for pairing in pairings):
        return "Stored weights are in the open division."
    return WAYS_IN[division]


def _some_of(tasks: Sequence[str]) -> str:
    if len(tasks) > MOST_NAMED:
        return f"{len(tasks)} tasks"
    return ", ".join(tasks)
