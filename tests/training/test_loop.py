from dataclasses import replace

import numpy as np
import pytest
import torch
from reasoning_bench.architectures.deepsets import DeepSets
from reasoning_bench.architectures.gnn import MaxGNN
from reasoning_bench.tasks.maxdiff import MaxDiff

import reasoning_bench as rb
from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.data.draw import draw
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.training import evaluate, loop, memory
from reasoning_bench.training.capture import captured
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.messages import Checkpoint
from reasoning_bench.training.perform import build
from reasoning_bench.training.schedule import Batches, rates, validation_steps

RECIPE = Recipe(100, 37, 37, steps=30, batch_size=16, validations=5)


def training(architecture=None, recipe=RECIPE, wrap=lambda model: model):
    task = MaxDiff(objects=4, max_value=5, dimensions=1)
    data = draw(task, recipe, 0)
    encoding = Encoding.fit(data.splits["train"], data.kind, task.hints())
    train, validation = (
        Evaluator(data.splits[n], encoding, task.hints(), torch.device("cpu"))
        for n in ("train", "validation")
    )
    model = build(architecture or DeepSets(norm=False), encoding.shape(data.splits, task.hints()))
    return loop.Training(wrap(model), train.data, validation, recipe, 0)


def test_batches_are_full_and_see_every_problem_once_an_epoch():
    rows = Batches(10, 4, seed=0).rows(0, 5)
    assert rows.shape == (5, 4)
    assert [sorted(epoch) for epoch in rows.reshape(2, 10).tolist()] == [list(range(10))] * 2
    assert np.array_equal(Batches(10, 4, seed=0).rows(2, 4), rows[2:4])
    assert Batches(3, 8, seed=0).rows(0, 1).shape == (1, 8)


def test_schedules():
    assert rates(Recipe(steps=6, lr=1, warmup=1 / 3), 0, 6).tolist() == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rates(Recipe(steps=6, lr=1, warmup=0, schedule="halving"), 0, 6).tolist() == [
        1,
        1,
        0.5,
        0.5,
        0.25,
        0.25,
    ]
    assert validation_steps(Recipe(steps=10, validations=3)) == [3, 6, 10]
    assert validation_steps(Recipe(steps=2)) == [1, 2]


def test_the_model_ends_with_the_weights_that_did_best_on_validation():
    run = training(recipe=replace(RECIPE, lr=0.3, warmup=1, validations=15))
    run.run(lambda message: None)
    scores = [point.validation_accuracy for point in run.curve]
    assert scores[-1] < max(scores) == run.validation.score(run.model).accuracy


def test_every_problem_is_scored_whatever_the_batch_size(monkeypatch):
    run = training()
    whole = run.validation.score(run.model)
    monkeypatch.setattr(evaluate, "CPU_BATCH", (2**26, 5))
    parts = run.validation.score(run.model)
    assert len(parts.right) == 37 and np.array_equal(parts.right, whole.right)
    assert parts.loss == pytest.approx(whole.loss)


def test_any_checkpoint_leads_to_the_same_end(monkeypatch):
    def noisy(model):
        model.head.mlp = torch.nn.Sequential(torch.nn.Dropout(0.3), model.head.mlp)
        return model

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    whole, messages = training(MaxGNN(), wrap=noisy), []
    whole.run(messages.append)
    checkpoints = [one.state for one in messages if isinstance(one, Checkpoint)]
    for step in (1, 6, 17, 18, 19, 30):  # before and after a validation, and the norms' freezing
        resumed = training(MaxGNN(), wrap=noisy)
        resumed.load(checkpoints[step - 1])
        resumed.run(lambda message: None)
        assert resumed.curve == whole.curve
        torch.testing.assert_close(
            resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0
        )


def test_out_of_memory_splits_the_batch_and_learns_the_same(caplog):
    def cramped(model):
        def check(module, inputs):
            if len(inputs[0].nodes) > 4:
                raise torch.OutOfMemoryError

        model.register_forward_pre_hook(check)
        return model

    roomy, tight = training(), training(wrap=cramped)
    for run in (roomy, tight):
        run.run(lambda message: None)
    assert tight.step.parts == 4 and "split in 4" in caplog.text
    assert [p.loss for p in tight.curve] == pytest.approx([p.loss for p in roomy.curve], rel=1e-3)


def test_the_unfused_update_equals_the_fused_one():
    fused, unfused = training(), training()
    unfused.step._update = unfused.step.update_unfused
    for run in (fused, unfused):
        run.run(lambda message: None)
    torch.testing.assert_close(unfused.step.weights, fused.step.weights, rtol=1e-3, atol=1e-4)


def faithful(step):
    step()
    return lambda: step()


def frozen_batch(step):
    rows = step.rows.clone()
    return lambda: (step.rows.copy_(rows), step())


def refused(step):
    step()
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("record", "trusted"),
    [(faithful, True), (frozen_batch, False), (refused, False), (lambda step: lambda: None, False)],
)
def test_a_capture_is_trusted_only_if_it_matches_and_leaves_no_trace(record, trusted, caplog):
    step = training(MaxGNN()).step
    step.model.train()
    step.rows.copy_(torch.arange(16))
    step.lr.fill_(0.01)
    before = step.snapshot()
    assert (captured(step, record) is not step) == trusted
    assert ("runs eagerly" in caplog.text) != trusted
    torch.testing.assert_close(step.state(), before, rtol=0, atol=0)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
@pytest.mark.parametrize("device", ["cuda", "cuda:1"])
def test_an_absent_device_is_an_error(device):
    with pytest.raises(rb.InputError, match="is not available"):
        rb.run("maxdiff", device=device)


def test_a_parameter_that_the_model_moves_goes_on_learning():
    def restless(model):
        def move(module, inputs):
            for parameter in module.parameters() if module.training else ():
                parameter.data = parameter.data.clone()

        model.register_forward_pre_hook(move)
        return model

    calm, moved = training(), training(wrap=restless)
    for run in (calm, moved):
        run.run(lambda message: None)
    assert [point.loss for point in moved.curve] == [point.loss for point in calm.curve]


def test_a_model_too_large_to_train_is_refused_as_it_is_built(monkeypatch):
    monkeypatch.setattr(memory, "BYTES_PER_PARAMETER", 10**12)
    with pytest.raises(rb.InputError, match=r"needs .* GB, and this machine has"):
        training()
