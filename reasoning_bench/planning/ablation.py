"""The cells of an ablation: a network, and the same network without each of its parts."""

from dataclasses import replace

from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask


def ablation_cells(planner: Planner) -> list[Cell]:
    """Plan an ablation of one architecture on each task."""
    if planner.request.reference:
        raise InputError("an ablation takes no reference, as that is the whole network")
    pairings = []
    for prepared in planner.prepared_tasks():
        whole = _whole_network(planner, prepared)
        pairings += [whole, *_without_each_part(planner, whole)]
    return planner.cells(pairings)


def _whole_network(planner: Planner, prepared: PreparedTask) -> Pairing:
    named = planner.pairer.named_for(prepared)
    spec = named[0] if named else prepared.task.aligned
    if len(named) > 1 or not spec:
        raise InputError(f"name one architecture to ablate on {prepared.configured.label}")
    (whole,) = planner.pairings(prepared, [], reference=spec)
    return whole.with_labels(suite=None)


def _without_each_part(planner: Planner, whole: Pairing) -> list[Pairing]:
    """Pair the task with each ablation, under the whole network's recipe and learning rate."""
    network = whole.architecture
    pairings = []
    with blamed_on(f"the ablations of architecture {network.name!r}"):
        for part, architecture in network.plugin.ablations().items():
            if architecture == network.plugin:
                continue
            lacking = planner.pairer.pairing(whole.prepared, architecture)
            pairing = replace(whole, architecture=lacking.architecture)
            pairing = pairing.with_labels(
                family=lacking.labels.family, ablated=part, is_aligned=False, suggested={}
            )
            pairings.append(pairing.renamed(f"{network.label} without {part}"))
        if not pairings:
            raise InputError(f"{network.label} has no part to take away; see ablations()")
    return pairings
