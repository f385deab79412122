"""A pairing's recipe keys on traces: which have an effect, and whether its task can serve them."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

from reasoning_bench.contracts.recipe import Recipe, trace_keys_in
from reasoning_bench.data.traces import required_trace_kinds, trace_kinds_of
from reasoning_bench.errors import blamed_on
from reasoning_bench.planning.cells import Pairing

logger = logging.getLogger(__name__)

# For each value of `traces`, the keys that have no effect with it.
IDLE_KEYS = {
    "none": ("trace_weight", "teacher_forcing", "true_steps"),
    "decoded": ("teacher_forcing",),
    "fed": (),
}


def without_idle_keys(recipe: Recipe) -> Recipe:
    """Put back the keys that have no effect, so that they make no new cell."""
    defaults = {key: getattr(Recipe, key) for key in IDLE_KEYS[recipe.traces]}
    return replace(recipe, **defaults)


def warn_of_idle_keys(pairings: Sequence[Pairing]) -> None:
    """Name each key that was set, and has no effect on any of these pairings."""
    asked: set[str] = set()
    in_use = {"traces"}
    for pairing in pairings:
        asked |= set(trace_keys_in(asdict(pairing.prepared.recipe)))
        asked |= set(trace_keys_in(pairing.architecture.trace_keys))
        in_use |= set(trace_keys_in(asdict(pairing.recipe)))
    for key in sorted(asked - in_use):
        needed = "fed" if key in IDLE_KEYS["decoded"] else "decoded or traces=fed"
        logger.warning("%s has no effect without traces=%s.", key, needed)


def in_words(recipe: Recipe) -> str:
    """Say what a network is given of the traces, as the reason for its division."""
    words = f"traces {recipe.traces}"
    if recipe.trace_weight == 0:
        words += " without their loss"
    if recipe.true_steps:
        words += ", and the true number of steps"
    return words


def with_traces_to_follow(pairings: Sequence[Pairing], tasks_are_named: bool) -> list[Pairing]:
    """Leave out the pairings of a suite that ask for traces which their task lacks, and say so.

    Raises:
        InputError: If the user named such a task, or if no pairing that asks is left.
    """
    asking = [pairing for pairing in pairings if pairing.recipe.traces != "none"]
    unserved = [pairing for pairing in asking if not trace_kinds_of(pairing.prepared.task)]
    for pairing in asking:
        if pairing.recipe.true_steps and pairing not in unserved:
            _require_steps_of_all_splits(pairing)
    if not unserved:
        return list(pairings)
    if tasks_are_named or unserved == asking:
        required_trace_kinds(unserved[0].prepared.task)
    tasks = dict.fromkeys(pairing.labels.task for pairing in unserved)
    logger.warning("These tasks have no traces to train on: %s.", ", ".join(tasks))
    return [pairing for pairing in pairings if pairing not in unserved]


def _require_steps_of_all_splits(pairing: Pairing) -> None:
    for name, split in pairing.prepared.harder.items():
        with blamed_on(f"true_steps needs the traces of the split {name!r}"):
            required_trace_kinds(split.task)
