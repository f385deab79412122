"""A pairing's recipe keys on traces: which have an effect, and whether its task can serve them."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

from reasoning_bench.contracts.recipe import Recipe, trace_keys_in
from reasoning_bench.data.traces import required_trace_kinds, trace_kinds_of
from reasoning_bench.planning.cells import Pairing

logger = logging.getLogger(__name__)

KEYS_IN_USE = {"none": (), "decoded": ("trace_weight", "true_steps")}  # "fed" uses all


def without_idle_keys(recipe: Recipe) -> Recipe:
    """Put back the keys that have no effect, so that they make no new cell, and say so."""
    if recipe.traces == "fed":
        return recipe
    for key in trace_keys_in(asdict(recipe)):
        if key not in ("traces", *KEYS_IN_USE[recipe.traces]):
            logger.warning("%s has no effect with traces=%s.", key, recipe.traces)
            recipe = replace(recipe, **{key: getattr(Recipe, key)})
    return recipe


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
    if not unserved:
        return list(pairings)
    if tasks_are_named or unserved == asking:
        required_trace_kinds(unserved[0].prepared.task)
    tasks = dict.fromkeys(pairing.labels.task for pairing in unserved)
    logger.warning("These tasks have no traces to train on: %s.", ", ".join(tasks))
    return [pairing for pairing in pairings if pairing not in unserved]
