"""A cell as `--json` and trackers show it. Keys are only ever added, whatever the stored format."""

from typing import Any

from reasoning_bench.store.evaluation import ORDINARY
from reasoning_bench.store.paths import absolute_paths
from reasoning_bench.store.record import Record


def cell_json(record: Record) -> dict[str, Any]:
    """Describe a cell with the keys that docs/format.md lists."""
    record = record.model_copy(deep=True)  # cells share parts, and a tracker may change its copy
    spec = record.spec
    root = record.path.parent.parent.parent  # the file is in cells/TASK/
    labels = record.labels
    return {
        "task": labels.task,
        "architecture": labels.architecture,
        "seed": spec.seed,
        "status": record.status,
        "reason": record.reason,
        "device": record.machine.device,
        "parameters": record.parameters,
        "seconds": record.seconds,
        "task_parameters": absolute_paths(spec.task.parameters, root),
        "architecture_parameters": spec.architecture.parameters,
        "recipe": spec.recipe,
        "tuned": labels.tuned,
        "division": labels.division,
        "division_note": labels.division_note,
        "shared": None if spec.mixture is None else spec.mixture.tasks,
        "init": None if spec.start is None else spec.start.model_dump(),
        "identity": record.identity,
        **_training_json(record),
        "headline": labels.headline,
        "elsewhere": record.elsewhere,
        "suggested": labels.suggested,
        "ablated": labels.ablated,
        "searched": labels.searched,
        "train_size": spec.recipe["train_size"],
        "reused": record.reused,
        **_scores_json(record),
        "learnt": record.learnt,
        "first_failure": record.first_failure,
        "notes": _notes(record),
        "improving": record.still_improving,
        "path": str(record.path),
    }


def _training_json(record: Record) -> dict[str, Any]:
    training = record.training
    if training is None:
        unknown = dict.fromkeys(["optimiser", "captured", "tf32"])
        return {"extra_loss": False, **unknown, "kernels": {}}
    return {
        "extra_loss": training.extra_loss,
        "optimiser": training.optimiser,
        "captured": training.captured,
        "tf32": training.tf32,
        "kernels": training.kernels,
    }


def _scores_json(record: Record) -> dict[str, Any]:
    baselines = {}
    metrics: dict[str, dict[str, object]] = {}
    unscored = {}
    for name, evaluation in record.evaluations.items():
        baselines[name] = evaluation.baseline
        if evaluation.accuracy is None:
            unscored[name] = {"status": evaluation.status, "reason": evaluation.reason}
        else:
            metrics[name] = {"exact": evaluation.exact, "outputs": evaluation.outputs}
            if evaluation.traces:
                metrics[name]["traces"] = evaluation.traces
            if evaluation.metric:
                metrics[name]["metric"] = evaluation.metric
            if evaluation.unusable:
                metrics[name]["unusable"] = evaluation.unusable
    return {
        "baseline": baselines.get("test"),
        "baselines": baselines,
        "accuracy": {name: record.accuracy(name) for name in (*ORDINARY, *record.evaluations)},
        "metrics": metrics,
        "unscored": unscored,
    }


def _notes(record: Record) -> list[str]:
    notes = list(record.training_notes)
    for evaluation in record.evaluations.values():
        notes += evaluation.notes
    return notes
