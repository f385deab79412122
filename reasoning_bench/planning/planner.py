"""Planning: which cells a request asks for."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reasoning_bench.contracts.task import Task
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.cells import Cell, Pairing, groups_of
from reasoning_bench.planning.divisions import within_division
from reasoning_bench.planning.graph_tasks import GivenGraphs, GraphTasks, given_graphs
from reasoning_bench.planning.mixtures import with_mixtures
from reasoning_bench.planning.pairer import Pairer
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.planning.trace_keys import warn_of_idle_keys, with_traces_to_follow
from reasoning_bench.plugins.configured import ConfiguredPlugin, choose, spec_of
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.plugins.table import P, needs_parameters
from reasoning_bench.specs.parameters import values_of
from reasoning_bench.specs.syntax import normal_key, normal_name

logger = logging.getLogger(__name__)

MOST_CELLS = 100_000


class Planner:
    """Turns a request into prepared tasks, those into pairings, and those into cells."""

    def __init__(self, request: Request, suite: str | None = None) -> None:
        self.request = request
        self.registry = Registry(request.plugins)
        self.suite = None if suite is None else self.registry.suite(suite)
        file_task = self.registry.defaults.file_task
        self._graphs = GraphTasks(request.out, file_task, self.registry.tasks.entries)
        self.tasks = [self._graphs.as_task(task) for task in request.tasks]
        self.tests = [given_graphs(test) or test for test in request.tests]
        self.pairer = Pairer(request, self.registry, self.suite)

    def prepared_tasks(self, harder: bool = True) -> list[PreparedTask]:
        """Prepare the tasks that were named, or else those of the suite.

        Without `harder`, they have only their ordinary splits.
        """
        table = self.registry.tasks
        wanted = self.tasks or (self.suite.tasks if self.suite else table.defaults())
        tasks = [choose(table, given) for given in wanted]
        by_label = {}
        for task, label in zip(tasks, _distinct_labels(tasks), strict=True):
            by_label[label] = replace(task, label=label)

        names = {task.name for task in tasks}
        request = self.request
        prepared = []
        for task in by_label.values():
            own_tests = self._tests_of(task, names) if harder else []
            prepared.append(
                PreparedTask(task, request.preset, request.recipe, own_tests, harder, request.out)
            )
        if not harder:
            return prepared
        self._add_test_sizes(prepared)
        if request.shifts:
            _add_shifts(prepared)
        return prepared

    def only_task(self) -> PreparedTask:
        """Prepare the task of a command that takes just one."""
        prepared, *others = self.prepared_tasks()
        if others:
            raise InputError("this takes one task at a time")
        self._graphs.warn_if_reordered()
        return prepared

    def pairings(
        self,
        prepared: PreparedTask,
        defaults: Iterable[object],
        named: Sequence[object] | None = None,
        reference: object = None,
    ) -> list[Pairing]:
        """Pair a task with its reference and the named architectures.

        If none are named, it gets `defaults` and its aligned architecture.
        """
        if named is None:
            named = self.pairer.named_for(prepared)
        chosen = [self.pairer.as_requested(prepared, given) for given in named or defaults]
        labels = _distinct_labels([pairing.architecture for pairing in chosen])
        by_label = {}
        for pairing, label in zip(chosen, labels, strict=True):
            by_label[label] = pairing.renamed(label)
        pairings = list(by_label.values())

        if prepared.task.aligned and not named and not self.request.shared:
            with blamed_on(f"the aligned architecture of task {prepared.configured.name!r}"):
                aligned = self._shortest_form(prepared, prepared.task.aligned)
            if _twin_of(aligned, pairings) is None:
                pairings.append(aligned)

        reference = reference or self.request.reference or prepared.task.reference
        reference_label = ""
        if not self.is_none(reference):
            if not isinstance(reference, Pairing):
                reference = self.pairer.pairing(prepared, reference)
            first = _twin_of(reference, pairings) or reference
            pairings = [first, *(pairing for pairing in pairings if pairing is not first)]
            reference_label = first.architecture.label

        return [
            pairing.with_labels(reference=reference_label, is_aligned=self._is_aligned(pairing))
            for pairing in pairings
        ]

    def cells(self, pairings: Sequence[Pairing], seeds: Sequence[int] | None = None) -> list[Cell]:
        """Give each pairing its seeds, and keep this shard's share of the cells."""
        pairings = with_traces_to_follow(pairings, tasks_are_named=bool(self.tasks))
        warn_of_idle_keys(pairings)
        pairings = within_division(pairings, self.request.division, self.pairer.named)
        pairings = with_mixtures(pairings)
        seeds = seeds or self.request.seed_list()
        count = len(pairings) * len(seeds)
        if count > MOST_CELLS:
            raise InputError(f"this asks for {count:,} cells; the limit is {MOST_CELLS:,}")
        cells = [Cell(pairing, seed) for pairing in pairings for seed in seeds]
        number, shards = self.request.shard
        first = (number - 1) % shards
        own = {cell for group in groups_of(cells)[first::shards] for cell in group}
        return [cell for cell in cells if cell in own]

    def is_none(self, reference: object) -> bool:
        """Tell whether this asks for a run without a reference."""
        if not isinstance(reference, str) or "none" in self.registry.architectures.entries:
            return False
        return normal_name(reference) == "none"

    def _tests_of(
        self, task: ConfiguredPlugin[Task], names: set[str]
    ) -> list[ConfiguredPlugin[Task]]:
        """List a task's extra tests. Each goes to the tasks of its own name, or else to all."""
        table = self.registry.tasks
        tests = []
        for given in self.tests:
            if not isinstance(given, GivenGraphs):
                tests.append(choose(table, given))
            elif task.name == self._graphs.file_task or self._graphs.file_task not in names:
                tests.append(choose(table, self._graphs.as_test(given, task.plugin)))
        own = [choose(table, spec) for spec in self._graphs.harder_splits(task.label, task.plugin)]
        tests = own + [test for test in tests if test.name == task.name or test.name not in names]
        paths: dict[str, object] = {}
        for test in tests:
            path = test.parameters.get("path")
            if paths.setdefault(test.label, path) != path:
                raise InputError(f"two splits are called {test.label!r}; give each its own name")
        return tests

    def _add_test_sizes(self, prepared_tasks: list[PreparedTask]) -> None:
        rigid = []
        for prepared in prepared_tasks:
            if not all(prepared.add_size(size) for size in self.request.test_sizes):
                rigid.append(prepared.configured.label)
        if not rigid:
            return
        reason = f"There are no test sizes for {', '.join(rigid)}, for want of resized(objects)."
        if len(rigid) == len(prepared_tasks):
            raise InputError(reason)
        logger.warning("%s", reason)

    def _shortest_form(self, prepared: PreparedTask, spec: str) -> Pairing:
        """Use the bare name if it means the same network, so that `run` and `matrix` agree."""
        in_full = self.pairer.pairing(prepared, spec)
        if needs_parameters(type(in_full.architecture.plugin)):
            return in_full
        bare = self.pairer.pairing(prepared, in_full.architecture.name)
        return _twin_of(in_full, [bare]) or in_full

    def _is_aligned(self, pairing: Pairing) -> bool:
        """Tell whether it has the name, and every value, that the task's `aligned` spec gives."""
        if not pairing.prepared.task.aligned or pairing.mixture or pairing.stored:
            return False
        spec = spec_of(self.registry.architectures, pairing.prepared.task.aligned)
        if spec.name != pairing.architecture.name:
            return False
        wanted = self.pairer.pairing(pairing.prepared, spec).architecture.parameters
        actual = pairing.architecture.parameters
        stated = [key for key in wanted if normal_key(key) in spec.values]
        return all(actual[key] == wanted[key] for key in stated)


