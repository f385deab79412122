"""Any algorithm of dm-clrs as a task, with that library's own samplers, outputs and hints."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np

import reasoning_bench as rb

from ._probes import Probe, arguments_of, library, problem_of
from ._steps import State, after_the_start, step_by_step

Algorithm = Literal[
    "activity_selector",
    "articulation_points",
    "bellman_ford",
    "bfs",
    "binary_search",
    "bridges",
    "bubble_sort",
    "dag_shortest_paths",
    "dfs",
    "dijkstra",
    "find_maximum_subarray_kadane",
    "floyd_warshall",
    "graham_scan",
    "heapsort",
    "insertion_sort",
    "jarvis_march",
    "kmp_matcher",
    "lcs_length",
    "matrix_chain_order",
    "minimum",
    "mst_kruskal",
    "mst_prim",
    "naive_string_matcher",
    "optimal_bst",
    "quickselect",
    "quicksort",
    "segments_intersect",
    "strongly_connected_components",
    "task_scheduling",
    "topological_sort",
]

# How dm-clrs's own training departs from its samplers' defaults.
DENSITIES = tuple(step / 10 for step in range(1, 10))
AT_HALF_THE_DENSITY = ("articulation_points", "bridges", "mst_kruskal")
LONGEST_NEEDLE = 8


@dataclass(frozen=True)
class DmClrs(rb.Task):
    """One of the 30 algorithms of dm-clrs, as in dm-clrs:algorithm=heapsort. It needs that library.

    Args:
        algorithm: Its name in dm-clrs.
        sizes: The lengths that the sampler is asked for, from which each training problem draws
            one. Validation and `test` take the largest, and `more-objects` four times that. A
            string matcher always takes five quarters of the largest.
        varied: Whether the density of a graph and the length of a needle vary, as in dm-clrs's
            training. In `more-objects`, as in its test set, they do not.
    """

    name = "dm-clrs"
    aligned = "triples"
    reference = "gnn-recurrent"
    headline = "more-objects"
    problems_per_draw = 4
    problems_per_plan = 4  # one convex hull of 64 points takes seconds to draw

    algorithm: Algorithm
    sizes: tuple[Annotated[int, rb.Range(4, 256)], ...] = (4, 7, 11, 13, 16)
    varied: bool = True

    def __post_init__(self) -> None:
        if not self.sizes:
            raise rb.InputError("sizes needs at least one value")

    def answer(self) -> dict[str, rb.Answer]:
        """Ask for each of the algorithm's outputs, under its own name."""
        return {probe.name: probe.kind() for probe in self._probes("output")}

    def trace_kinds(self) -> dict[str, rb.Answer]:
        """Follow each of the algorithm's hints, under its own name."""
        return {probe.name: probe.kind() for probe in self._probes("hint")}

    def sample(self, rng: np.random.Generator, count: int) -> tuple[rb.Problems, dict[str, Any]]:
        """Have dm-clrs draw and answer problems, one at a time so that their hints are let go."""
        drawn = []
        answers: dict[str, list[object]] = {probe.name: [] for probe in self._probes("output")}
        for _ in range(count):
            feedback = self._draw(rng)
            inputs = {point.name: point.data[0] for point in feedback.features.inputs}
            drawn.append(problem_of(inputs, self._probes("input")))
            outputs = {point.name: point.data[0] for point in feedback.outputs}
            for probe in self._probes("output"):
                answers[probe.name].append(probe.in_our_form(outputs[probe.name]))

        parts = {}
        for name, first in vars(drawn[0]).items():
            if first is not None:
                parts[name] = [getattr(problem, name) for problem in drawn]
        return rb.Problems.from_lists(**parts), answers

    def trace(self, problem: rb.Problem) -> Iterator[State]:
        """Run dm-clrs's algorithm again. Its first hints show only the start, and are left out."""
        run = getattr(library().algorithms, self.algorithm)
        _, recorded = run(*arguments_of(self.algorithm, problem, self._probes("input")))
        hints = {}
        for probe in self._probes("hint"):
            data = recorded["hint"][probe.location][probe.name]["data"]  # [steps, ...]
            hints[probe.name] = probe.in_our_form(data)
        return after_the_start(step_by_step(hints))

    def hints(self) -> rb.Hints:
        """Name the columns as dm-clrs names its inputs, and leave their numbers unscaled."""
        inputs = self._probes("input")
        return rb.Hints(
            [probe.column() for probe in inputs if probe.location == "node"],
            edge_columns=[probe.column() for probe in inputs if probe.name == "A"],
            context_columns=[probe.column() for probe in inputs if probe.location == "graph"],
            ordered=True,
        )

    def held_out(self) -> Self:
        """Validate and test on the largest training size."""
        return self.resized(max(self.sizes))

    def resized(self, objects: int) -> Self:
        """Ask the sampler for one length."""
        return replace(self, sizes=(objects,))

    def harder(self) -> dict[str, rb.Task]:
        """Score on four times the largest training size, with the sampler's defaults."""
        return {"more-objects": replace(self, sizes=(4 * max(self.sizes),), varied=False)}

    def shifts(self) -> dict[str, None]:
        """Have none, as dm-clrs keeps every state of a problem, which at ten times is too many."""
        return {"most-objects": None}

    def recipe(self, preset: str) -> dict[str, object]:
        """Take the optimiser and the steps of the tasks of `clrs`, with fewer problems to draw."""
        if preset == "smoke":
            sizes = {"train_size": 32, "validation_size": 8, "test_size": 8, "harder_size": 2}
            return {"optimiser": "muon", "batch_size": 8, "steps": 10, **sizes}
        sizes = {"train_size": 20_000, "validation_size": 256, "test_size": 256, "harder_size": 32}
        steps = 4_000 if preset == "quick" else 20_000
        return {"optimiser": "muon", "batch_size": 16, "steps": steps, "validations": 4, **sizes}

    def _draw(self, rng: np.random.Generator) -> Any:
        """Draw one problem, with its outputs and its hints."""
        options: dict[str, object] = {"length": int(rng.choice(self.sizes))}
        if self.algorithm.endswith("matcher"):
            options["length"] = max(self.sizes) * 5 // 4
            if self.varied:
                options["length_needle"] = -min(LONGEST_NEEDLE, max(self.sizes) // 2)
        if self.varied and "A" in library().SPECS[self.algorithm]:
            share = 0.5 if self.algorithm in AT_HALF_THE_DENSITY else 1
            options["p"] = [share * density for density in DENSITIES]
        seed = int(rng.integers(2**32))
        sampler, _ = library().build_sampler(self.algorithm, 1, seed=seed, **options)
        return sampler.next()

    def _probes(self, stage: str) -> list[Probe]:
        return [probe for probe in self._all_probes if probe.stage == stage]

    @cached_property
    def _all_probes(self) -> list[Probe]:
        """Describe the algorithm's probes. Only an example shows how many categories one has."""
        example = DmClrs(self.algorithm, sizes=(8,))._draw(np.random.default_rng(0))
        points = [*example.features.inputs, *example.outputs, *example.features.hints]
        last_axes = {point.name: point.data.shape[-1] for point in points}
        spec = library().SPECS[self.algorithm]
        probes = []
        for name, (stage, location, type_name) in spec.items():
            probes.append(Probe(name, stage, location, type_name, last_axes[name]))
        return probes


@rb.hookimpl
def register_tasks() -> list[type[rb.Task]]:
    """Register `dm-clrs`."""
    return [DmClrs]
