"""Running the checks on the plugins that a user names."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from reasoning_bench.checks import architecture, task_faults
from reasoning_bench.checks.findings import Finding, Findings
from reasoning_bench.checks.task_warnings import warnings
from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.recipe import PRESETS
from reasoning_bench.contracts.task import Task
from reasoning_bench.data.draw import draw_split
from reasoning_bench.errors import InputError, blamed_on, describe
from reasoning_bench.planning.planner import Planner
from reasoning_bench.planning.prepared_task import PreparedTask
from reasoning_bench.planning.request import Request
from reasoning_bench.plugins.configured import ConfiguredPlugin, choose
from reasoning_bench.plugins.registry import PluginTable, needs_parameters
from reasoning_bench.specs import syntax


def check(*plugins: Any, files: Iterable[str | Path] = ()) -> Findings:
    """Check tasks and architectures, given as classes, instances or specs; or all those in `files`.

    Raises AssertionError if any has a fault, so that a bare call makes a test.
    """
    planner = Planner(Request(plugins=[files] if isinstance(files, str | Path) else list(files)))

    def is_architecture(plugin: Any) -> bool:
        if isinstance(plugin, str):
            return syntax.parse(plugin).name in planner.registry.architectures.entries
        return issubclass(plugin if isinstance(plugin, type) else type(plugin), Architecture)

    tasks = [one for one in plugins if not is_architecture(one)]
    findings = run_checks(planner, tasks, [one for one in plugins if is_architecture(one)])
    if not findings.ok:
        raise AssertionError(f"\n{findings}")
    return findings


def run_checks(planner: Planner, tasks: Sequence[Any], architectures: Sequence[Any]) -> Findings:
    """Those that are named; or else those that the request's plugins register; or else all."""
    registry, findings = planner.registry, Findings()
    if not (tasks or architectures):
        origins = {str(one) for one in planner.request.plugins}
        tasks, architectures = (
            _from(registry.tasks, origins),
            _from(registry.architectures, origins),
        )
        for name, error in {} if origins else registry.broken.items():
            findings.plugins[f"plugin {name}"] = [
                Finding("fault", "load", error, "it fails on import")
            ]
    networks = [choose(registry.architectures, one) for one in architectures]
    for task in [choose(registry.tasks, one) for one in tasks]:
        findings.plugins[f"task {task.label}"] = list(_task_findings(planner, task))
    for network in networks:
        findings.plugins[f"architecture {network.label}"] = architecture.findings(network.plugin)
    if not findings.plugins:
        raise InputError(
            "there is nothing to check; name a --task or an --arch, with its parameters"
        )
    return findings


def _from(table: PluginTable[Any], origins: set[str]) -> list[str]:
    entries = [one for one in table.entries.values() if not origins or one.origin in origins]
    return [one.name for one in entries if not needs_parameters(one.cls)]


def _task_findings(planner: Planner, choice: ConfiguredPlugin[Task]) -> Iterator[Finding]:
    task = choice.plugin
    try:
        # Each stage takes for granted what the stages before it have shown.
        for stage in (
            [task_faults.malformed],
            [task_faults.unrepeatable],
            [task_faults.unlike_solver],
            [task_faults.order_dependent, task_faults.ambiguous],
        ):
            if found := [
                task_faults.shrunk(task, fault, one) for fault in stage if (one := fault(task))
            ]:
                yield from found
                return
        for preset in PRESETS:
            prepared = PreparedTask(choice, preset, {}, harder=False)
            with blamed_on("its aligned, reference or suggested architectures"):
                planner.pairings(prepared, [spec for spec, _ in prepared.suggestions], named=[])
        for name, harder in task.harder().items():
            with blamed_on(f"its harder split {name!r}"):
                draw_split(prepared.compatible(harder).task, name, 100, 0, [])
        yield from warnings(PreparedTask(choice, "quick", {}, harder=False))
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else describe(error)
        yield Finding("fault", "declaration", message, "see the method or attribute that is named")
