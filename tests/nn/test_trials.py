"""A GPU's trial of its kernels, with functions in torch that stand for those."""

import pytest
import torch
from torch.utils.checkpoint import checkpoint

from reasoning_bench.nn.ops import trials


def plain(x, weights):
    return x.square() * weights[0]


def right(x, weights):
    return x * x * weights[0]


def wrong_output(x, weights):
    return 1.01 * plain(x, weights)


def wrong_gradient(x, weights):
    return x * x.detach() * weights[0]


def with_nan(x, weights):
    return plain(x, weights).masked_fill(x == x.max(), torch.nan)


def broken(x, weights):
    raise RuntimeError("no C compiler")


def arguments(rows=4):
    return torch.linspace(1, 2, rows), [torch.ones(rows, requires_grad=True)]


@pytest.fixture(autouse=True)
def seconds(monkeypatch):
    """The time of each form. Any other is quicker than the plain one."""
    times = {plain: 2}
    monkeypatch.setattr(trials, "_seconds", lambda form, arguments: times.get(form, 1))
    return times


def test_kernels_are_used_where_they_agree_and_are_faster(seconds):
    card = trials.Trials()
    assert card.choose(plain, right, arguments()) is right
    seconds[right] = 3
    assert card.choose(plain, right, arguments()) is right  # this shape has had its trial
    assert card.choose(plain, right, arguments(rows=5)) is plain
    assert card.used == {"plain": {trials.TRITON, trials.SLOWER}}


@pytest.mark.parametrize(
    ("kernels", "verdict", "warning"),
    [
        (wrong_output, trials.DIFFERS, "do not give what torch gives"),
        (wrong_gradient, trials.DIFFERS, "do not give what torch gives"),
        (with_nan, trials.DIFFERS, "do not give what torch gives"),
        (broken, trials.FAILS, "no C compiler"),
    ],
)
def test_a_fault_is_reported_once_and_rules_the_kernels_out(caplog, kernels, verdict, warning):
    card = trials.Trials()
    assert card.choose(plain, kernels, arguments()) is plain
    assert card.choose(plain, right, arguments(rows=5)) is plain
    assert card.used == {"plain": {verdict}}
    assert caplog.text.count(warning) == 1


@torch.no_grad()
def test_a_form_may_return_its_input():
    def unchanged(x, weights):
        return x

    def copied(x, weights):
        return x.clone()

    card = trials.Trials()
    card.choose(unchanged, copied, arguments())
    assert not card.faults


def test_a_fault_that_weights_of_zero_would_hide_is_found():
    x, _ = arguments()
    assert trials.Trials().choose(plain, wrong_output, (x, [torch.zeros(4)])) is plain


def test_wrong_arguments_are_not_blamed_on_the_kernels():
    card = trials.Trials()
    with pytest.raises(RuntimeError, match="must match the size"):
        card.choose(plain, right, (torch.ones(4), [torch.ones(3)]))
    assert not card.faults


def test_a_trial_leaves_the_model_alone():
    card = trials.Trials()
    x, weights = arguments()
    random_state = torch.get_rng_state()
    out = checkpoint(
        lambda: card.choose(plain, right, (x, weights))(x, weights), use_reentrant=False
    )
    out.sum().backward()
    assert torch.equal(weights[0].grad, x * x)
    assert torch.equal(torch.get_rng_state(), random_state)
