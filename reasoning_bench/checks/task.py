"""Checking one task: its problems, then its declarations, then its worth as a benchmark."""

from collections.abc import Iterator

from reasoning_bench.checks.findings import Finding, fault
from reasoning_bench.checks.shrinking import FaultFinder, shrink_example
from reasoning_bench.checks.task_faults import (
    find_ambiguous_answer,
    find_constant_answer,
    find_solver_disagreement,
    find_unrepeatable_data,
)
from reasoning_bench.checks.task_form import find_malformed_data
from reasoning_bench.checks.task_judge import find_faulty_judge
from reasoning_bench.checks.task_order import find_order_dependence
from reasoning_bench.checks.task_shifts import find_faulty_shifts
from reasoning_bench.checks.task_traces import find_faulty_trace
from reasoning_bench.checks.task_warnings import find_warnings
from reasoning_bench.contracts.recipe import PRESETS
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import draw_split
from reasoning_bench.errors import InputError, blamed_on, describe
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.plugins.configured import ConfiguredPlugin

# Each stage takes for granted what the stages before it have shown.
STAGES: list[list[FaultFinder]] = [
    [find_malformed_data],
    [find_unrepeatable_data],
    [find_faulty_judge],
    [find_solver_disagreement, find_faulty_trace],
    [find_order_dependence, find_ambiguous_answer],
]
HARDER_PROBLEMS = 100  # drawn from each harder split


def check_task(configured: ConfiguredPlugin[Task], planner: Planner) -> list[Finding]:
    """List a task's faults, or if it has none, its warnings and notes."""
    findings = []
    try:
        # One by one, so that an exception keeps what was found before it.
        for finding in _findings(configured, planner):
            findings.append(finding)
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else describe(error)
        findings.append(fault("declaration", message, "see the method or attribute that is named"))
    return findings


def _findings(configured: ConfiguredPlugin[Task], planner: Planner) -> Iterator[Finding]:
    task = configured.plugin
    for stage in STAGES:
        faults = _run_stage(task, stage)
        if faults:
            yield from faults
            return

    # Its example is not shrunk, as nearly any task has one answer once it is small enough.
    constant = find_constant_answer(task)
    if constant is not None:
        yield constant
        return

    prepared = {preset: _prepare(configured, preset, planner) for preset in PRESETS}
    _try_harder_splits(prepared["full"])
    faults = list(find_faulty_shifts(prepared["full"]))
    yield from faults or find_warnings(task, prepared["quick"].recipe)


def _run_stage(task: Task, stage: list[FaultFinder]) -> list[Finding]:
    faults = []
    for find_fault in stage:
        finding = find_fault(task)
        if finding is not None:
            faults.append(shrink_example(task, find_fault, finding))
    return faults


def _prepare(configured: ConfiguredPlugin[Task], preset: str, planner: Planner) -> PreparedTask:
    """Plan as a run would, which raises if a recipe, a hint or an architecture's spec is wrong."""
    prepared = PreparedTask(configured, preset, {}, harder=False)
    suggested = prepared.suggestions.specs
    with blamed_on("its aligned, reference or suggested architectures"):
        planner.pairings(prepared, suggested, named=[])
    return prepared


def _try_harder_splits(prepared: PreparedTask) -> None:
    """Draw a little of each harder split, which raises if it does not fit the task."""
    for name, harder in prepared.task.harder().items():
        with blamed_on(f"its harder split {name!r}"):
            split = prepared.compatible(harder)
            count = min(HARDER_PROBLEMS, len(split.examples))  # large problems have few examples
            draw_split(split.task, name, count, 0, [])
