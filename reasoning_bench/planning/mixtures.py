"""`--shared`: which pairings train one processor together."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from reasoning_bench.planning.cells import Pairing
from reasoning_bench.specs.parameters import digest
from reasoning_bench.store.spec import Mixture

logger = logging.getLogger(__name__)


def as_shared(pairing: Pairing) -> Pairing:
    """Mark a pairing as one that shares its processor, with tasks that are yet to be named."""
    return replace(pairing, mixture=Mixture(tasks=[]))


def with_mixtures(pairings: Sequence[Pairing]) -> list[Pairing]:
    """Tell each marked pairing about the others of its architecture, on which it then depends."""
    columns: dict[str, list[Pairing]] = {}
    for pairing in pairings:
        if pairing.mixture is not None:
            columns.setdefault(pairing.labels.architecture, []).append(pairing)

    completed = {}
    for label, members in columns.items():
        optimisers = {member.recipe.optimiser for member in members}
        if len(optimisers) > 1:
            logger.warning(
                "The tasks of %s train with %s, and its processor can follow only one; "
                "--set optimiser chooses it.",
                label,
                " and ".join(sorted(optimisers)),
            )
        tasks = sorted(member.labels.task for member in members)
        mixture = Mixture(tasks=tasks, key=digest(sorted(map(_hash, members))))
        for member in members:
            completed[member] = replace(member, mixture=mixture)
    return [completed.get(pairing, pairing) for pairing in pairings]


def _hash(pairing: Pairing) -> str:
    """Hash all that decides what a pairing adds to its mixture, apart from the seed."""
    return digest(pairing.spec.variant, pairing.prepared.undeclared_hash)
