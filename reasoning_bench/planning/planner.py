"""Planning: which cells a request asks for."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.task import Task
from reasoning_bench.contracts.tuned import Tuned
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.cells import Cell, Pairing, groups_of
from reasoning_bench.planning.divisions import within_division
from reasoning_bench.planning.graph_tasks import GivenGraphs, GraphTasks, given_graphs
from reasoning_bench.planning.mixtures import as_shared, with_mixtures
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.planning.stored_network import StoredNetwork
from reasoning_bench.planning.suggestions import Suggestions, Values
from reasoning_bench.planning.trace_keys import (
    in_words,
    warn_of_idle_keys,
    with_traces_to_follow,
    without_idle_keys,
)
from reasoning_bench.plugins.configured import (
    ConfiguredPlugin,
    changed_values,
    choose,
    is_built_in,
    spec_of,
)
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.plugins.table import P, needs_parameters
from reasoning_bench.specs.parameters import as_json, values_of
from reasoning_bench.specs.syntax import Spec, normal_key, normal_name, parse, write
from reasoning_bench.store.labels import BY_HAND, STORED_WEIGHTS, Labels, StoredSuite
from reasoning_bench.store.spec import Frozen
from reasoning_bench.training.start import StoredWeights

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

        # Parsed first, so that a class handed in is registered before anything refers to its name.
        self._named = [self._spec_of(given) for given in request.architectures]
        self._named_by_task: dict[str, list[Spec]] = {}
        for task, architectures in request.pairings.items():
            label = choose(self.registry.tasks, task).label
            self._named_by_task.setdefault(label, []).extend(map(self._spec_of, architectures))
        all_named = list(chain(self._named, *self._named_by_task.values()))
        for spec in all_named:
            if not self.registry.is_trained(spec.name):
                self.registry.architectures.find(spec.name)  # an unknown name is an error now

        self.init = None if request.init is None else StoredNetwork(request.init, self.registry)
        if self.init is not None:
            name = self.init.architecture.name
            if not all_named:
                self._named = [Spec(name, label=name)]
            elif all(spec.name != name for spec in all_named):
                raise InputError(
                    f"--init has the weights of {name}; name that, or leave --arch out"
                )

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

    def named_for(self, prepared: PreparedTask) -> list[Spec]:
        """List the architectures that the user named for this task."""
        return self._named_by_task.get(prepared.configured.label, self._named)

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
            named = self.named_for(prepared)
        chosen = [self._as_requested(prepared, given) for given in named or defaults]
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
                reference = self.pairing(prepared, reference)
            first = _twin_of(reference, pairings) or reference
            pairings = [first, *(pairing for pairing in pairings if pairing is not first)]
            reference_label = first.architecture.label

        return [
            pairing.with_labels(reference=reference_label, is_aligned=self._is_aligned(pairing))
            for pairing in pairings
        ]

    def pairing(self, prepared: PreparedTask, given: object) -> Pairing:
        """Pair a task with one architecture, which takes the values that the task suggests."""
        spec = self._spec_of(given)
        if not self.registry.is_trained(spec.name):
            return self._pairing(prepared, spec, self.suggestions(prepared, spec))
        network = StoredNetwork(spec.name, self.registry)
        pairing = self._pairing(prepared, network.completed(spec), None)
        stored = network.weights_for(prepared, "all")
        return _started_from(stored, pairing).renamed(spec.label)

    def from_nothing(self, prepared: PreparedTask, spec: Spec) -> Pairing:
        """Pair a task with the network of `--init`, but with new weights."""
        assert self.init is not None
        spec = self.init.completed(spec)
        suggested = {} if self.request.shared else self.suggestions(prepared, spec) or {}
        only_the_rate = {"lr": suggested["lr"]} if "lr" in suggested else None
        return self._pairing(prepared, spec, only_the_rate, is_fixed=self.request.shared)

    def _as_requested(self, prepared: PreparedTask, given: object) -> Pairing:
        """Pair a task with one architecture, as `--init` and `--shared` ask."""
        spec = self._spec_of(given)
        remarks = []
        if self.init is not None and spec.name == self.init.architecture.name:
            pairing = self.from_nothing(prepared, spec)
            frozen: Frozen = "processor" if self.request.freeze else "nothing"
            stored = self.init.weights_for(prepared, frozen)
            pairing = _started_from(stored, pairing)
            remarks.append(f"{'frozen ' if self.request.freeze else ''}from {self.init.name}")
        elif self.request.shared and not self.registry.is_trained(spec.name):
            pairing = self._pairing(prepared, spec, None, is_fixed=True)
        else:
            return self.pairing(prepared, spec)
        if self.request.shared:
            pairing = as_shared(pairing)
            remarks.insert(0, "shared")
        return pairing.renamed(f"{pairing.architecture.label} ({', '.join(remarks)})")

    def _pairing(
        self, prepared: PreparedTask, spec: Spec, suggestions: Values | None, is_fixed: bool = False
    ) -> Pairing:
        """Configure an architecture for a task. One that `is_fixed` ignores the task's rate."""
        suggested = dict(suggestions or {})
        if "lr" in prepared.overrides:
            suggested.pop("lr", None)
        architecture = choose(self.registry.architectures, spec, suggested)

        taken = {}
        if spec.of_instance:
            architecture = _labelled_as_instance(architecture, suggested)
        else:
            for key, value in changed_values(architecture.plugin).items():
                if normal_key(key) not in spec.values:
                    taken[key] = value

        is_fixed = is_fixed or self.request.division == "fixed"
        task_lr = None if is_fixed else prepared.own_recipe.get("lr")
        lr = _learning_rate(architecture, prepared, task_lr)
        labels = self.labels(prepared, architecture.label)
        labels.family = architecture.plugin.family or architecture.name
        labels.tuned = suggestions is not None or "lr" in spec.values
        labels.suggested = taken
        recipe = replace(prepared.recipe, lr=lr, **architecture.trace_keys)
        pairing = Pairing(prepared, architecture, without_idle_keys(recipe), labels)
        return self._with_division(pairing, spec, suggestions)

    def suggestions(self, prepared: PreparedTask, spec: Spec) -> Values | None:
        """Find the values that the config, or else the task, suggests to an architecture."""
        if self.request.division == "fixed":
            return None
        task = prepared.configured
        plain_label = write(task.name, changed_values(task.plugin))  # which omits any defaults
        tuned = self.request.tuned
        in_config = Suggestions(tuned.get(task.label) or tuned.get(plain_label, {}))
        values = in_config.most_specific_for(spec)
        if values is None:
            return prepared.suggestions.merged_for(spec)
        return values

    def labels(self, prepared: PreparedTask, architecture: str) -> Labels:
        """Label a row of a task's table with all that the task declares."""
        return Labels(
            task=prepared.configured.label,
            architecture=architecture,
            family=architecture,
            preset=prepared.preset,
            overrides=prepared.overrides,
            aligned=prepared.task.aligned,
            published=prepared.published(),
            headline=prepared.headline,
            suite=self._suite_of(prepared),
            examples=prepared.undeclared_hash,
        )

    def cells(self, pairings: Sequence[Pairing], seeds: Sequence[int] | None = None) -> list[Cell]:
        """Give each pairing its seeds, and keep this shard's share of the cells."""
        pairings = with_traces_to_follow(pairings, tasks_are_named=bool(self.tasks))
        warn_of_idle_keys(pairings)
        pairings = within_division(pairings, self.request.division, self._named)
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

    def _spec_of(self, architecture: object) -> Spec:
        return spec_of(self.registry.architectures, architecture)

    def _with_division(self, pairing: Pairing, spec: Spec, suggestions: Values | None) -> Pairing:
        """Work out the division, from whether it trains as `tune` or its spec alone would."""
        if pairing.recipe.traces != "none":
            return pairing.with_labels(division="open", division_note=in_words(pairing.recipe))

        table = self.registry.architectures
        if isinstance(suggestions, Tuned):
            as_tuned = choose(table, Spec(spec.name), suggestions)
            if _trains_as(pairing, as_tuned):
                note = f"{suggestions.trials} trials for each task"
                return pairing.with_labels(division="tuned", division_note=note)

        if self._is_alike_on_all_tasks(pairing.prepared, spec):
            with suppress(InputError):  # it may need a value that only the task suggests
                if _trains_as(pairing, choose(table, spec)):
                    return pairing.with_labels(division="fixed")
        return pairing.with_labels(division="open", division_note=BY_HAND)

    def _is_alike_on_all_tasks(self, prepared: PreparedTask, spec: Spec) -> bool:
        """Tell whether a spec has no values that the config or the task gave for one task."""
        if not spec.values or spec.label in [named.label for named in self._named]:
            return True
        own = [*self._named_by_task.get(prepared.configured.label, [])]
        own += [parse(text) for text in (prepared.task.aligned, prepared.task.reference) if text]
        return spec.label not in [other.label for other in own]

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

    def _suite_of(self, prepared: PreparedTask) -> StoredSuite | None:
        """Find the suite in whose mean the task counts: the one that was asked for, or else any."""
        suites = list(self.registry.suites.values())
        if self.suite:
            suites.insert(0, self.suite)
        for suite in suites:
            # A user's task that only shares its name with a built-in is not in that one's suite.
            if suite.name in self.registry.built_in_suites and not is_built_in(prepared.task):
                continue
            weights = {parse(spec).label: weight for spec, weight in suite.weights.items()}
            if prepared.configured.label in weights:
                return StoredSuite(name=suite.name, weights=weights)
        return None

    def _shortest_form(self, prepared: PreparedTask, spec: str) -> Pairing:
        """Use the bare name if it means the same network, so that `run` and `matrix` agree."""
        in_full = self.pairing(prepared, spec)
        if needs_parameters(type(in_full.architecture.plugin)):
            return in_full
        bare = self.pairing(prepared, in_full.architecture.name)
        return _twin_of(in_full, [bare]) or in_full

    def _is_aligned(self, pairing: Pairing) -> bool:
        """Tell whether it has the name, and every value, that the task's `aligned` spec gives."""
        if not pairing.prepared.task.aligned or pairing.mixture or pairing.stored:
            return False
        spec = self._spec_of(pairing.prepared.task.aligned)
        if spec.name != pairing.architecture.name:
            return False
        wanted = self.pairing(pairing.prepared, spec).architecture.parameters
        actual = pairing.architecture.parameters
        stated = [key for key in wanted if normal_key(key) in spec.values]
        return all(actual[key] == wanted[key] for key in stated)


