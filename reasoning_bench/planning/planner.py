"""Planning: which cells a request asks for."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.cells import Cell, Pairing
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.plugins.configured import (
    ConfiguredPlugin,
    changed_values,
    choose,
    is_built_in,
    spec_of,
)
from reasoning_bench.plugins.registry import P, Registry, needs_parameters
from reasoning_bench.specs.parameters import as_json, values_of
from reasoning_bench.specs.syntax import Spec, normal_key, normal_name, parse, write
from reasoning_bench.store.record import StoredSuite

logger = logging.getLogger(__name__)

RUN_DEFAULTS = ("mlp", "gnn-min", "gnn-max", "gnn-sum")
MOST_CELLS = 100_000


class Planner:
    def __init__(self, request: Request, suite: str | None = None) -> None:
        self.request = request
        self.registry = Registry(request.plugins)
        self.suite = None if suite is None else self.registry.suite(suite)
        # Parsed first, so that a class handed in is registered before anything refers to its name.
        self.named = [spec_of(self.registry.architectures, one) for one in request.architectures]
        self._paired: dict[str, list[Spec]] = {}
        for task, named in request.pairings.items():
            own = self._paired.setdefault(choose(self.registry.tasks, task).label, [])
            own += [spec_of(self.registry.architectures, one) for one in named]
        for spec in chain(self.named, *self._paired.values()):
            self.registry.architectures.find(spec.name)

    def named_for(self, prepared: PreparedTask) -> list[Spec]:
        return self._paired.get(prepared.configured.label, self.named)

    def prepared_tasks(self, harder: bool = True) -> list[PreparedTask]:
        """The tasks that were named, or else those of the suite."""
        request, table = self.request, self.registry.tasks
        every = self.suite.tasks if self.suite else table.defaults()
        choices = {
            one.label: one for one in _distinct(choose(table, x) for x in request.tasks or every)
        }
        tests = [choose(table, test) for test in request.tests] if harder else []
        names = {choice.name for choice in choices.values()}
        prepared = [
            PreparedTask(
                choice,
                request.preset,
                request.recipe,
                # A test goes to the tasks of its own name, or to all if there is none.
                [test for test in tests if test.name == choice.name or test.name not in names],
                harder,
            )
            for choice in choices.values()
        ]
        sizes = request.test_sizes if harder else ()
        if rigid := [x.configured.label for x in prepared if not all(map(x.add_size, sizes))]:
            why = f"There are no test sizes for {', '.join(rigid)}, for want of resized(objects)."
            if len(rigid) == len(prepared):
                raise InputError(why)
            logger.warning("%s", why)
        return prepared

    def only_task(self) -> PreparedTask:
        prepared, *others = self.prepared_tasks()
        if others:
            raise InputError("this takes one task at a time")
        return prepared

    def pairing(self, prepared: PreparedTask, given: object) -> Pairing:
        """Of the learning rates, the spec's wins; then the user's, the task's and the default."""
        spec = spec_of(self.registry.architectures, given)
        known = prepared.suggested(spec)
        suggested = dict(known or {})
        if prepared.user_lr:
            suggested.pop("lr", None)
        choice = choose(self.registry.architectures, spec, suggested)
        if spec.of_instance:
            # An instance overrides suggestions with its defaults too, which its label must show.
            kept = {
                key: x
                for key, x in choice.parameters.items()
                if x != as_json(suggested.get(key, x))
            }
            choice = replace(choice, label=write(choice.name, changed_values(choice.plugin) | kept))
        rates = (choice.lr, prepared.user_lr, prepared.task_lr, choice.plugin.default_lr)
        recipe = replace(prepared.recipe, lr=next(filter(None, rates), prepared.recipe.lr))
        changed = {} if spec.of_instance else changed_values(choice.plugin)
        taken = {key: x for key, x in changed.items() if normal_key(key) not in spec.values}
        return Pairing(prepared, choice, recipe, known is not None or "lr" in spec.values, taken)

    def pairings(
        self,
        prepared: PreparedTask,
        defaults: Iterable[object],
        named: Sequence[object] | None = None,
        reference: object = None,
    ) -> list[Pairing]:
        """The reference and the named architectures, or else `defaults` and the aligned one."""
        named = self.named_for(prepared) if named is None else named
        chosen = [self.pairing(prepared, one) for one in named or defaults]
        labelled = zip(chosen, _distinct(one.architecture for one in chosen), strict=True)
        pairings = list({x.label: replace(one, architecture=x) for one, x in labelled}.values())

        def include(given: object, place: int) -> Pairing:
            wanted = self.pairing(prepared, given)
            twins = [one for one in pairings if one.variant == wanted.variant]
            if not twins:
                pairings.insert(place, wanted)
            return min(
                twins,
                key=lambda one: one.architecture.label != wanted.architecture.label,
                default=wanted,
            )

        if prepared.task.aligned and not named:
            with blamed_on(f"the aligned architecture of task {prepared.configured.name!r}"):
                include(self._shortest(prepared, prepared.task.aligned), len(pairings))
        reference, label = reference or self.request.reference or prepared.task.reference, ""
        if not self.is_none(reference):
            first = include(reference, 0)
            pairings.sort(key=lambda one: one is not first)
            label = first.architecture.label
        shared: dict[str, Any] = {"reference": label, "suite": self.suite_of(prepared)}
        return [replace(one, is_aligned=self.is_aligned(one), **shared) for one in pairings]

    def is_none(self, reference: object) -> bool:
        """Whether it asks for a run without a reference."""
        named = isinstance(reference, str) and normal_name(reference) == "none"
        return named and "none" not in self.registry.architectures.entries

    def suite_of(self, prepared: PreparedTask) -> StoredSuite | None:
        """The suite in whose mean the task counts: the one that was asked for, or else any."""
        task = prepared.configured
        for suite in filter(None, (self.suite, *self.registry.suites.values())):
            weights = {parse(spec).label: weight for spec, weight in suite.weights.items()}
            # A user's own task that only shares its name with a built-in belongs to no suite.
            if task.label in weights and (
                is_built_in(task.plugin) or suite.name not in self.registry.built_in_suites
            ):
                return StoredSuite(name=suite.name, weights=weights)
        return None

    def _shortest(self, prepared: PreparedTask, spec: str) -> str:
        """The bare name where that is the same network, so that `run` calls it as `matrix` does."""
        full = self.pairing(prepared, spec)
        if needs_parameters(type(full.architecture.plugin)):
            return spec
        name = full.architecture.name
        return name if self.pairing(prepared, name).variant == full.variant else spec

    def is_aligned(self, pairing: Pairing) -> bool:
        """Whether it has the name, and every value, that the task's `aligned` spec gives."""
        if not (aligned := pairing.prepared.task.aligned):
            return False
        spec = spec_of(self.registry.architectures, aligned)
        if spec.name != pairing.architecture.name:
            return False
        wanted = self.pairing(pairing.prepared, spec).architecture.parameters
        actual = pairing.architecture.parameters
        return all(actual[key] == wanted[key] for key in wanted if normal_key(key) in spec.values)

    def cells(self, pairings: Sequence[Pairing], seeds: Sequence[int] | None = None) -> list[Cell]:
        """This shard's cells. Its share depends on the plan alone."""
        seeds = seeds or self.request.seed_list()
        if (count := len(pairings) * len(seeds)) > MOST_CELLS:
            raise InputError(f"this asks for {count:,} cells; the limit is {MOST_CELLS:,}")
        index, shards = self.request.shard
        cells = [Cell(pairing, seed) for pairing in pairings for seed in seeds]
        return cells[(index - 1) % shards :: shards]


def _distinct(choices: Iterable[ConfiguredPlugin[P]]) -> Iterator[ConfiguredPlugin[P]]:
    """Numbers those that differ in a value which their label cannot show, such as a function."""
    known: dict[str, list[str]] = {}
    for choice in choices:
        others, values = known.setdefault(choice.label, []), repr(values_of(choice.plugin))
        others += [values] * (values not in others)
        number = others.index(values) + 1
        yield replace(choice, label=f"{choice.label} #{number}") if number > 1 else choice
