"""The cells of an ablation: a network, and the same network without each of its parts."""

from collections.abc import Iterator
from dataclasses import replace

from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask


def ablation_cells(planner: Planner) -> list[Cell]:
    if planner.request.reference:
        raise InputError("an ablation takes no reference, as that is the whole network")
    return planner.cells([x for task in planner.prepared_tasks() for x in _pairings(planner, task)])


def _pairings(planner: Planner, prepared: PreparedTask) -> Iterator[Pairing]:
    """All have the recipe of the whole network, with its learning rate."""
    named = planner.named_for(prepared)
    if len(named) > 1 or not (spec := named[0] if named else prepared.task.aligned):
        raise InputError(f"name one architecture to ablate on {prepared.configured.label}")
    (whole,) = planner.pairings(prepared, [], reference=spec)
    whole, network = replace(whole, suite=None), whole.architecture
    with blamed_on(f"the ablations of architecture {network.name!r}"):
        parts = {x: y for x, y in network.plugin.ablations().items() if y != network.plugin}
        if not parts:
            raise InputError(f"{network.label} has no part to take away; see ablations()")
        others = {part: planner.pairing(prepared, x).architecture for part, x in parts.items()}
    yield whole
    for part, other in others.items():
        labelled = replace(other, label=f"{network.label} without {part}")
        yield replace(whole, architecture=labelled, ablated=part, is_aligned=False, suggested={})
