"""Pairing one task with one architecture: its values, its weights, its labels and its division."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.contracts.suite import Suite
from reasoning_bench.contracts.tuned import Tuned
from reasoning_bench.errors import InputError
from reasoning_bench.planning.cells import Pairing
from reasoning_bench.planning.mixtures import as_shared
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.planning.stored_network import StoredNetwork
from reasoning_bench.planning.suggestions import Suggestions, Values
from reasoning_bench.planning.trace_keys import in_words, without_idle_keys
from reasoning_bench.plugins.configured import (
    ConfiguredPlugin,
    changed_values,
    choose,
    is_built_in,
    spec_of,
)
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.docstrings import summary_of
from reasoning_bench.specs.parameters import as_json
from reasoning_bench.specs.syntax import Spec, normal_key, parse, write
from reasoning_bench.store.labels import BY_HAND, STORED_WEIGHTS, Labels, StoredSuite
from reasoning_bench.store.spec import Frozen
from reasoning_bench.training.start import StoredWeights


class Pairer:
    """Makes pairings as a request asks.

    Attributes:
        named: The architectures that the user named for all tasks.
        init: The network of `--init`, if there is one.
    """

    def __init__(self, request: Request, registry: Registry, suite: Suite | None) -> None:
        self.request = request
        self.registry = registry
        self.suite = suite

        # Parsed first, so that a class handed in is registered before anything refers to its name.
        self.named = [self._spec_of(given) for given in request.architectures]
        self._named_by_task: dict[str, list[Spec]] = {}
        for task, architectures in request.pairings.items():
            label = choose(self.registry.tasks, task).label
            self._named_by_task.setdefault(label, []).extend(map(self._spec_of, architectures))
        all_named = list(chain(self.named, *self._named_by_task.values()))
        for spec in all_named:
            if not self.registry.is_trained(spec.name):
                self.registry.architectures.find(spec.name)  # an unknown name is an error now

        self.init = None if request.init is None else StoredNetwork(request.init, self.registry)
        if self.init is not None:
            name = self.init.architecture.name
            if not all_named:
                self.named = [Spec(name, label=name)]
            elif all(spec.name != name for spec in all_named):
                raise InputError(
                    f"--init has the weights of {name}; name that, or leave --arch out"
                )

    def named_for(self, prepared: PreparedTask) -> list[Spec]:
        """List the architectures that the user named for this task."""
        return self._named_by_task.get(prepared.configured.label, self.named)

    def pairing(self, prepared: PreparedTask, given: object) -> Pairing:
        """Pair a task with one architecture, which takes the values that the task suggests."""
        spec = self._spec_of(given)
        if not self.registry.is_trained(spec.name):
            return self._pairing(prepared, spec, self.suggestions(prepared, spec))
        network = StoredNetwork(spec.name, self.registry)
        pairing = self._pairing(prepared, network.completed(spec), None)
        stored = network.weights_for(prepared, "all")
        return _started_from(stored, pairing).renamed(spec.label)

    def as_requested(self, prepared: PreparedTask, given: object) -> Pairing:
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

    def from_nothing(self, prepared: PreparedTask, spec: Spec) -> Pairing:
        """Pair a task with the network of `--init`, but with new weights."""
        assert self.init is not None
        spec = self.init.completed(spec)
        suggested = {} if self.request.shared else self.suggestions(prepared, spec) or {}
        only_the_rate = {"lr": suggested["lr"]} if "lr" in suggested else None
        return self._pairing(prepared, spec, only_the_rate, is_fixed=self.request.shared)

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
            about=prepared.about.model_copy(),
            examples=prepared.undeclared_hash,
        )

    def _spec_of(self, architecture: object) -> Spec:
        return spec_of(self.registry.architectures, architecture)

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
        labels.about.architecture = summary_of(type(architecture.plugin))
        labels.tuned = suggestions is not None or "lr" in spec.values
        labels.suggested = taken
        recipe = replace(prepared.recipe, lr=lr, **architecture.trace_keys)
        pairing = Pairing(prepared, architecture, without_idle_keys(recipe), labels)
        return self._with_division(pairing, spec, suggestions)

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
        if not spec.values or spec.label in [named.label for named in self.named]:
            return True
        own = [*self._named_by_task.get(prepared.configured.label, [])]
        own += [parse(text) for text in (prepared.task.aligned, prepared.task.reference) if text]
        return spec.label not in [other.label for other in own]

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


def _labelled_as_instance(
    architecture: ConfiguredPlugin[Architecture], suggested: dict[str, object]
) -> ConfiguredPlugin[Architecture]:
    """Show in its label where an instance overrides a suggestion, even with a default value."""
    shown = changed_values(architecture.plugin)
    for key, value in architecture.parameters.items():
        if key in suggested and as_json(suggested[key]) != value:
            shown[key] = value
    return replace(architecture, label=write(architecture.name, shown))
