"""The Triton kernels compile for real cards, and keep all their values in registers."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton_kernels import cases

SHARED_BYTES = 99 * 1024  # what every card from sm_80 on gives a program


@pytest.fixture(params=[80, 90], ids="sm_{}".format)
def built(request, monkeypatch):
    """Have every launch compile its kernel for this card, and add it to a list, but not run it."""
    card = SimpleNamespace(
        get_current_device=lambda: request.param,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", request.param, 32),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", card)
    kernels = []

    def launcher(kernel, grid):
        return lambda *args, **options: kernels.append(kernel.warmup(*args, grid=grid, **options))

    monkeypatch.setattr(triton.JITFunction, "__getitem__", launcher)
    return kernels


def assert_no_spills(built, function, inputs, launches):
    torch.autograd.grad(function().sum(), inputs)
    assert len(built) == launches
    spilled = {}
    for kernel in built:
        Path("kernel.cubin").write_bytes(kernel.asm["cubin"])
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", "kernel.cubin"]
        usage = subprocess.check_output(command, text=True)
        spilled[kernel.name] = int(re.search(r"STACK:(\d+)", usage)[1])
        assert kernel.metadata.shared <= SHARED_BYTES
    assert spilled == dict.fromkeys(spilled, 0)


@pytest.mark.parametrize(("width", "diagonals"), [(16, True), (32, True), (32, False), (64, True)])
def test_a_round(built, width, diagonals):
    assert_no_spills(built, *cases.a_round([3], width, diagonals), launches=5)


@pytest.mark.parametrize("aggregation", ["max", "sum"])
@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("width", [16, 32, 64])
def test_messages(built, aggregation, depth, width):
    assert_no_spills(built, *cases.messages([3], aggregation, depth, width), launches=2)


@pytest.mark.parametrize(("objects", "how"), [(3, "sum"), (20, "max"), (64, "sum"), (64, "max")])
def test_best_paths(built, objects, how):
    function, inputs = cases.paths(objects, 5, how)
    with torch.no_grad():
        function()
    assert_no_spills(built, function, inputs, launches=3)
