"""What only a GPU can show. `make gpu-check` runs these."""

from itertools import product

import pytest
import torch
from benchmarks.rivals import Workload
from helpers import accuracies, built_in

import reasoning_bench as rb
from reasoning_bench.checks.architecture import Case
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.plugins.configured import choose
from reasoning_bench.training.capture import captured
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.perform import build
from reasoning_bench.training.step import Step

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]

CASES = list(product(built_in("architectures"), (False, True)))


def step_on(device, registry, spec, graph):
    case = Case(rb.Classes(5), graph, 2 * graph)
    try:
        model = build(choose(registry.architectures, spec).plugin, case.shape).to(device).train()
    except rb.Unsupported as reason:
        pytest.skip(str(reason))
    step = Step(
        model, DeviceSplit(*case.arrays(), torch.device(device)), case.kind, Recipe(batch_size=4)
    )
    step.rows.copy_(torch.arange(4))
    step.lr.fill_(1e-3)
    return step


@pytest.mark.parametrize(("spec", "graph"), CASES)
def test_the_gpu_finds_the_gradients_of_the_cpu(registry, spec, graph):
    cpu, gpu = (step_on(device, registry, spec, graph) for device in ("cpu", "cuda"))
    cpu(), gpu()
    assert (gpu.gradient.cpu() - cpu.gradient).norm() < 1e-2 * cpu.gradient.norm()


@pytest.mark.parametrize(("spec", "graph"), CASES)
def test_a_replay_trains_as_the_eager_step_does(registry, spec, graph):
    eager, recorded = (step_on("cuda", registry, spec, graph) for _ in range(2))
    replay = captured(recorded)
    assert (replay is recorded) == (spec == "gin")
    for index in range(10):
        for step, run in ((eager, eager), (recorded, replay)):
            step.rows.copy_((torch.arange(4) + index) % 5)
            step.lr.fill_(1e-3 * (index % 3))
            run()
    assert float(recorded.loss_sum) == pytest.approx(float(eager.loss_sum), rel=1e-2)


def test_a_model_that_reads_from_the_device_trains_eagerly(registry, caplog):
    step = step_on("cuda", registry, "gin", True)
    assert captured(step) is step and "runs eagerly" in caplog.text
    step()
    assert float(step.count) == 1


def test_the_dense_step_matches_pyg():
    workload = Workload("gnn-max", device="cuda")
    assert float(workload.ours()()) == pytest.approx(float(workload.pyg()()), rel=1e-2)


def test_the_main_job_is_accurate_and_repeatable():
    first, second = (rb.run("maxdiff", device="cuda", out=out).cells for out in "ab")
    assert all(cell["device"].startswith("cuda") for cell in first)
    assert accuracies(first)["gnn-max", 0]["test"] >= 0.99
    assert accuracies(first) == accuracies(second)
