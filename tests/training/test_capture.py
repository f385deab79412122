"""Replaying the step, with a stand-in for CUDA graphs."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import built_in
from many_answers import Lightest, Order
from training.in_process import MUON, RECIPE, SMALL, losses, trained, training
from training.replay import record

import reasoning_bench as rb
from reasoning_bench.plugins.configured import choose
from reasoning_bench.training import capture, probe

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
    assert replayed.capture == (name != "gin" or task.name != Lightest.name) and not eager.capture
    assert losses(replayed) == pytest.approx(losses(eager), rel=1e-4)


def test_muon_trains_the_same_when_replayed():
    eager, replayed = (trained(recipe=replace(MUON, capture=x)) for x in (False, True))
    assert replayed.capture and losses(replayed) == pytest.approx(losses(eager), rel=1e-4)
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
    ],
)
def test_a_step_that_changes_anything_in_python_runs_eagerly(quirk, named, caplog):
    run = trained(wrap=doing(quirk))
    assert not run.capture and losses(run) == losses(trained(recipe=EAGER, wrap=doing(quirk)))
    assert named in caplog.text or "the place of a parameter" in caplog.text


def test_the_stand_in_shows_what_an_unguarded_replay_would_do(monkeypatch):
    monkeypatch.setattr(probe, "_python_state", lambda model: {})
    run = trained(wrap=doing(annealing))
    assert run.capture and run.model.calls < RECIPE.steps


def frozen_batch(step):
    rows = step.rows.clone()
    return lambda: (step.rows.copy_(rows), step())


@pytest.mark.parametrize("recorder", [record, frozen_batch, lambda step: lambda: None])
def test_a_capture_is_trusted_only_if_it_matches_and_leaves_no_trace(recorder, monkeypatch):
    monkeypatch.setitem(capture.RECORDERS, "cpu", recorder)
    step = training().step
    step.rows.copy_(torch.arange(16))
    step.lr.fill_(0.01)
    before = step.snapshot()
    if recorder is record:
        capture.captured(step)
    else:
        with pytest.raises(capture.NotReplayable, match="differs"):
            capture.captured(step)
    torch.testing.assert_close(step.state(), before, rtol=0, atol=0)
