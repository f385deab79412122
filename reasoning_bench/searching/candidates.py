"""The candidates of a search: which architectures take part, and the values that each may try."""

from dataclasses import replace

from reasoning_bench.errors import blamed_on
from reasoning_bench.planning.pairer import own_learning_rate
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.searching.trials import Candidate
from reasoning_bench.specs.parameters import as_json
from reasoning_bench.specs.syntax import Spec, parse

LEARNING_RATES = (1e-3, 3e-3, 1e-2, 2e-2)
FIRST_LEARNING_RATE = 1e-2  # for the first trial of an architecture that has no default


def candidates_for(planner: Planner, prepared: PreparedTask) -> list[Candidate]:
    """Make candidates of the named architectures, or else of the default ones."""
    registry = planner.registry
    specs = planner.pairer.named_for(prepared) or _default_specs(registry)
    return [candidate_for(registry, spec, prepared) for spec in specs]


def _default_specs(registry: Registry) -> list[Spec]:
    """List the default architectures, except those of the families that a search leaves out."""
    specs = []
    for text in registry.architectures.defaults():
        spec = parse(text)
        family = registry.architectures.find(spec.name).cls.family
        if family not in registry.defaults.unsearched_families:
            specs.append(spec)
    return specs


def candidate_for(registry: Registry, spec: Spec, prepared: PreparedTask) -> Candidate:
    """Give an architecture its space. The values of its spec, and a rate of the user's, stay."""
    configured = choose(registry.architectures, spec)
    user_lr = prepared.overrides.get("lr")
    first_lr = own_learning_rate(configured.plugin, prepared.recipe) or FIRST_LEARNING_RATE
    with blamed_on(f"the search space of architecture {spec.name!r}"):
        declared: dict[str, list[object]] = {}
        for key, values in configured.plugin.space().items():
            declared[key] = as_json(list(values))
        if "lr" not in declared:
            rates = {user_lr} if user_lr else {*LEARNING_RATES, first_lr}
            declared["lr"] = [*sorted(rates)]

        space = {}
        for key, options in declared.items():
            if options and key not in spec.values:
                space[key] = options

        # A value that the architecture refuses should be an error before any trial.
        for key, options in space.items():
            for option in options:
                choose(registry.architectures, replace(spec, values={**spec.values, key: option}))

    return Candidate(spec, space, defaults={"lr": first_lr, **configured.parameters})
