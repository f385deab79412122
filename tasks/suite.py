"""The suite `core`: the tasks and architectures of the 2020 paper, and their near relations."""

import reasoning_bench as rb

TASKS = "count furthest-pair max-degree maxdiff monster-trainer shortest-path subset-sum"
ARCHITECTURES = "bellman-ford deepsets gin gnn-min gnn-max gnn-sum mlp sorted-mlp nes transformer"


@rb.hookimpl
def register_suites() -> list[rb.Suite]:
    return [rb.Suite("core", TASKS.split(), ARCHITECTURES.split())]
