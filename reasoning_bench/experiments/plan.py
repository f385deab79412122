"""Planning: which cells a request asks for, and the identity of each."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.experiments.request import Request
from reasoning_bench.experiments.subject import Subject, digest
from reasoning_bench.plugins.choice import Choice, changed_values, choose, spec_of
from reasoning_bench.plugins.code import fingerprint
from reasoning_bench.plugins.registry import Registry, needs_parameters
from reasoning_bench.plugins.sources import Parcel
from reasoning_bench.plugins.specs import Spec, normal_key
from reasoning_bench.store.record import Figure, Record
from reasoning_bench.training.jobs import TRAINING_VERSION

RUN_DEFAULTS = ("mlp", "gnn-min", "gnn-max", "gnn-sum")
MOST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Pairing:
    """A task, an architecture and a recipe: a cell but for its seed."""

    subject: Subject
    choice: Choice[Architecture]
    recipe: Recipe
    tuned: bool
    reference: str = ""
    is_aligned: bool = False

    @cached_property
    def parcel(self) -> Parcel:
        return Parcel.pack(self.choice.plugin)

    @cached_property
    def variant(self) -> str:
        task, architecture = self.subject.choice, self.choice
        recipe = {key: value for key, value in asdict(self.recipe).items() if key != "harder_size"}
        return digest(
            TRAINING_VERSION,
            (task.name, task.plugin.version, task.parameters, self.subject.flavour),
            (architecture.name, architecture.parameters, fingerprint(type(architecture.plugin))),
            recipe,
        )

    @cached_property
    def description(self) -> dict[str, object]:
        """The fields of a record that the plan decides, and that leave its identity alone."""
        task = self.subject.task
        with blamed_on(f"the published figures of task {task.name!r}"):
            published = (
                [] if changed_values(task) else [Figure(**asdict(x)) for x in task.published]
            )
        return {
            "task": self.subject.choice.label,
            "architecture": self.choice.label,
            "family": self.choice.plugin.family or self.choice.name,
            "tuned": self.tuned,
            "preset": self.subject.preset,
            "reference": self.reference,
            "aligned": task.aligned,
            "is_aligned": self.is_aligned,
            "published": published,
        }

    def with_recipe(self, **changes: Any) -> "Pairing":
        return replace(self, recipe=replace(self.recipe, **changes))


@dataclass(frozen=True, eq=False)
class Cell:
    pairing: Pairing
    seed: int

    @property
    def title(self) -> str:
        pairing = self.pairing
        size = pairing.recipe.train_size
        samples = "" if size == pairing.subject.recipe.train_size else f", {size:,} samples"
        return f"{pairing.subject.choice.label} / {pairing.choice.label}, seed {self.seed}{samples}"

    def names(self) -> dict[str, Any]:
        return {
            "task": self.pairing.subject.choice.label,
            "architecture": self.pairing.choice.label,
            "seed": self.seed,
            "train_size": self.pairing.recipe.train_size,
        }

    @cached_property
    def data_key(self) -> str:
        """A hash of all that decides the data, known without drawing it."""
        recipe, source = self.pairing.recipe, self.pairing.subject.source
        sizes = recipe.train_size, recipe.validation_size, recipe.test_size, recipe.overlap
        return digest(TRAINING_VERSION, source, sizes, self.seed)

    def split_keys(self) -> dict[str, str]:
        """The same for each harder split."""
        size, harder = self.pairing.recipe.harder_size, self.pairing.subject.harder
        return {name: digest(split.source, size, self.seed) for name, split in harder.items()}

    def record(self, data: str) -> Record:
        """The cell before training, given the hash of its data."""
        pairing, task = self.pairing, self.pairing.subject.choice
        fields = {
            "identity": digest(pairing.variant, self.seed, data),
            "variant": pairing.variant,
            "data": data,
            "task_name": task.name,
            "task_version": str(task.plugin.version),
            "task_parameters": task.parameters,
            "architecture_name": pairing.choice.name,
            "architecture_parameters": pairing.choice.parameters,
            "recipe": asdict(pairing.recipe),
            "seed": self.seed,
        }
        return Record.model_validate(fields | pairing.description)


class Planner:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.registry = Registry(request.plugins)
        # Parsed first, so that a class handed in is registered before anything refers to its name.
        self.named = [spec_of(self.registry.architectures, one) for one in request.architectures]
        self._paired: dict[str, list[Spec]] = {}
        for task, named in request.pairings.items():
            own = self._paired.setdefault(choose(self.registry.tasks, task).label, [])
            own += [spec_of(self.registry.architectures, one) for one in named]
        for spec in chain(self.named, *self._paired.values()):
            self.registry.architectures.find(spec.name)

    def named_for(self, subject: Subject) -> list[Spec]:
        return self._paired.get(subject.choice.label, self.named)

    def every_architecture(self) -> list[str]:
        entries = self.registry.architectures.entries
        return [name for name, entry in entries.items() if not needs_parameters(entry.cls)]

    def subjects(self, harder: bool = True) -> list[Subject]:
        """The tasks that were named, or else all that need no parameters."""
        request, shelf = self.request, self.registry.tasks
        every = [name for name, entry in shelf.entries.items() if not needs_parameters(entry.cls)]
        choices = {one.label: one for one in (choose(shelf, x) for x in request.tasks or every)}
        tests = [choose(shelf, test) for test in request.tests] if harder else []
        names = {choice.name for choice in choices.values()}
        return [
            Subject(
                choice,
                request.preset,
                request.recipe,
                # A test goes to the tasks of its own name, or to all if there is none.
                [test for test in tests if test.name == choice.name or test.name not in names],
                harder,
            )
            for choice in choices.values()
        ]

    def pairing(self, subject: Subject, given: object) -> Pairing:
        """Of the learning rates, the spec's wins; then the user's, the task's and the default."""
        spec = spec_of(self.registry.architectures, given)
        known = subject.suggested(spec)
        suggested = dict(known or {})
        if subject.user_lr:
            suggested.pop("lr", None)
        choice = choose(self.registry.architectures, spec, suggested)
        rates = (choice.lr, subject.user_lr, subject.task_lr, choice.plugin.default_lr)
        recipe = replace(subject.recipe, lr=next(filter(None, rates), subject.recipe.lr))
        return Pairing(subject, choice, recipe, known is not None or "lr" in spec.values)

    def pairings(
        self,
        subject: Subject,
        defaults: Iterable[object],
        named: Sequence[object] | None = None,
        reference: object = None,
    ) -> list[Pairing]:
        """The reference and the named architectures, or else `defaults` and the aligned one."""
        named = self.named_for(subject) if named is None else named
        chosen = [self.pairing(subject, one) for one in named or defaults]
        pairings = list({pairing.choice.label: pairing for pairing in chosen}.values())

        def include(given: object, place: int) -> Pairing:
            wanted = self.pairing(subject, given)
            twins = [one for one in pairings if one.variant == wanted.variant]
            if not twins:
                pairings.insert(place, wanted)
            return min(
                twins, key=lambda one: one.choice.label != wanted.choice.label, default=wanted
            )

        if subject.task.aligned and not named:
            with blamed_on(f"the aligned architecture of task {subject.choice.name!r}"):
                include(self._shortest(subject, subject.task.aligned), len(pairings))
        first = include(reference or self.request.reference or subject.task.reference, 0)
        pairings.sort(key=lambda one: one is not first)
        label = first.choice.label
        return [replace(one, reference=label, is_aligned=self.is_aligned(one)) for one in pairings]

    def _shortest(self, subject: Subject, spec: str) -> str:
        """The bare name where that is the same network, so that `run` calls it as `matrix` does."""
        full = self.pairing(subject, spec)
        if (name := full.choice.name) not in self.every_architecture():
            return spec
        return name if self.pairing(subject, name).variant == full.variant else spec

    def is_aligned(self, pairing: Pairing) -> bool:
        """Whether it has the name, and every value, that the task's `aligned` spec gives."""
        if not (aligned := pairing.subject.task.aligned):
            return False
        spec = spec_of(self.registry.architectures, aligned)
        if spec.name != pairing.choice.name:
            return False
        wanted = self.pairing(pairing.subject, spec).choice.parameters
        actual = pairing.choice.parameters
        return all(actual[key] == wanted[key] for key in wanted if normal_key(key) in spec.values)

    def cells(self, pairings: Sequence[Pairing], seeds: Sequence[int] | None = None) -> list[Cell]:
        """This shard's cells. Its share depends on the plan alone."""
        seeds = seeds or self.request.seed_list
        if (count := len(pairings) * len(seeds)) > MOST_CELLS:
            raise InputError(f"this asks for {count:,} cells; the limit is {MOST_CELLS:,}")
        index, shards = self.request.shard
        cells = [Cell(pairing, seed) for pairing in pairings for seed in seeds]
        return cells[(index - 1) % shards :: shards]