def _add_shifts(prepared_tasks: list[PreparedTask]) -> None:
    for prepared in prepared_tasks:
        prepared.add_shifts()
    without = [prepared.configured.label for prepared in prepared_tasks if not prepared.shifts]
    if without:
        logger.warning(
            "There is no verdict for %s, for want of shifts() or resized(objects).",
            ", ".join(without),
        )


def _twin_of(wanted: Pairing, pairings: list[Pairing]) -> Pairing | None:
    """Find a pairing that trains the same, and if there are several, the one of the same label."""
    twins = [pairing for pairing in pairings if pairing.spec.variant == wanted.spec.variant]
    for twin in twins:
        if twin.architecture.label == wanted.architecture.label:
            return twin
    return twins[0] if twins else None


def _distinct_labels(plugins: Sequence[ConfiguredPlugin[P]]) -> list[str]:
    """Number the plugins that differ in a value which their label cannot show, like a function."""
    values_by_label: dict[str, list[str]] = {}
    labels = []
    for configured in plugins:
        values = repr(values_of(configured.plugin))
        seen = values_by_label.setdefault(configured.label, [])
        if values not in seen:
            seen.append(values)
        number = seen.index(values) + 1
        labels.append(configured.label if number == 1 else f"{configured.label} #{number}")
    return labels
