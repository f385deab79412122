"""Replaying the step, with a stand-in for CUDA graphs."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import built_in
from many_answers import Lightest, Order
from reasoning_bench.architectures.deepsets import DeepSets
from training.in_process import MUON, RECIPE, SMALL, first_step, losses, trained
from training.replay import record

import reasoning_bench as rb
from reasoning_bench.nn.ops.trials import without_tf32
from reasoning_bench.plugins.configured import choose
from reasoning_bench.training import capture
from reasoning_bench.training.flat_parameters import FlatParameters
from reasoning_bench.training.muon import Muon, StackedMuon
from reasoning_bench.training.python_state import PythonState

EAGER = replace(RECIPE, capture=False)


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    monkeypatch.setitem(capture.RECORDERS, "cpu", record)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM keeps hidden state


@pytest.mark.slow
@pytest.mark.parametrize("task", [SMALL, Order(), Lightest()], ids=lambda task: task.name)
@pytest.mark.parametrize("name", built_in("architectures"))
def test_a_built_in_trains_the_same_when_replayed(registry, name, task):
    architecture = choose(registry.architectures, name).plugin
    try:
        eager = trained(architecture, replace(EAGER, steps=10), task=task)
    except rb.Unsupported as reason:
        pytest.skip(str(reason))
    replayed = trained(architecture, replace(RECIPE, steps=10), task=task)
    assert replayed.captured == (name != "gin" or task.name != Lightest.name) and not eager.captured
    assert losses(replayed) == pytest.approx(losses(eager), rel=1e-4)


def test_muon_trains_the_same_when_replayed():
    eager, replayed = (trained(recipe=replace(MUON, capture=x)) for x in (False, True))
    assert replayed.captured and losses(replayed) == pytest.approx(losses(eager), rel=1e-4)
    assert losses(replayed) != pytest.approx(losses(trained()), rel=1e-3)


def running_mean(model, h):
    model.mean = 0.9 * getattr(model, "mean", 0) + 0.1 * h.detach().mean()
    return h - model.mean


def annealing(model, h):
    model.calls = getattr(model, "calls", 0) + 1
    return h * (1 + model.calls / 2000)


def flattening(model, h):
    for parameter in model.head.parameters():
        parameter.data = parameter.data.clone()
    return h


def drawing(generator, draw):
    def quirk(model, h):
        own = vars(model).setdefault("own", copy.deepcopy(generator))
        return h * (1 + draw(own) / 1000)

    return quirk


def doing(quirk):
    def wrap(model):
        model.encode.register_forward_hook(lambda m, _, h: quirk(model, h) if m.training else h)
        return model

    return wrap


@pytest.mark.parametrize(
    ("quirk", "named"),
    [
        (running_mean, "model.mean"),
        (annealing, "model.calls"),
        (flattening, "model.head"),
        (lambda model, h: h * (1 + random.random() / 1000), "`random`"),
        (lambda model, h: h * (1 + np.random.rand() / 1000), "`numpy.random`"),
        (drawing(random.Random(0), lambda own: own.random()), "model.own"),
        (drawing(np.random.RandomState(0), lambda own: own.rand()), "model.own"),
        (drawing(torch.Generator(), lambda own: torch.rand([], generator=own)), "model.own"),
    ],
)
def test_a_step_that_changes_anything_in_python_runs_eagerly(quirk, named, caplog):
    run = trained(wrap=doing(quirk))
    assert not run.captured and losses(run) == losses(trained(recipe=EAGER, wrap=doing(quirk)))
    assert named in caplog.text or "the place of a parameter" in caplog.text


def test_a_number_that_torch_draws_on_the_host_is_noticed():
    model = torch.nn.Identity()
    before = PythonState(model, torch.device("cuda"))
    torch.rand([])
    assert "on the host" in PythonState(model, torch.device("cuda")).first_change_since(before)


def test_the_stand_in_shows_what_an_unguarded_replay_would_do(monkeypatch):
    monkeypatch.setattr(PythonState, "first_change_since", lambda now, earlier: None)
    run = trained(wrap=doing(annealing))
    assert run.captured and run.model.calls < RECIPE.steps


def frozen_batch(run):
    """Replay the rows that were there at the recording, whatever is there now."""
    (part,) = run.__self__.parts
    rows = part.rows.clone()
    return lambda: (part.rows.copy_(rows), run())


@pytest.mark.parametrize("recorder", [record, frozen_batch, lambda run: lambda: None])
def test_a_capture_is_trusted_only_if_it_matches_and_leaves_no_trace(recorder, monkeypatch):
    monkeypatch.setitem(capture.RECORDERS, "cpu", recorder)
    step, parts = first_step()
    before = copy.deepcopy(step.optimiser.state_dict())
    if recorder is record:
        capture.Recording(step, parts, torch.tensor(0.01))
    else:
        with pytest.raises(capture.NotReplayable, match="differs"):
            capture.Recording(step, parts, torch.tensor(0.01))
    torch.testing.assert_close(step.optimiser.state_dict(), before, rtol=0, atol=0)


def test_rounding_does_not_reject_a_replay_whose_gradient_has_all_but_vanished(monkeypatch):
    step, parts = first_step()
    for parameter in step.model.parameters():
        parameter.register_hook(lambda gradient: 1e-7 * gradient)

    def noisy(run):
        return lambda: (run(), step.optimiser.flat.gradient.mul_(1.1))

    monkeypatch.setitem(capture.RECORDERS, "cpu", noisy)
    assert capture.Recording(step, parts, torch.tensor(0.01)).replay


def test_the_noise_of_tf32_is_not_taken_for_a_cache():
    def rounding(model):
        def hook(layer, inputs, h):
            model.calls = getattr(model, "calls", 0) + 1
            is_rounded = torch.backends.cuda.matmul.allow_tf32 and model.calls > 1
            return h + is_rounded * torch.randn_like(h)

        model.encode.register_forward_hook(hook)
        return model

    with without_tf32():  # which puts the setting back
        torch.backends.cuda.matmul.allow_tf32 = True
        assert trained(recipe=EAGER, wrap=rounding).curve
        assert torch.backends.cuda.matmul.allow_tf32


def test_stacked_matrices_take_the_steps_that_each_takes_alone():
    ends = []
    for muon in (Muon, StackedMuon):
        torch.manual_seed(0)
        shapes = [(5,), (3, 7), (9, 2), (4, 4), (2, 33)]
        flat = FlatParameters([torch.nn.Parameter(torch.randn(shape)) for shape in shapes])
        rule = muon(flat, 1, weight_decay=0.1)
        for _ in range(3):
            for gradient in flat.gradient_views:
                gradient.normal_()
            rule.step(torch.tensor(0.1))
        ends.append((flat.weights, rule.state_dict()))
    torch.testing.assert_close(*ends, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("norm", "recordings"), [(False, 1), (True, 2)])
def test_a_step_is_recorded_again_only_if_a_norm_freezes(norm, recordings, monkeypatch):
    runs = []
    monkeypatch.setitem(capture.RECORDERS, "cpu", lambda run: runs.append(run) or record(run))
    assert trained(DeepSets(norm=norm)).captured and len(runs) == recordings
