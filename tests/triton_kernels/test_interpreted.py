"""The Triton kernels against their plain definitions, in Triton's interpreter."""

from dataclasses import replace

import pytest
import torch
from helpers import ran_fused
from reasoning_bench.architectures.gnn import MaxGNN
from training.in_process import RECIPE, trained
from triton_kernels import cases

from reasoning_bench.nn.ops import dispatch, trials

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on infinities


def assert_kernels_equal_plain(function, inputs):
    results = []
    for fused in "10":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("REASONING_BENCH_FUSED", fused)
            out = function()
            assert ran_fused(out, "gpu") == (fused == "1")
            weights = torch.randn(out.shape, generator=torch.Generator().manual_seed(0))
            gradients = torch.autograd.grad(out, inputs, weights)
            results.append([out, *gradients])
    torch.testing.assert_close(*results, rtol=2e-4, atol=2e-4)


@pytest.mark.parametrize(
    ("sizes", "width", "diagonals", "ties"),
    [
        ([1], 16, True, False),
        ([5, 3], 32, True, False),
        ([4, 1, 5], 32, False, True),
        ([3], 64, True, True),
        ([17], 16, True, True),  # more than a tile
    ],
)
def test_a_round(sizes, width, diagonals, ties):
    assert_kernels_equal_plain(*cases.a_round(sizes, width, diagonals, ties))


@pytest.mark.parametrize("aggregation", ["min", "max", "sum"])
@pytest.mark.parametrize(
    ("sizes", "depth", "width", "ties"),
    [([5, 1, 3], 2, 32, False), ([7, 2], 3, 64, False), ([6], 3, 16, True), ([19], 2, 16, True)],
)
def test_messages(aggregation, sizes, depth, width, ties):
    assert_kernels_equal_plain(*cases.messages(sizes, aggregation, depth, width, ties))


@pytest.mark.parametrize("how", ["sum", "max"])
@pytest.mark.parametrize(
    ("objects", "slots", "ties"), [(2, 1, False), (7, 9, False), (5, 37, True), (17, 30, True)]
)
def test_best_paths(how, objects, slots, ties):
    function, inputs = cases.paths(objects, slots, how, ties)
    assert_kernels_equal_plain(function, inputs)
    with_history = function()
    with torch.no_grad():  # which stops early
        assert torch.equal(function(), with_history)


def test_a_cell_tries_the_kernels_and_records_what_ran(monkeypatch):
    monkeypatch.delattr(dispatch.TRIALS, "choose")  # the fixture's stand-in
    monkeypatch.setattr(trials, "TIMED_RUNS", 1)
    recipe = replace(RECIPE, train_size=4, validation_size=2, test_size=2, steps=2, batch_size=2)
    run = trained(MaxGNN(), recipe)
    assert run.kernels == {"messages_in_set": [trials.SLOWER]}  # as the interpreter is
