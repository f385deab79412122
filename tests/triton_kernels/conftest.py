"""`make test-triton` runs these. Triton chooses on import whether it interprets or compiles."""

import pytest

from reasoning_bench.nn.ops import dispatch


@pytest.fixture(autouse=True)
def triton_on_the_cpu(monkeypatch):
    """Send tensors on the CPU to the Triton kernels, without a trial."""
    monkeypatch.setattr(dispatch, "TRITON_DEVICES", ("cpu",))
    monkeypatch.setattr(dispatch.TRIALS, "choose", lambda plain, kernels, arguments: kernels)