def own_learning_rate(architecture: Architecture, recipe: Recipe) -> float | None:
    """Give the rate that an architecture declares for the recipe's optimiser, if any."""
    if recipe.optimiser == "muon" and architecture.muon_lr:
        return architecture.muon_lr
    return architecture.default_lr


def _learning_rate(
    architecture: ConfiguredPlugin[Architecture], prepared: PreparedTask, task_lr: float | None
) -> float:
    """Take the first rate there is: the spec's, the user's, the task's, the architecture's."""
    own_lr = own_learning_rate(architecture.plugin, prepared.recipe)
    lr: float = architecture.lr or prepared.overrides.get("lr") or task_lr or own_lr or Recipe.lr
    return lr


def _trains_as(pairing: Pairing, other: ConfiguredPlugin[Architecture]) -> bool:
    """Tell whether a pairing has the parameters and the rate that `other` has on any task."""
    same_parameters = pairing.architecture.parameters == other.parameters
    return same_parameters and pairing.recipe.lr == _learning_rate(other, pairing.prepared, None)


def _started_from(stored: StoredWeights, pairing: Pairing) -> Pairing:
    """Give a pairing stored weights, which put it in the open division."""
    note = STORED_WEIGHTS
    if pairing.recipe.traces != "none":
        note += f", and {pairing.labels.division_note}"
    return replace(pairing, stored=stored).with_labels(division="open", division_note=note)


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


def _labelled_as_instance(
    architecture: ConfiguredPlugin[Architecture], suggested: dict[str, object]
) -> ConfiguredPlugin[Architecture]:
    """Show in its label where an instance overrides a suggestion, even with a default value."""
    shown = changed_values(architecture.plugin)
    for key, value in architecture.parameters.items():
        if key in suggested and as_json(suggested[key]) != value:
            shown[key] = value
    return replace(architecture, label=write(architecture.name, shown))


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
