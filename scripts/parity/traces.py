"""Hold traces against the hints of dm-clrs, and train on each of its 30 algorithms for a few steps.

python scripts/parity/traces.py
"""

import sys
import tempfile
from typing import get_args

import clrs
import numpy as np
from reasoning_bench.tasks.dm_clrs import Algorithm, DmClrs

import reasoning_bench as rb
from reasoning_bench.data.traces import traces_of

PROBLEMS = 200
HINTS = 187  # of all the algorithms together

# For each of our tasks whose trace is theirs: their algorithm, and their hint for each variable.
EQUAL = {
    "clrs-bfs": ("bfs", {"reached": "reach_h", "parent": "pi_h"}),
    "clrs-bellman-ford": (
        "bellman_ford",
        {"reached": "msk", "distance": "d", "predecessor": "pi_h"},
    ),
    "clrs-prim": (
        "mst_prim",
        {"node": "u", "in_tree": "mark", "distance": "key", "parent": "pi_h"},
    ),
    "clrs-floyd-warshall": (
        "floyd_warshall",
        {"reached": "msk", "distance": "D", "predecessor": "Pi_h"},
    ),
    "clrs-minimum": ("minimum", {"key": "i", "smallest": "min_h"}),
    "clrs-binary-search": ("binary_search", {"low": "low", "middle": "mid", "high": "high"}),
    "clrs-sorting": ("insertion_sort", {"key": "j", "predecessor": "pred_h"}),
}


def in_our_layout(problems):
    """Drop their column `pos`, and the loop without weight that `adj` gives each node."""
    nodes = problems.nodes[..., 1:]
    if problems.edges is None:
        return rb.Problems(nodes, problems.sizes, context=problems.context)
    if nodes.shape[-1] == 0:
        nodes = problems.mask[..., None]
    edges = []
    weights = []
    for problem in problems:
        has_weight = problem.edge_features[:, 0] > 0
        edges.append(problem.edges[has_weight])
        weights.append(problem.edge_features[has_weight])
    return rb.Problems.from_lists(
        [x[:size] for x, size in zip(nodes, problems.sizes, strict=True)], edges, weights
    )


def differences_of_built_in(name):
    """Compare one of our traces with theirs, on problems that they draw."""
    algorithm, hints = EQUAL[name]
    their_task = DmClrs(algorithm)
    problems, _ = their_task.sample(np.random.default_rng(0), PROBLEMS)
    theirs = traces_of(their_task, problems)
    ours = traces_of(rb.task(name), in_our_layout(problems))

    further_steps = int(algorithm == "floyd_warshall")  # they leave out the last state
    if not np.array_equal(ours.steps, theirs.steps + further_steps):
        yield f"{name} takes other numbers of steps than {algorithm}"
        return
    steps = theirs.steps.max()
    for variable, hint in hints.items():
        both_scored = ours.scored[variable][:, :steps] & theirs.scored[hint]
        our_values = ours.values[variable][:, :steps][both_scored]
        if not np.allclose(our_values, theirs.values[hint][both_scored]):
            yield f"{variable} of {name} differs from {hint} of {algorithm}"


def differences_of_own(algorithm):
    """Compare the task `dm-clrs` with the hints that the sampler itself gives."""
    task = DmClrs(algorithm)
    for seed in range(10):
        problems, _ = task.sample(np.random.default_rng(seed), 1)
        feedback = task._draw(np.random.default_rng(seed))
        traces = traces_of(task, problems)
        for point in feedback.features.hints:
            data = point.data[1:, 0] if len(point.data) > 1 else point.data[:, 0]
            if point.type_ in (clrs.Type.CATEGORICAL, clrs.Type.MASK_ONE):
                data = np.where(data.min(axis=-1) < 0, -1, data.argmax(axis=-1))
            ours = np.where(traces.scored[point.name][0], traces.values[point.name][0], -1)
            if not np.array_equal(ours, data):
                yield f"the hint {point.name} of {algorithm} is not the sampler's"


def failures_in_training(tasks):
    """Train a network on each task's traces for a few steps."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"preset": "smoke", "reference": "none", "quiet": True, "out": folder}
        cells = rb.matrix(tasks, "gnn-recurrent:traces=fed", **options).cells
    assert len(cells) == len(tasks)
    for cell in cells:
        if cell["status"] != "done":
            yield f"{cell['task']}: {cell['reason']}"
        elif "traces" not in cell["metrics"].get("more-objects", {}):
            yield f"{cell['task']} has no trace scores: {cell['notes']} {cell['unscored']}"


def main():
    """Print the differences, and return the exit status."""
    algorithms = get_args(Algorithm)
    assert sorted(algorithms) == sorted(clrs.CLRS_30_ALGS_SETTINGS)
    tasks = [DmClrs(algorithm) for algorithm in algorithms]
    assert sum(len(task.trace_kinds()) for task in tasks) == HINTS

    differences = []
    for name in EQUAL:
        differences += differences_of_built_in(name)
    for algorithm in algorithms:
        differences += differences_of_own(algorithm)
    differences += failures_in_training(tasks)
    print(*dict.fromkeys(differences), sep="\n")
    print(f"{len(EQUAL)} built-in traces and {HINTS} hints: {len(differences)} differences.")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
