"""Whether a GPU runs an operation's Triton kernels, which it tries out when it first needs them.

They are used only if they give what the plain form gives, and in less time.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from reasoning_bench.errors import describe

logger = logging.getLogger(__name__)

Form = Callable[..., Tensor]  # one way to compute an operation

ATTEMPTS = 3  # on other numbers, as rounding may now and then let another candidate win a maximum
TOLERANCE = 2e-3  # of a tensor's norm
NOISE = 1e-5  # of the largest norm among the gradients, as some of them cancel to zero
SHAKE = 0.1
TIMED_RUNS = 3

TRITON = "triton"
SLOWER = "torch, which is faster"
DIFFERS = "torch, as triton gives another result"
FAILS = "torch, as triton fails"


class Trials:
    """The verdicts of this process.

    Attributes:
        used: For each operation, the verdicts that it has run under since this was last cleared.
        faults: The verdict on each operation whose kernels are ruled out for good.
    """

    def __init__(self) -> None:
        self.used: dict[str, set[str]] = {}
        self._verdicts: dict[Hashable, str] = {}
        self.faults: dict[str, str] = {}

    def choose(self, plain: Form, kernels: Form, arguments: tuple[object, ...]) -> Form:
        """Give the form that should compute an operation on arguments of these shapes."""
        name = plain.__name__
        key = (name, torch.is_grad_enabled(), *map(_outline, tree_leaves(arguments)))
        if key not in self._verdicts and name not in self.faults:
            with _unobserved():
                self._verdicts[key] = self._try_out(plain, kernels, arguments)
        verdict = self.faults.get(name) or self._verdicts[key]
        self.used.setdefault(name, set()).add(verdict)
        return kernels if verdict == TRITON else plain

    def _try_out(self, plain: Form, kernels: Form, arguments: tuple[object, ...]) -> str:
        name = plain.__name__
        try:
            agrees = any(_agrees(plain, kernels, arguments, seed) for seed in range(ATTEMPTS))
        except torch.OutOfMemoryError:
            raise
        except Exception as error:
            plain(*arguments)  # raises if the arguments are at fault
            return self._rule_out(name, FAILS, f"fail ({describe(error)})")
        if not agrees:
            return self._rule_out(name, DIFFERS, "do not give what torch gives")
        if _seconds(kernels, arguments) < _seconds(plain, arguments):
            return TRITON
        return SLOWER

    def _rule_out(self, name: str, verdict: str, fault: str) -> str:
        logger.warning(
            "The Triton kernels of %s %s, so torch runs in their place. "
            "Please report this, with the table of `make gpu-check`.",
            name,
            fault,
        )
        self.faults[name] = verdict
        return verdict


TRIALS = Trials()


@contextmanager
def without_tf32() -> Iterator[None]:
    """Keep all the bits of float32 in a GPU's matrix products for a while."""
    # Reading `allow_tf32` raises once a user has set `fp32_precision`. Writing it sets both.
    in_products = torch.backends.cuda.matmul.fp32_precision == "tf32"
    in_cudnn = torch.backends.cudnn.conv.fp32_precision == "tf32"  # type: ignore[attr-defined]
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = in_products
        torch.backends.cudnn.allow_tf32 = in_cudnn


@contextmanager
def _unobserved() -> Iterator[None]:
    """Hide a trial from whatever measures a model's memory, or checkpoints its tensors."""
    as_they_are = torch.autograd.graph.saved_tensors_hooks(Tensor.detach, Tensor.detach)
    with torch._C.DisableTorchFunction(), as_they_are:
        yield


def _outline(argument: object) -> Hashable:
    if isinstance(argument, Tensor):
        return argument.shape, argument.dtype, argument.device
    return argument


def _run(form: Form, arguments: tuple[object, ...]) -> list[Tensor]:
    """Compute the output apart from the model's graph, and in training all the gradients."""
    arguments = tree_map_only(Tensor, _as_leaf, arguments)
    out = form(*arguments)
    if not torch.is_grad_enabled():
        return [out]
    inputs = [x for x in tree_leaves(arguments) if isinstance(x, Tensor) and x.requires_grad]
    # Not random, so that a trial leaves the model's random numbers alone.
    d_out = torch.arange(out.numel(), device=out.device).sin().view_as(out)
    return [out.detach(), *torch.autograd.grad(out, inputs, d_out, materialize_grads=True)]


def _as_leaf(x: Tensor) -> Tensor:
    return x.detach().requires_grad_(x.is_floating_point())


def _agrees(plain: Form, kernels: Form, arguments: tuple[object, ...], seed: int) -> bool:
    """Compare both forms: the finite numbers by their norm, and the places of the others.

    The arguments are shaken, as a first batch may be copies of one problem, with weights of zero.
    """

    def shaken(x: Tensor) -> Tensor:
        if not x.is_floating_point():
            return x
        return x + SHAKE * torch.randn(x.shape, generator=generator).to(x.device)

    generator = torch.Generator().manual_seed(seed)
    arguments = tree_map_only(Tensor, shaken, arguments)
    with without_tf32():
        actual = _run(kernels, arguments)
        expected = _run(plain, arguments)

    norms = [x.nan_to_num(0, 0, 0).double().norm() for x in expected]
    noise = NOISE * max(norms[1:], default=0.0)
    for ours, theirs, norm in zip(actual, expected, norms, strict=True):
        if not torch.equal(ours.isfinite(), theirs.isfinite()):
            return False
        error = (ours - theirs).nan_to_num(0, 0, 0).double().norm()
        if error > TOLERANCE * norm + noise:
            return False
    return True


def _seconds(form: Form, arguments: tuple[object, ...]) -> float:
    """Time a form, by its best run."""
    times = []
    for _ in range(TIMED_RUNS):
        start = time.perf_counter()
        _run(form, arguments)[-1].sum().item()  # waits for the device
        times.append(time.perf_counter() - start)
    return min(times)
